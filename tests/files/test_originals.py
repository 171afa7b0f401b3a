"""No command writes over a file that it reads or was pointed at."""

import os
import shutil
from pathlib import Path

import pytest

from grainless.core.errors import GrainlessError
from grainless.files.folders import search_folder
from grainless.files.originals import Originals
from grainless.files.records import is_result, is_result_of
from scenes import noisy, read, saved, scene, small_dncnn, write

CLEAN = scene(40, 40)
NOISY = noisy(CLEAN)


def test_originals_in_an_output_folder_inside_the_input_are_kept(tmp_path, command):
    write(tmp_path / "x/a.png", NOISY)
    before = write(tmp_path / "x/2023/a.png", CLEAN).read_bytes()
    status, _, said = command("restore", tmp_path / "x", "-o", tmp_path / "x/2023", "--overwrite")
    assert status == 1 and "is an original" in said and (tmp_path / "x/2023/a.png").read_bytes() == before


def test_originals_behind_a_linked_folder_are_kept(tmp_path, command, symlink):
    write(tmp_path / "x/a.png", NOISY)
    elsewhere = write(tmp_path / "elsewhere/a.png", CLEAN)
    symlink(tmp_path / "x/link", elsewhere.parent)
    command("restore", tmp_path / "x", "-o", elsewhere.parent, "--overwrite")
    assert (read(elsewhere) == CLEAN).all()


@pytest.mark.parametrize("output", ["x/a.png", "y/a.png", "base.safetensors"])
def test_training_writes_over_neither_its_images_nor_its_base(tmp_path, monkeypatch, command, output):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "x/a.png", CLEAN)
    write(tmp_path / "y/a.png", NOISY)
    base = saved(tmp_path / "base.safetensors", small_dncnn())
    before = Path(output).read_bytes()
    words = ("train", "--clean", "x", "--noisy", "y", "--from", base, "--minutes", 0.001)
    status, _, said = command(*words, "-o", output, "--overwrite")
    assert status == 1 and "is an original" in said and Path(output).read_bytes() == before


def test_the_ablation_does_not_plot_over_an_image(tmp_path, command):
    image = write(tmp_path / "a.png", CLEAN)
    status, _, said = command("ablate", tmp_path, "-o", image, "--overwrite", "--steps", 1)
    assert status == 1 and "is an original" in said and (read(image) == CLEAN).all()


@pytest.mark.parametrize("numbering", ["zero", "reused", "changing"])
def test_files_are_told_apart_where_inode_numbers_are_useless(tmp_path, monkeypatch, symlink, numbering):
    original, other = tmp_path / "a.png", tmp_path / "b.png"
    for path, contents in ((original, b"1"), (other, b"2")):
        path.write_bytes(contents)
        os.utime(path, (1, 1))
    symlink(tmp_path / "link.png", original)
    real_stat, counter = os.stat, iter(range(1, 10**6))

    def stat(*given, **options):
        status = real_stat(*given, **options)
        number = {"zero": 0, "reused": 7, "changing": next(counter)}[numbering]
        times = {name: getattr(status, name) for name in ("st_mtime", "st_mtime_ns")}
        return os.stat_result((status[0], number, *status[2:]), times)

    monkeypatch.setattr(os, "stat", stat)
    originals = Originals([original])
    assert original in originals and tmp_path / "link.png" in originals and other not in originals


def test_a_copy_of_an_original_may_be_replaced_but_only_on_request(tmp_path):
    original = write(tmp_path / "a.png", CLEAN)
    copy = shutil.copy2(original, tmp_path / "b.png")
    Originals([original]).check(copy, overwrite=True)
    with pytest.raises(GrainlessError, match="already exists"):
        Originals([original]).check(copy, overwrite=False)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp", ".avif"])
def test_a_result_knows_its_source(tmp_path, command, suffix):
    source, other = write(tmp_path / "a.png", NOISY), write(tmp_path / f"b{suffix}", CLEAN)
    command("restore", source, "-o", result := tmp_path / f"result{suffix}", "--no-location")
    assert is_result(result) and not is_result(other)
    assert is_result_of(result, source) and not is_result_of(result, other)


@pytest.mark.parametrize("occupant", ["a stranger", "another photo's result"])
def test_only_a_result_of_that_input_counts_as_done(tmp_path, command, occupant):
    source, target = write(tmp_path / "in/a.png", NOISY), tmp_path / "out/a.png"
    if occupant == "a stranger":
        write(target, CLEAN)
    else:
        command("restore", write(tmp_path / "other/a.png", CLEAN), "-o", target)
    before = target.read_bytes()
    status, _, said = command("restore", source, "-o", target.parent, "--skip-existing")
    assert status == 1 and "already exists" in said and "Skipped" not in said
    assert target.read_bytes() == before


def test_a_folder_gives_its_earlier_results_only_if_it_holds_nothing_else(tmp_path, command):
    source = write(tmp_path / "a.png", NOISY)
    command("restore", tmp_path, "-o", tmp_path / "restored")
    found = search_folder(tmp_path)
    assert found.photos == [source] and found.remarks == [f"Left out 1 earlier result in {tmp_path}."]
    assert search_folder(tmp_path / "restored").photos == [tmp_path / "restored/a.png"]
