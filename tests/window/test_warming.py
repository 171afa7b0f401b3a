import _imp

from grainless_app.state import warming


def test_imports_wait_while_the_large_libraries_load(monkeypatch):
    held = []
    monkeypatch.setattr(warming, "load_large_libraries", lambda: held.append(_imp.lock_held()))
    warming.warm_up()
    assert held == [True] and not _imp.lock_held()
