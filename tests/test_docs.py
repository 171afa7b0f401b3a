"""The manual's commands and snippets run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import torch
from torch import nn

from grainless.training.plan import Plan
from scenes import noisy, scene, write

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch, command, qapp):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Plan, "fraction_done", lambda _, step, seconds: min(1, step))
    clean = scene(150, 150)
    for name, pixels in {
        "clean/a.png": clean,
        "noisy/a.png": noisy(clean),
        "photos/a.jpg": noisy(clean),
        "photo.jpg": noisy(clean),
        "mask.png": clean[..., 0],
    }.items():
        write(tmp_path / name, pixels)
    torch.save(nn.Sequential(nn.Conv2d(1, 4, 3), nn.Conv2d(4, 1, 3)).state_dict(), "weights.pth")
    for line in re.findall(r"(?m)^\$ grainless (.*)", page.read_text("utf-8")):
        assert command(*shlex.split(line))[0] == 0, line
    for snippet in re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")):
        exec(snippet, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
