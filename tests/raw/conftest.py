import pytest


@pytest.fixture
def restore(command, tmp_path):
    """Runs the command on one file, and gives the one file that it wrote."""
    runs = iter(range(100))

    def run(source, *options):
        folder = tmp_path / f"out{next(runs)}"
        status, run.printed, run.said = command("restore", source, "-o", folder, *options)
        assert status == 0, run.said
        (result,) = folder.iterdir()
        return result

    return run
