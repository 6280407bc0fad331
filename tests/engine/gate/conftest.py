import pytest

from tests.engine.gate.airline import Airline


@pytest.fixture
def airline():
    return Airline()
