"""The official client, the real ``penchant mcp`` command and a real server, each in its own process.

Starting them is slow, so each test is one connection with several steps.
"""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types

from penchant import Engine, InvalidInput, PenchantError
from penchant.integrations.mcp import list_tools
from penchant.language import QUOTES
from tests.engine.gate.airline import FLIGHT, habit, lessons
from tests.engine.gate.cafe import quoted
from tests.integrations.hosts import PydanticAI, numbered

PENCHANT = str(Path(sys.executable).with_name("penchant"))
SERVER = [sys.executable, str(Path(__file__).with_name("server.py"))]
ROME = {"to": "Rome"}
ECONOMY, BUSINESS = {**ROME, "cabin": "economy"}, {**ROME, "cabin": "business"}
generations = pytest.mark.parametrize("mode", ["legacy", "auto"])


@pytest.fixture(scope="module")
def tools():
    return [tool for tool in list_tools(SERVER) if tool["name"] != "broken"]


@pytest.fixture
def engine(tools, tmp_path):
    with Engine(tools, store=tmp_path / "prefs.db") as engine:
        yield engine


@pytest.fixture
def connect(tmp_path):
    @asynccontextmanager
    async def connected(mode, *flags, **options):
        words = ["mcp", "--user", "ana", "--store", str(tmp_path / "prefs.db"), *flags, "--", *SERVER]
        with open(tmp_path / "stderr", "w") as errors:
            transport = stdio_client(StdioServerParameters(command=PENCHANT, args=words), errlog=errors)
            async with Client(transport, mode=mode, read_timeout_seconds=60, **options) as client:
                assert (client.protocol_version >= "2026") == (mode == "auto")
                yield client

    return connected


class User:
    """Fills in forms from a script: a value, or an action such as "decline"."""

    def __init__(self):
        self.script, self.forms = [], []

    async def __call__(self, context, params):
        self.forms.append(params)
        if (reply := self.script.pop(0)) in ("decline", "cancel"):
            return types.ElicitResult(action=reply)
        return types.ElicitResult(
            action="accept", content=dict.fromkeys(params.requested_schema["properties"], reply)
        )


def text(result):
    return "\n".join(part.text for part in result.content)


async def ran(client):
    return (await client.call_tool("ran")).structured_content["calls"]


@generations
def test_it_asks_through_the_client_and_only_answers_teach(mode, connect, engine):
    async def session():
        async with connect(mode, elicitation_callback=(user := User())) as client:
            assert (await client.call_tool(FLIGHT, ECONOMY)).structured_content == ECONOMY
            assert engine.export("ana") == []

            habit(engine, cabin="economy")
            for action in ("decline", "cancel"):
                user.script = [action]
                assert (await client.call_tool(FLIGHT, BUSINESS)).is_error
            user.script = ["never mind"]
            assert "cancelled" in text(await client.call_tool(FLIGHT, BUSINESS))
            assert user.forms[0].message == "For cabin, would you like business or economy?"
            assert await ran(client) == [ECONOMY]

            user.script = ["nonsense"] * 3
            assert "no usable answer" in text(await client.call_tool(FLIGHT, BUSINESS))
            assert lessons(engine, after=5) == []

            user.script = ["business"]
            assert (await client.call_tool(FLIGHT, BUSINESS)).structured_content == BUSINESS
            assert (await client.call_tool(FLIGHT, BUSINESS)).structured_content == BUSINESS
            assert lessons(engine, after=5) == [("cabin", "business")]

            # Two questions of ours, one about a broken rule, and then one of the server's own.
            engine.require("ana", FLIGHT, "max_price <= 400", reason="Never over 400")
            user.script, user.forms = [350, "Moon", True], []
            result = await client.call_tool(FLIGHT, {"max_price": 900, "cabin": "business"})
            assert result.structured_content == {"to": "Moon", "cabin": "business", "max_price": 350}
            assert "Never over 400" in user.forms[0].message
            assert user.forms[2].message == "Sure?"
            assert "changed max_price from 900 to 350" in text(result)

    asyncio.run(session())


