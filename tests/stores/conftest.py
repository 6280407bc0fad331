from contextlib import closing

import pytest

from penchant.stores import open_store
from tests.stores.places import DURABLE, KINDS, place


@pytest.fixture(params=KINDS)
def store(request, tmp_path):
    with place(request.param, tmp_path) as target, closing(open_store(target)) as store:
        yield store


@pytest.fixture(params=DURABLE)
def target(request, tmp_path):
    with place(request.param, tmp_path) as target:
        yield target
