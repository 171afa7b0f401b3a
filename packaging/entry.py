"""Where the packaged executable starts."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    # A windowed build on Windows has no streams at all.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: PTH123, SIM115
    sys.stderr = sys.stderr or sys.stdout

    from grainless_app.cli import main

    sys.exit(main())
