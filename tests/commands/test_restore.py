import errno
import gc
import io
import os
import re
import subprocess
import sys

import pytest

import grainless
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.pipeline.presets import save_preset
from grainless_app.cli import main
from scenes import noisy, psnr, read, saved, scene, small_dncnn, why_unreachable, write

CLEAN = scene(40, 56)
NOISY = noisy(CLEAN)
MISSING = f"missing.png: {why_unreachable('missing.png')}"


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_cycles_are_collected_again_after_a_failed_start(tmp_path, command):
    gc.enable()
    photo = write(tmp_path / "a.png", NOISY)
    assert command("restore", photo, "-o", tmp_path / "b.png", "--model", "missing")[0] == 1
    assert gc.isenabled()


def test_without_qt_the_window_says_so_and_the_command_still_restores(tmp_path):
    code = "import sys; sys.modules['PySide6'] = None; import grainless_app.__main__"
    program = [sys.executable, "-c", code]
    window = subprocess.run(program, capture_output=True, text=True)
    assert window.returncode == 1 and window.stderr.startswith("The window needs a library")
    photo = write(tmp_path / "a.png", NOISY)
    subprocess.run([*program, "restore", photo, "-o", tmp_path / "b.png"], check=True)
    assert psnr(read(tmp_path / "b.png"), CLEAN) > 30


def test_a_first_run_uses_the_fast_layers_without_the_parts_of_torch_that_it_defers(tmp_path):
    code = "import sys; from grainless_app.cli import main; main(sys.argv[1:])\n"
    code += "assert 'torch.export.dynamic_shapes' not in sys.modules\n"
    code += "assert 'grainless.backends.fast.winograd' in sys.modules\n"
    code += "import torch; assert torch.export.Dim('still_there')"
    words = ["restore", write(tmp_path / "a.jpg", NOISY), "-o", tmp_path / "b.png"]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert done.returncode == 0 and "taken over" not in done.stderr, done.stderr


def test_a_closed_pipe_does_not_stop_a_batch(tmp_path, monkeypatch):
    for name in "ab":
        write(tmp_path / f"in/{name}.png", NOISY)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["restore", f"{tmp_path}/in", "-o", f"{tmp_path}/out"]) == 0
    assert names(tmp_path / "out") == ["a.png", "b.png"]


@pytest.mark.parametrize("words", [["restore", "写真.png", "-o", "out/"], ["models", "list"]])
def test_output_in_cp1252_escapes_what_it_lacks(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "写真.png", NOISY)
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(words) == 0
    assert re.search(rb"\\u5199\\u771f.png: denoise|\\u03c3 25", out.buffer.getvalue())


