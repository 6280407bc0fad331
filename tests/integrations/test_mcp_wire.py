"""The proxy's process and its pipes, under clients and servers that the SDK would never be."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from mcp import types

from penchant import Engine, InvalidInput, PenchantError
from penchant.integrations.mcp import list_tools
from tests.integrations.test_mcp import PENCHANT

PAY = {
    "name": "pay",
    "inputSchema": {
        "properties": {
            "amount": {"type": "integer"},
            "password": {"type": "string"},
            "toppings": {"type": "array", "items": {"enum": ["ham", "olives"]}},
        },
        "required": ["amount", "password", "toppings"],
    },
}
WHOLE = {"amount": 5, "password": "x", "toppings": ["ham"]}
ECHO = f"""
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if "die" in line:
        sys.exit(3)
    result = {{"tools": [{PAY!r}]}} if message["method"] == "tools/list" else {{"content": [], "line": line}}
    if "id" in message:
        print(json.dumps({{"jsonrpc": "2.0", "id": message["id"], "result": result}}), flush=True)
"""
SERVER = [sys.executable, "-c", ECHO]


def call(id, arguments):
    return {
        "jsonrpc": "2.0",
        "id": id,
        "method": "tools/call",
        "params": {"name": "pay", "arguments": arguments},
    }


@contextmanager
def proxy(store):
    command = [PENCHANT, "mcp", "--user", "ana", "--store", store, "--", *SERVER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def exchange(message):
            print(
                message if isinstance(message, str) else json.dumps(message), file=process.stdin, flush=True
            )
            return json.loads(process.stdout.readline())

        yield process, exchange


def test_the_command_lists_a_servers_tools():
    listed = subprocess.run([PENCHANT, "mcp", "--list-tools", "--", *SERVER], capture_output=True, check=True)
    assert json.loads(listed.stdout) == [PAY]


def test_odd_messages_cannot_carry_a_call_past_the_rules(tmp_path):
    with Engine([PAY], store=(store := tmp_path / "prefs.db")) as engine:
        engine.require("ana", "pay", "amount <= 10")
    with proxy(store) as (process, exchange):
        odd = '{ "id":"a",  "method":"vendor/thing", "x": 1.50 }'
        assert exchange(odd)["result"]["line"] == odd + "\n"
        assert exchange("{not json")["error"]["code"] == -32700
        assert exchange({"id": 1, "method": "tools/call", "params": {}})["error"]["code"] == -32602
        batch = [call(2, WHOLE | {"amount": 99}), {"method": "notifications/x"}, {"id": 8, "method": "ping"}]
        blocked, pong, paid, nonsense = exchange([*batch, call(9, WHOLE), [call(7, WHOLE)]])
        assert (blocked["id"], pong["id"], paid["id"], nonsense["error"]["code"]) == (2, 8, 9, -32600)
        assert blocked["result"]["isError"] and "line" in paid["result"]

        as_task = call(5, WHOLE | {"amount": 99})
        as_task["params"]["task"] = {"ttl": 60_000}
        task = types.CreateTaskResult.model_validate(exchange(as_task)["result"]).task
        about = {"id": 6, "params": {"taskId": task.task_id}}
        assert exchange(about | {"method": "tasks/get"})["result"]["status"] == "failed"
        assert "amount <= 10" in exchange(about | {"method": "tasks/result"})["result"]["content"][0]["text"]
        assert exchange(about | {"method": "tasks/cancel"})["error"]["code"] == -32602
        assert exchange(call(3, "everything"))["result"]["isError"]
        assert json.loads(exchange(call(0, WHOLE))["result"]["line"]) == call(0, WHOLE)

        with closing(sqlite3.connect(store)) as database, database:
            for (table,) in database.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
            ).fetchall():
                if not table.startswith("sqlite_"):
                    database.execute(f"DROP TABLE {table}")
        assert "rules cannot be read" in exchange(call(4, WHOLE))["result"]["content"][0]["text"]
        process.stdin.close()
        assert process.wait(60) == 0


def test_forms_and_a_server_that_dies(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}}}
    with proxy(tmp_path / "prefs.db") as (process, exchange):
        exchange({"id": 0, "method": "initialize", "params": hello})
        secret = exchange(call(1, WHOLE | {"password": None}))
        assert "Ask the user" in secret["result"]["content"][0]["text"]

        form = exchange(call(2, WHOLE | {"amount": None}))
        failed = exchange({"id": form["id"], "error": {"code": -32601, "message": "No forms after all"}})
        assert (failed["id"], failed["result"]["isError"]) == (2, True)

        form = exchange(call(3, WHOLE | {"amount": None}))
        withdrawn = exchange({"method": "notifications/cancelled", "params": {"requestId": 3}})
        assert withdrawn["params"] == {"requestId": form["id"]}

        form = exchange(call(4, WHOLE | {"toppings": None}))
        assert form["params"]["requestedSchema"]["properties"]["toppings"]["type"] == "string"
        done = exchange(
            {"id": form["id"], "result": {"action": "accept", "content": {"toppings": "ham, olives"}}}
        )
        assert json.loads(done["result"]["line"]) == call(4, WHOLE | {"toppings": ["ham", "olives"]})

        assert "closed" in exchange(call(5, {"amount": 5, "password": "die"}))["error"]["message"]
        assert process.wait(60) == 3


def test_calls_sent_just_before_the_input_ends_are_answered(tmp_path):
    with proxy(tmp_path / "prefs.db") as (process, _):
        output, _ = process.communicate("".join(json.dumps(call(n, WHOLE)) + "\n" for n in range(5)), 60)
    assert sorted(json.loads(line)["id"] for line in output.splitlines() if "line" in line) == [0, 1, 2, 3, 4]


def test_a_server_that_cannot_start_is_named():
    with pytest.raises(InvalidInput, match="no-such-server"):
        list_tools(["no-such-server"])
    with pytest.raises(PenchantError, match="closed"):
        list_tools([sys.executable, "-c", "pass"])
