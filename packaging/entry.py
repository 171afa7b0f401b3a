"""Where the packaged executable starts."""

import importlib
import multiprocessing
import os
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    # A windowed build on Windows has no streams at all.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: PTH123, SIM115
    sys.stderr = sys.stderr or sys.stdout
    # Once Qt is loaded it inspects every later import, which would hold up each restore.
    if sys.argv[1:2] != ["restore"]:
        importlib.import_module("pyi_rth_pyside6")

    from grainless_app.cli import run

    run()