def test_each_step_takes_its_own_model_strength_and_mask(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.png", NOISY)
    write(tmp_path / "a=mask.png", mask := CLEAN[..., 0])
    words = "--task deblock,denoise --model denoise=gaussian --strength 0.9 --strength deblock=0.4"
    words += " --mask a=mask.png --noise auto-2 --grain 0.1"
    status, out, _ = command("restore", "a.png", "-o", "b.png", *words.split())
    expected = grainless.restore(
        NOISY,
        task=["denoise", "deblock"],
        model={"denoise": "gaussian"},
        strength={"denoise": 0.9, "deblock": 0.4},
        mask=mask,
        noise="auto-2",
        grain=0.1,
    )
    assert status == 0 and (read(tmp_path / "b.png") == expected).all()
    assert re.fullmatch(r"b.png: denoise, model gaussian, .*\(auto-2\).*; deblock, .*0.4, masked\n", out)


def test_a_mask_is_never_written_over(tmp_path, command):
    mask = write(tmp_path / "mask.png", CLEAN)
    words = ("restore", write(tmp_path / "a.png", NOISY), "-o", mask, "--mask", mask, "--overwrite")
    assert command(*words)[0] == 1 and (read(mask) == CLEAN).all()


def test_a_preset_is_applied_and_other_options_override_it(tmp_path, command):
    save_preset("Night", Settings(noise=9).only(Step.DENOISE).with_step(Step.DENOISE, strength=0.5))
    words = ("restore", write(tmp_path / "a.png", NOISY), "--beside", "--preset", "night")
    assert command(*words)[0] == command(*words, "--noise", 14, "--suffix=-more")[0] == 0
    for name, noise in (("a-restored.png", 9), ("a-more.png", 14)):
        assert (read(tmp_path / name) == grainless.restore(NOISY, noise=noise, strength=0.5)).all()


def test_the_time_is_told_before_a_slow_model_starts(tmp_path, monkeypatch, command):
    monkeypatch.setattr("grainless.pipeline.stages.estimate_seconds", lambda *_: 90)
    model = saved(tmp_path / "theirs.safetensors", small_dncnn())
    photos = [write(tmp_path / f"{name}.png", NOISY) for name in "ab"]
    assert "about 3 minutes" in command("restore", *photos, "--beside", "--model", model)[2]


def test_the_command_gives_what_the_library_gives(tmp_path, command):
    status, out, _ = command("restore", write(tmp_path / "a.png", NOISY), "-o", tmp_path / "b.png")
    assert status == 0 and f"noise level {grainless.estimate_noise(NOISY):g} (auto)" in out
    assert (read(tmp_path / "b.png") == grainless.restore(NOISY)).all() and psnr(
        read(tmp_path / "b.png"), CLEAN
    ) > 30
    command(
        "restore",
        tmp_path / "a.png",
        "-o",
        tmp_path / "c.png",
        "--noise",
        9,
        "--strength",
        0.5,
        "--colour-strength",
        1,
    )
    assert (
        read(tmp_path / "c.png") == grainless.restore(NOISY, noise=9, strength=0.5, colour_strength=1)
    ).all()


def test_a_folder_keeps_its_structure_and_a_bad_file_stops_nothing(tmp_path, command):
    for name in ("a.png", "deep/b.JPG", "z.png", ".hidden.png", ".cache/c.png"):
        write(tmp_path / "in" / name, NOISY)
    for name, text in {"notes.txt": "text", "empty.png": "", "fake.jpg": "text"}.items():
        (tmp_path / "in" / name).write_text(text)
    status, _, said = command("restore", tmp_path / "in", tmp_path / "missing.png", "-o", tmp_path / "out")
    assert status == 1 and names(tmp_path / "out") == ["a.png", "deep/b.JPG", "z.png"]
    assert "empty.png: The file is empty" in said and "fake.jpg: It is not" in said and MISSING in said


def test_inputs_with_one_stem_get_their_own_outputs(tmp_path, command):
    sources = [
        write(tmp_path / name, NOISY + n) for n, name in enumerate(("a.png", "a.bmp", "x/A.png", "a_bmp.png"))
    ]
    assert command("restore", *sources, "-o", f"{tmp_path}/out/", "--strength", 0)[0] == 0
    assert len({name.casefold() for name in names(tmp_path / "out")}) == 4
    assert {read(path).tobytes() for path in (tmp_path / "out").iterdir()} == {
        read(path).tobytes() for path in sources
    }


@pytest.mark.parametrize("output", ["a.png", ".", "link.png", "hard.png"])
@pytest.mark.parametrize("option", ["--overwrite", "--skip-existing"])
def test_an_input_is_never_written_over(tmp_path, command, symlink, output, option):
    before = write(tmp_path / "a.png", NOISY).read_bytes()
    if output == "link.png":
        symlink(tmp_path / "link.png", "a.png")
    os.link(tmp_path / "a.png", tmp_path / "hard.png")
    status, _, said = command("restore", tmp_path / "a.png", "-o", tmp_path / output, option)
    assert status == 1 and "original" in said and (tmp_path / "a.png").read_bytes() == before


def test_one_input_is_not_written_over_by_another(tmp_path, command):
    first, second = write(tmp_path / "x/a.png", NOISY), write(tmp_path / "out/a.png", CLEAN)
    command("restore", first, second, "-o", tmp_path / "out", "--overwrite")
    assert (read(second) == CLEAN).all()


def test_an_earlier_result_is_replaced_only_on_request(tmp_path, command):
    words = ("restore", write(tmp_path / "in/a.png", NOISY).parent, "-o", tmp_path / "in/out")
    earlier = tmp_path / "in/out/a.png"
    assert command(*words, "--strength", 0)[0] == 0
    assert command(*words)[0] == 1 and (read(earlier) == NOISY).all()
    write(tmp_path / "in/b.png", NOISY)
    assert command(*words, "--skip-existing")[0] == 0 and (read(earlier) == NOISY).all()
    assert command(*words, "--overwrite")[0] == 0 and psnr(read(earlier), CLEAN) > 30
    assert names(tmp_path / "in/out") == ["a.png", "b.png"]


def test_a_full_disk_leaves_the_earlier_file_and_no_other(tmp_path, command, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    source, earlier = write(tmp_path / "a.png", NOISY), write(tmp_path / "b.png", CLEAN)
    monkeypatch.setattr(os, "fsync", full)
    status, _, said = command("restore", source, "-o", earlier, "--overwrite")
    assert status == 1 and "No space left" in said
    assert names(tmp_path) == ["a.png", "b.png"] and (read(earlier) == CLEAN).all()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("-o", "b.gif"), "End its name"),
        (("-o", "b.png", "--format", "jpeg"), "not a name for"),
        (("c.png", "-o", "b.png"), "Name a folder"),
        (("-o", "b.png", "--strength", "9"), "strength"),
        (("-o", "b.png", "--model", "photo", "--task", "upscale"), "is for denoise"),
        (("-o", "b.png", "--task", "denoise,blur"), "must be one of"),
        (("-o", "b.png", "--preset", "missing"), "no preset called"),
        (("-o", "b.png", "--mask", "missing.png"), MISSING),
    ],
)
def test_a_slip_gets_one_sentence(tmp_path, monkeypatch, command, words, cause):
    monkeypatch.chdir(tmp_path)
    status, _, said = command("restore", write(tmp_path / "a.png", NOISY), *words)
    assert status == 1 and cause in said and said.count("\n") == 1 and names(tmp_path) == ["a.png"]


def test_a_file_name_cannot_send_codes_to_the_terminal(tmp_path, command):
    assert "\x1b" not in command("restore", tmp_path / "\x1b[2J.png", "-o", tmp_path / "b.png")[2]


def test_help_does_not_load_torch():
    code = "import sys; sys.modules.update(torch=None, numpy=None, PySide6=None)\n"
    code += "from grainless_app.cli import main; main(['--help'])"
    assert (
        "restore"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    )
