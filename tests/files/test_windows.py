"""Long paths, reserved names, files held open, and disks that ignore case."""

import os
import sys
from pathlib import Path, PureWindowsPath

import pytest

from grainless.core.errors import GrainlessError
from grainless.files.originals import Originals
from grainless.files.paths import extended, is_reserved_on_windows, reachable
from grainless.files.writing import write_atomically
from scenes import scene, write

CLEAN = scene(16, 16)
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows has this rule")


@pytest.mark.parametrize(
    ("path", "long"),
    [(r"C:\a", r"\\?\C:\a"), (r"\\server\share\a", r"\\?\UNC\server\share\a"), (r"\\?\C:\a", r"\\?\C:\a")],
)
def test_the_extended_form_of_a_path(path, long):
    assert extended(path) == long


def test_paths_over_260_characters_work(tmp_path, command):
    deep = Path(*["x" * 100] * 3, "a.png")
    write(reachable(tmp_path / "in" / deep), CLEAN)
    words = ("restore", tmp_path / "in", "-o", tmp_path / "out", "--strength", 0)
    assert command(*words)[0] == 0 and reachable(tmp_path / "out" / deep).is_file()
    assert "Skipped 1 of 1" in command(*words, "--skip-existing")[2]
    assert tmp_path / "in" / deep in Originals([tmp_path / "in"])


@pytest.mark.parametrize(
    "name", ["NUL.png", "out/com1.x.png", "aux/a.png", "a.png:b.png", "a?.png", "out./a.png"]
)
def test_reserved_names_are_known(name):
    assert is_reserved_on_windows(PureWindowsPath(name))


@pytest.mark.parametrize("name", [r"C:\console.png", r"..\com10.png", r"\\?\C:\a.png", "a.nul.png"])
def test_other_names_are_not_reserved(name):
    assert not is_reserved_on_windows(PureWindowsPath(name))


@on_windows
def test_a_reserved_name_gets_a_clear_message(tmp_path, command):
    status, _, said = command("restore", write(tmp_path / "a.png", CLEAN), "-o", tmp_path / "NUL.png")
    assert status == 1 and "Windows reserves that name" in said


@on_windows
def test_a_file_that_another_program_holds_is_left_whole(tmp_path):
    (target := tmp_path / "a.png").write_bytes(b"old")
    with target.open("rb"), pytest.raises(GrainlessError, match="Close any program that has it open"):
        write_atomically(target, b"new")
    assert list(tmp_path.iterdir()) == [target] and target.read_bytes() == b"old"


def test_a_file_that_is_held_for_a_moment_is_written(tmp_path, monkeypatch):
    refusals, real_replace = [PermissionError()], os.replace

    def replace(*paths):
        if refusals:
            raise refusals.pop()
        real_replace(*paths)

    monkeypatch.setattr(os, "replace", replace)
    write_atomically(tmp_path / "a.png", b"new")
    assert (tmp_path / "a.png").read_bytes() == b"new" and not refusals


def test_originals_are_kept_on_a_drive_that_gives_no_final_names(tmp_path, monkeypatch):
    def realpath(*_, **__):
        raise OSError

    original = write(tmp_path / "in/a.png", CLEAN)
    os.link(original, tmp_path / "link.png")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "realpath", realpath)
        originals = Originals([tmp_path / "in"])
        known = [path in originals for path in (original, tmp_path / "link.png", tmp_path / "b.png")]
    assert known == [True, True, False]


def test_names_that_differ_only_in_case_get_results_of_their_own(tmp_path, command):
    sources = [write(tmp_path / name, CLEAN) for name in ("one/a.png", "two/A.png")]
    assert command("restore", *sources, "-o", tmp_path / "out", "--strength", 0)[0] == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["A_2.png", "a.png"]


def test_an_original_is_kept_under_another_case(tmp_path, command):
    before = write(tmp_path / "a.png", CLEAN).read_bytes()
    ignores_case = (tmp_path / "A.PNG").exists()
    status = command("restore", tmp_path / "a.png", "-o", tmp_path / "A.PNG", "--overwrite", "--strength", 0)[
        0
    ]
    assert status == int(ignores_case) and (tmp_path / "a.png").read_bytes() == before
