import pytest

from wordmover._models.loading import load_model


@pytest.fixture(scope="session")
def load():
    def with_defaults(model=None, *, contextual=False, device=None, layer=None, threads=1):
        return load_model(model, contextual=contextual, device=device, layer=layer, threads=threads)

    return with_defaults


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache folder."""
    monkeypatch.setenv("WORDMOVER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