@generations
def test_it_fills_blocks_and_hands_questions_to_a_client_that_cannot_ask(mode, connect, engine):
    async def session():
        async with connect(mode) as client:
            assert "Ask the user" in text(await client.call_tool(FLIGHT, ROME))
            habit(engine, cabin="economy")
            assert (await client.call_tool(FLIGHT, {"to": "Atlantis"})).is_error
            assert len(engine.export("ana")) == 5

            filled = await client.call_tool(FLIGHT, ROME)
            assert filled.structured_content == ECONOMY
            assert 'added cabin="economy"' in text(filled)

            clash = await client.call_tool(FLIGHT, BUSINESS)
            assert clash.is_error
            assert "business or economy" in text(clash)
            assert (await client.call_tool(FLIGHT, BUSINESS)).structured_content == BUSINESS
            assert lessons(engine, after=5) == []

            engine.require("ana", FLIGHT, 'cabin != "first"', reason="Company policy")
            for extra in ({}, {}, {"user": "bob"}):
                refused = await client.call_tool(FLIGHT, {**ROME, "cabin": "first", **extra})
                assert "Company policy" in text(refused)
            assert await ran(client) == [ECONOMY, BUSINESS]

            cities = [f"City {n}" for n in range(10)]
            results = await asyncio.gather(*(client.call_tool(FLIGHT, {"to": city}) for city in cities))
            assert [result.structured_content["to"] for result in results] == cities

    asyncio.run(session())


@generations
def test_everything_else_passes_through(mode, connect):
    async def session():
        heard, progressed = [], asyncio.Event()

        async def hear(message):
            heard.append(getattr(message, "method", None))

        async def progress(done, total, message):
            progressed.set()

        async with connect(mode, message_handler=hear) as client:
            first = await client.list_tools()
            second = await client.list_tools(cursor=first.next_cursor)
            assert [tool.name for tool in first.tools + second.tools] == ["grow", "ran"]
            assert (await client.read_resource("file:///big")).contents[0].text == "東京" * 100_000
            assert (await client.list_prompts()).prompts[0].name == "plan"
            assert (await client.call_tool("broken", {"x": 1})).structured_content == {"x": 1}
            with pytest.raises(MCPError, match="Unknown tool nothing"):
                await client.call_tool("nothing")

            slow = client.call_tool(FLIGHT, {"to": "Slow", "cabin": "first"}, progress_callback=progress)
            waiting = asyncio.ensure_future(slow)
            await asyncio.wait_for(progressed.wait(), 60)
            assert (await client.call_tool(FLIGHT, ECONOMY)).structured_content == ECONOMY
            waiting.cancel()

            await client.call_tool("grow")
            if mode == "auto":  # Here a server tells of changes only to those who subscribe.
                await client.list_tools(cache_mode="refresh")
            assert "bags" in text(await client.call_tool(FLIGHT, ECONOMY))
            assert mode == "auto" or "notifications/tools/list_changed" in heard

    asyncio.run(session())


def test_shadow_mode_reports_on_stderr_and_changes_nothing(connect, engine, tmp_path):
    async def session():
        async with connect("auto", "--shadow") as client:
            return [await client.call_tool(FLIGHT, call) for call in (ROME, BUSINESS)]

    habit(engine, cabin="economy")
    assert [text(result) for result in asyncio.run(session())] == [json.dumps(ROME), json.dumps(BUSINESS)]
    lines = [json.loads(line) for line in (tmp_path / "stderr").read_text().splitlines() if line[:1] == "{"]
    assert [(line["action"], line["arguments"]) for line in lines] == [("run", ECONOMY), ("ask", BUSINESS)]
    assert len(engine.export("ana")) == 5


def test_an_edited_retry_is_checked_again(connect, engine):
    async def session():
        async with connect("auto", elicitation_callback=User()) as client:
            paused = await client.session.call_tool(FLIGHT, ROME, allow_input_required=True)
            answer = {"penchant": types.ElicitResult(action="accept", content={"cabin": "economy"})}
            again = {
                "input_responses": answer,
                "request_state": paused.request_state,
                "allow_input_required": True,
            }
            edited = await client.session.call_tool(FLIGHT, {"to": "Oslo", "cabin": "economy"}, **again)
            assert "Not Oslo" in edited.input_requests["penchant"].params.message
            assert await ran(client) == []

    engine.require("ana", FLIGHT, 'to != "Oslo"', reason="Not Oslo")
    asyncio.run(session())


