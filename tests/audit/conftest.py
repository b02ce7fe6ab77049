import pytest

from redcode.cache import cache_dir


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An audit reads the user's own settings, which must not be those of whoever runs the tests."""
    monkeypatch.setenv("REDCODE_CACHE", str(cache_dir()))
    monkeypatch.setenv("HOME", str(folder := tmp_path / "home"))
    folder.mkdir()
    return folder
