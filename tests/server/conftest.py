from typing import Literal

import pytest
from fastapi.testclient import TestClient

from penchant import Engine
from penchant.server import Tokens, create_app
from tests.engine.gate.airline import FlakyStore


def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None): ...
def pay(payee: str, amount: float): ...


class Service:
    """Two workers on one store, which take the requests in turn. Ana usually flies economy."""

    def __init__(self):
        self.store, self.turn = FlakyStore(), 0
        engines = [Engine([book_flight, pay], store=self.store) for _ in range(2)]
        self.engine, self.apps = engines[0], [create_app(e, Tokens("agent", "admin")) for e in engines]
        self.clients = [TestClient(app) for app in self.apps]
        for _ in range(5):
            self.engine.observe("ana", "book_flight", {"cabin": "economy"})

    def __call__(self, verb, status=200, token="agent", **body):
        self.turn += 1
        headers = {"Authorization": f"Bearer {token}"}
        response = self.clients[self.turn % 2].post(f"/v1/{verb}", json=body, headers=headers)
        assert response.status_code == status, response.text
        return response.json() if status == 200 else response.json()["error"]

    def admit(self, tool, arguments, messages, user="ana", **more):
        return self(
            "admit", user=user, attempt={"tool": tool, "arguments": arguments, "messages": messages, **more}
        )


@pytest.fixture
def post():
    return Service()