@generations
def test_with_prepared_tools_it_learns_from_calls(mode, connect, engine):
    habit(engine, cabin="economy")

    async def scenario():
        async with connect(mode, "--prepare") as client:
            page = await client.list_tools(cursor="3")
            schema = page.tools[0].input_schema
            assert (schema["required"], QUOTES in schema["properties"]) == (["to"], True)
            assert (await client.list_tools()).next_cursor == "1"
            await client.call_tool(FLIGHT, ROME)
            await client.call_tool(FLIGHT, quoted(BUSINESS, cabin="mit Liegesitz"))
            assert "Ask the user" in text(await client.call_tool(FLIGHT, ROME | {"cabin": "first"}))
            assert await ran(client) == [ECONOMY, BUSINESS]

    asyncio.run(scenario())
    assert 0 < engine.belief("ana", FLIGHT, "cabin").support["business"] < 0.5


def test_pydantic_ai_as_the_client_outlasts_two_questions_and_sees_the_note(engine, tmp_path, airline):
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    habit(engine, seat="aisle")
    engine.require("ana", FLIGHT, 'cabin != "first"')
    words = ["mcp", "--user", "ana", "--store", str(tmp_path / "prefs.db"), "--", *SERVER]
    toolset = MCPToolset(StdioTransport(PENCHANT, words, keep_alive=False, log_file=tmp_path / "stderr"))
    host = PydanticAI(airline)
    host.tools, host.capabilities = [], []
    steps = numbered([{"cabin": "economy"}, ROME, ECONOMY])
    first, second, result = list(host.run("A flight", steps, toolsets=[toolset]).values())
    assert "Ask the user" in first and "Ask the user" in second["penchant"]
    assert result["seat"] == "aisle" and 'seat="aisle"' in result["penchant"]


@pytest.fixture(scope="module")
def url():
    with subprocess.Popen([*SERVER, "http"], stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()
        process.kill()


@generations
@pytest.mark.xdist_group("remote")
def test_it_stands_before_a_server_on_http(mode, url, engine, tmp_path):
    habit(engine, seat="aisle")
    engine.require("ana", FLIGHT, 'cabin != "first"')
    words = ["mcp", "--user", "ana", "--store", str(tmp_path / "prefs.db"), "--prepare"]
    words += ["--header", "Authorization: Bearer ${TOKEN}", "--", url]
    user = User()
    user.script = ["business", True]

    async def session():
        transport = stdio_client(StdioServerParameters(command=PENCHANT, args=words, env={"TOKEN": "sesame"}))
        async with Client(transport, mode=mode, read_timeout_seconds=60, elicitation_callback=user) as client:
            assert (client.protocol_version >= "2026") == (mode == "auto")
            assert (await client.list_prompts()).prompts[0].name == "plan"
            assert len((await client.read_resource("file:///東京")).contents[0].text) == 200_000
            await client.call_tool(FLIGHT, {"to": "Moon", "cabin": "first"})  # Both sides ask.
            return (await client.call_tool("ran")).structured_content["calls"]

    assert asyncio.run(session())[-1] == {"to": "Moon", "cabin": "business", "seat": "aisle"}
    assert len(user.forms) == 2


@pytest.mark.xdist_group("remote")
def test_a_server_on_http_that_refuses_or_is_gone_is_named(url, caplog):
    assert len(list_tools(url, headers={"Authorization": "Bearer sesame"})) == 4
    with pytest.raises(PenchantError, match="failed at tools/list"):
        list_tools(url)
    assert "401" in caplog.text
    with socket.socket() as unheard, pytest.raises(PenchantError, match="failed at tools/list"):
        unheard.bind(("127.0.0.1", 0))
        list_tools(f"http://127.0.0.1:{unheard.getsockname()[1]}/mcp")
    with pytest.raises(InvalidInput, match="one line") as caught:
        list_tools(url, headers={"Authorization": "sesame\nX: y"})
    assert "sesame" not in str(caught.value)
