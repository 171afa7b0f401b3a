import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from PySide6.QtGui import QGuiApplication

from grainless.core.errors import GrainlessError
from grainless.core.settings import Settings
from grainless_app.state import store
from grainless_app.state.documents import Adjustments, Document
from grainless_app.state.finding import documents_among
from grainless_app.state.shells import shells_of
from grainless_app.window.dialogs.copy_command import CopyCommand

ADJUSTED = Adjustments(Settings(noise_offset=3))
BODY = bytes(range(256)) * 1000


def recalled(path):
    store.recall([document := Document(path.name, path)])
    return document.adjustments


@pytest.fixture
def stored(tmp_path):
    (path := tmp_path / "IMG_0001.jpg").write_bytes(b"metadata" + BODY)
    store.remember([Document(path.name, path, ADJUSTED)])
    return path


def test_adjustments_follow_a_photo_that_is_moved(stored):
    assert recalled(stored.rename(stored.with_name("best.jpg"))) == ADJUSTED


def test_adjustments_outlive_a_change_of_metadata(stored):
    stored.write_bytes(b"five stars" + BODY)
    assert recalled(stored) == ADJUSTED


def test_another_photo_of_the_same_name_or_a_copy_starts_afresh(stored):
    (copy := stored.with_name("copy.jpg")).write_bytes(stored.read_bytes())
    stored.write_bytes(BODY[::-1])
    assert recalled(copy) == recalled(stored) == Adjustments()


def test_a_store_of_format_1_opens(stored, home):
    record = """{"settings": {"steps": {"denoise": {"on": true, "strength": 0.5}}, "grain": 0.2},
        "masks": {"denoise": {"inverted": true, "strokes":
            [{"points": [[1, 2]], "radius": 9, "softness": 0.5, "opacity": 1, "erases": false}]}}}"""
    with closing(sqlite3.connect(home / "adjustments.sqlite")) as database, database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("UPDATE photos SET adjustments = ?", (record,))
    found = recalled(stored)
    assert (found.settings["denoise"].strength, found.settings.grain) == (0.5, 0.2)
    assert found.masks["denoise"].is_inverted and found.masks["denoise"].strokes[0].points == ((1, 2),)


def test_a_store_from_a_later_release_is_left_as_it_is_and_photos_still_open(stored, home):
    with closing(sqlite3.connect(home / "adjustments.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    before, said = (home / "adjustments.sqlite").read_bytes(), []
    assert len(documents_among([stored], said.append)) == 1 and "later Grainless" in said[0]
    with pytest.raises(GrainlessError):
        store.remember([Document(stored.name, stored)])
    assert (home / "adjustments.sqlite").read_bytes() == before


def test_the_window_is_built_without_the_libraries_that_only_photos_need():
    script = "import sys, grainless_app.window.main_window\n"
    script += "sys.exit(bool({'torch', 'PIL', 'pyvips', 'rawpy', 'tifffile'} & {*sys.modules}))"
    assert (
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        ).returncode
        == 0
    )


@pytest.mark.parametrize(
    ("word", "powershell", "cmd"),
    [
        (r"C:\Photos\a.png", r"C:\Photos\a.png", r"C:\Photos\a.png"),
        (r"C:\Tom & Jo's $5", r"'C:\Tom & Jo''s $5'", r'''"C:\Tom & Jo's $5"'''),
        (r"D:\%PATH%", r"'D:\%PATH%'", r'"D:\\"^%"PATH"^%""'),
        ("a,b’c", "'a,b’’c'", '"a,b’c"'),
    ],
)
def test_a_command_is_quoted_for_each_shell(word, powershell, cmd):
    assert [join([word]) for join in shells_of("win32").values()] == [powershell, cmd]
    assert [shlex.split(join([word])) for join in shells_of("linux").values()] == [[word]]


def test_on_windows_copy_command_asks_which_shell(qtbot):
    qtbot.addWidget(button := CopyCommand(lambda: ["grainless", "my photos"], "win32"))
    copied = {}
    for action in button.menu().actions():
        action.trigger()
        copied[action.text()] = QGuiApplication.clipboard().text()
    assert copied == {
        "For PowerShell": "grainless 'my photos'",
        "For Command Prompt": 'grainless "my photos"',
    }
