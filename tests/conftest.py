import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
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


@pytest.fixture
def command(capsys):
    """Runs `grainless`, and gives its exit status, stdout and stderr."""
    from grainless_app.cli import main

    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capsys.readouterr())

    return run
