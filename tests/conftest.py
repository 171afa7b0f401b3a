import functools
import hashlib
import http.server
import os
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # where Qt, offscreen, finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees or changes the user's own models and preferences."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GRAINLESS_HOME", str(folder))
    return folder


@pytest.fixture
def data():
    """The public test images and the authors' weights, which are not part of the project."""
    if "GRAINLESS_DATA" not in os.environ:
        pytest.skip("GRAINLESS_DATA is not set")
    return Path(os.environ["GRAINLESS_DATA"])


@pytest.fixture(scope="session")
def qapp_cls():
    """The first test to need an application makes the one that all share."""
    from grainless_app.window.start import Application

    return Application


@pytest.fixture
def symlink():
    """Makes a symbolic link, or skips the rest of the test."""

    def make(link, target):
        with suppress(OSError):
            link.symlink_to(target, (link.parent / target).is_dir())
        if sys.platform == "win32" and not link.is_symlink():
            pytest.skip("Wine 10 makes no symbolic links, and Windows only with a privilege")
        assert link.is_symlink()

    return make


@pytest.fixture
def command(capsys):
    """Runs `grainless`, and gives its exit status, stdout and stderr."""
    from grainless_app.cli import main

    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Lists a file of `tmp_path` among the downloads, on a local server."""
    from grainless.models.downloads import DOWNLOADS, Download

    def add(name, path, sha256=None):
        url = f"http://127.0.0.1:{server.server_port}/{path.name}"
        like = DOWNLOADS.get(name, Download("", "", 1, "MIT", "A test.", ("denoise",)))
        sha256 = sha256 or hashlib.sha256(path.read_bytes()).hexdigest()
        monkeypatch.setitem(DOWNLOADS, name, replace(like, url=url, sha256=sha256))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        (thread := threading.Thread(target=server.serve_forever, args=[0.02])).start()
        yield add
        server.shutdown()
        thread.join()
