import re
import runpy
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BOOTSTRAP = runpy.run_path(str(ROOT / "packaging/bootstrap.py"))


@pytest.mark.parametrize("is_root", [False, True])
def test_missing_qt_libraries_get_an_install_line_that_only_root_runs(tmp_path, monkeypatch, capsys, is_root):
    (plugin := tmp_path / "lib/python3/site-packages/PySide6/Qt/plugins/platforms/libqxcb.so").parent.mkdir(
        parents=True
    )
    plugin.touch()
    missing = ("libxcb-cursor.so.0", "libEGL.so.1", "libdbus-1.so.3", "libglib-2.0.so.0")
    listing, ran = "".join(f"\t{name} => not found\n" for name in missing), []
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("subprocess.run", lambda *_, **__: subprocess.CompletedProcess([], 0, listing))
    monkeypatch.setattr("subprocess.call", lambda command, **_: ran.append(command) or 0)
    monkeypatch.setattr("shutil.which", lambda name: name == "apt-get")
    monkeypatch.setattr("os.geteuid", lambda: 0 if is_root else 1000, raising=False)
    assert BOOTSTRAP["ensure_qt_libraries"](tmp_path) == bool(ran) == is_root
    line = "sudo " * (not is_root) + "apt-get install -y libdbus-1-3 libegl1 libglib2.0-0 libxcb-cursor0"
    assert line in capsys.readouterr().err


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group, wanted in (
        ("program", project["dependencies"]),
        ("development", project["optional-dependencies"]["dev"]),
    ):
        pinned = re.findall(r"(?m)^(\S+)==", (ROOT / f"packaging/pins/{group}.txt").read_text())
        assert {re.match(r"[\w-]+", name)[0].lower() for name in wanted} <= set(pinned)
