import pytest


@pytest.fixture
def restore(command, tmp_path):
    """Restores one file into a folder, and gives the result's path. `restore.said` is then its stderr."""

    def run(source, *options, status=0):
        outcome = command("restore", source, "-o", tmp_path / "out", "--overwrite", *options)
        assert outcome[0] == status, outcome
        run.said = outcome[2]
        results = (path for path in (tmp_path / "out").glob("*") if path.stem == source.stem)
        return max(results, key=lambda path: path.stat().st_mtime_ns, default=None)

    return run
