import re
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import torch
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import bootstrap
import torch_builds

ROOT = Path(__file__).parent.parent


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
    assert bootstrap.ensure_qt_libraries(tmp_path) == bool(ran) == is_root
    line = ("" if is_root else "sudo ") + "apt-get install -y libdbus-1-3 libegl1 libglib2.0-0 libxcb-cursor0"
    assert line in capsys.readouterr().err


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group, wanted in (
        ("program", project["dependencies"]),
        ("development", project["optional-dependencies"]["dev"]),
    ):
        pinned = re.findall(r"(?m)^(\S+)==", (ROOT / f"packaging/pins/{group}.txt").read_text())
        assert {re.match(r"[\w-]+", name)[0].lower() for name in wanted} <= set(pinned)


def test_the_pins_hold_all_that_they_need_but_torchvision():
    lines = (ROOT / "packaging/pins/program.txt").read_text().splitlines()[1:]
    pins = [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate()]
    needed = {
        canonicalize_name(need.name)
        for pin in pins
        for need in map(Requirement, metadata.requires(pin.name) or [])
        if not need.marker or need.marker.evaluate({"extra": ""})
    }
    unpinned = needed - {pin.name for pin in pins} - {"torchvision"}
    assert [name for name in unpinned if not name.startswith(("cuda-", "nvidia-", "triton"))] == []


class Machine:
    """Stands in for nvidia-smi, venv and pip."""

    def __init__(self, folder):
        self.folder, self.cards, self.installs, self.failing = folder, None, [], None
        self.python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        self.has_usable_python = True

    def run(self, command, **_):
        if command[0] != "nvidia-smi":
            return subprocess.CompletedProcess(command, "pip" in command or not self.has_usable_python)
        if self.cards is None:
            raise FileNotFoundError
        return subprocess.CompletedProcess(command, 0, self.cards)

    def call(self, command, **_):
        if "venv" in command:
            assert "--clear" in command
            self.python.parent.mkdir(parents=True, exist_ok=True)
            self.python.touch()
            self.has_usable_python = True
        self.installs.append(" ".join(command))
        return bool(self.failing and self.failing in self.installs[-1])


@pytest.fixture(params=["linux", "win32"])
def machine(request, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.platform", request.param)
    machine = Machine(tmp_path / ".venv")
    monkeypatch.setattr("subprocess.run", machine.run)
    monkeypatch.setattr("subprocess.call", machine.call)
    return machine


@pytest.mark.parametrize(
    ("cards", "build", "said"),
    [
        (None, "cpu", ""),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "cpu", ""),
        ("6.1, 580.95.05\n", "cu126", ""),  # a GTX 1060
        ("7.5, 580.95.05\n", "cu130", ""),
        ("8.9, 560.94\n", "cu126", ""),
        ("6.1, 581.29\n12.0, 581.29\n", "cu130", ""),
        ("12.0, 572.16\n", "cpu", "driver 580 or newer"),
        ("8.6, 510.47.03\n", "cpu", "driver 528 or newer"),
        ("3.5, 535.10\n", "cpu", "compute capability 3.5"),
    ],
)
def test_torch_suits_the_card_and_its_driver(machine, capsys, cards, build, said):
    machine.cards = cards
    bootstrap.ensure_environment(machine.folder, ["program"])
    (named,) = re.findall(r"torch==[\d.]+\+?(\w*)", " ".join(machine.installs))
    assert (named or {"linux": "cu130", "win32": "cpu"}[sys.platform]) == build
    assert said in capsys.readouterr().err


def test_the_cuda_builds_have_kernels_for_the_cards_given_to_them():
    for name, build in torch_builds.CUDA_BUILDS.items():
        kernels = torch.cuda.PYTORCH_RELEASES_CODE_CC[f"{name[2:-1]}.{name[-1]}"]["x86_64"]
        assert build.capabilities == range(min(kernels), max(kernels) // 10 * 10 + 10)


def test_too_new_a_python_is_told_which_versions_work(machine, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"3\.15.* 3\.11 to 3\.14"):
        patch.setattr("sys.version_info", (3, 15, 0))
        bootstrap.ensure_environment(machine.folder, ["program"])
    assert not machine.folder.exists()


def test_a_first_set_up_that_fails_leaves_nothing(machine):
    machine.failing = "torch=="
    with pytest.raises(SystemExit, match=r"3\.11 to 3\.14"):
        bootstrap.ensure_environment(machine.folder, ["program"])
    assert not machine.folder.exists()


def test_a_later_failure_keeps_what_works(machine):
    machine.failing = "development.txt"
    with pytest.raises(SystemExit):
        bootstrap.ensure_environment(machine.folder, ["program", "development"])
    machine.installs.clear()
    assert bootstrap.ensure_environment(machine.folder, ["program"]).exists()
    assert machine.installs == []


def test_an_environment_of_an_unusable_python_is_made_again(machine):
    machine.python.parent.mkdir(parents=True)
    machine.python.touch()
    machine.has_usable_python = False
    bootstrap.ensure_environment(machine.folder, ["program"])
    assert "-m venv --clear" in machine.installs[0]
