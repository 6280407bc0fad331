import pytest

from penchant.experiments import bootstrap


@pytest.fixture
def few_draws(monkeypatch):
    """Most of a tiny experiment's time goes into its intervals."""
    monkeypatch.setattr(bootstrap, "DRAWS", 20)
