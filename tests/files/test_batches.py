"""Odd names, odd files and odd output streams do not end a batch."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import pyvips
import tifffile

from grainless.core.export import ExportOptions
from grainless.core.settings import Settings
from grainless.files import jpeg
from grainless.files.targets import plan_targets
from grainless.pipeline import batch
from scenes import noisy, scene, why_unreachable, write

CLEAN = scene(16, 16)


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_pipes_and_link_loops_are_reported_and_the_rest_is_restored(tmp_path, command):
    folder = write(tmp_path / "in/z.png", CLEAN).parent
    os.mkfifo(folder / "pipe.png")
    (folder / "self.png").symlink_to("self.png")
    (folder / "again").symlink_to(".")
    (folder / "up").symlink_to("..")
    status, _, said = command("restore", folder, "-o", folder / "out")
    assert status == 1 and names(folder / "out") == ["z.png"]
    assert "pipe.png: It is not an ordinary file" in said and "self.png: Too many levels" in said


def test_the_longest_names_get_results_of_their_own(tmp_path, command):
    for name in ("x" * 251 + ".png", "x" * 251 + ".bmp", "é" * 125 + ".png"):
        write(tmp_path / "in" / name, CLEAN)
    assert command("restore", tmp_path / "in", "-o", tmp_path / "out", "--format", "webp")[0] == 0
    assert len(names(tmp_path / "out")) == 3


@pytest.mark.parametrize("words", [("x" * 300 + ".png", "-o", "b.png"), ("a.png", "-o", "x" * 300 + ".png")])
def test_an_impossible_name_gets_one_sentence(tmp_path, monkeypatch, command, words):
    monkeypatch.chdir(write(tmp_path / "a.png", CLEAN).parent)
    status, _, said = command("restore", *words)
    cause = "too long" if words[0] == "a.png" else why_unreachable(words[0])
    assert status == 1 and said.count("\n") == 1 and cause in said


def test_a_batch_outlives_a_closed_pipe_and_a_narrow_encoding(tmp_path):
    for name in ("a 写真.png", "b.png", "c 写真.psd"):
        write(tmp_path / "in" / name, CLEAN, format="PNG")
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run(
        [sys.executable, "-m", "grainless_app", "restore", tmp_path / "in", "-o", tmp_path / "out"],
        stdout=writing,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    os.close(writing)
    assert ran.returncode == 0 and b"Error" not in ran.stderr and rb"c \u5199\u771f.psd" in ran.stderr
    assert names(tmp_path / "out") == ["a 写真.png", "b.png"]


def test_unsupported_pictures_are_counted_and_named_and_never_called_damaged(tmp_path, command):
    folder = write(tmp_path / "in/a.png", CLEAN).parent
    for name in ("b.psd", "c.EXR", "notes.txt"):
        (folder / name).write_bytes(b"8BPS")
    (folder / "video.heic").write_bytes(b"\0\0\0\x14ftypisom\0\0\0\0mp42")
    _, _, said = command("restore", folder, "-o", tmp_path / "out")
    assert "Skipped 2 pictures of an unsupported format" in said and "b.psd, c.EXR." in said
    assert "video.heic: It is not of a supported format" in said and "damaged" not in said


@pytest.mark.parametrize(
    ("output", "export", "target"),
    [
        (None, ExportOptions(), "in/deep/a.b-restored.png"),
        (None, ExportOptions("jpeg", suffix="_web"), "in/deep/a.b_web.jpg"),
        ("out", ExportOptions(suffix="_web"), "out/deep/a.b_web.png"),
    ],
)
def test_a_result_goes_beside_its_original_or_into_a_folder(tmp_path, monkeypatch, output, export, target):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in/deep/a.b.png", CLEAN)
    (pair,) = plan_targets([Path("in")], output, export, print)
    assert pair.target == Path(target)


def test_small_photos_and_pages_side_by_side_come_out_as_they_do_in_turn(tmp_path, monkeypatch):
    for number in range(3):
        write(tmp_path / f"in/{number}.png", noisy(CLEAN, seed=number))
    write(tmp_path / "in/1 large.png", noisy(scene(40, 40)))
    (tmp_path / "in/2 empty.png").touch()
    planes = np.stack([noisy(CLEAN, seed=n)[..., 0] for n in range(5)])
    tifffile.imwrite(tmp_path / "in/stack.tif", planes, imagej=True)
    monkeypatch.setattr(batch, "_SMALL_RESULT", 1000)

    def results(cores):
        monkeypatch.setattr(batch, "core_count", lambda: cores)
        pairs = plan_targets([tmp_path / "in"], f"{tmp_path}/{cores}", ExportOptions(), print)
        events = list(batch.restore_files([batch.Order(pair, Settings()) for pair in pairs], print))
        shares = [event for event in events if not isinstance(event, batch.Outcome)]
        assert shares == sorted(shares) and shares[-1] == 1 and len(events) - len(shares) == len(pairs)
        return {name: (tmp_path / f"{cores}" / name).read_bytes() for name in names(tmp_path / f"{cores}")}

    assert results(2) == (in_turn := results(1)) and len(in_turn) == 5


@pytest.mark.parametrize("place", ["Restoration", "decoder", "encoder"])
def test_running_out_of_memory_on_one_file_does_not_end_a_batch(tmp_path, monkeypatch, command, place):
    write(tmp_path / "in/a.jpg", scene(20, 20))
    write(tmp_path / "in/b.png", CLEAN)
    real = batch.Restoration

    def fail(*_):
        raise pyvips.Error("out of memory", "")

    def restoration(picture, *others):
        return np.empty(1 << 60, np.uint8) if picture.width == 20 else real(picture, *others)

    if place == "Restoration":
        monkeypatch.setattr(batch, "Restoration", restoration)
    else:
        monkeypatch.setattr(jpeg, "encode_jpeg" if place == "encoder" else "read_jpeg", fail)
    status, _, said = command("restore", tmp_path / "in", "-o", tmp_path / "out")
    assert (
        status == 1 and "a.jpg: There is not enough memory" in said and names(tmp_path / "out") == ["b.png"]
    )
