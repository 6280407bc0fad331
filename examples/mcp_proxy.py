"""An MCP client that reaches a server through `penchant mcp`. Needs the mcp extra. Runs offline."""

import asyncio
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters, types

from penchant import Engine
from penchant.integrations.mcp import list_tools

PENCHANT = str(Path(sysconfig.get_path("scripts"), "penchant"))
SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]


async def ask_ana(context, form):
    print(form.message)
    return types.ElicitResult(action="accept", content={"cabin": "economy"})


async def book(store):
    proxy = StdioServerParameters(
        command=PENCHANT, args=["mcp", "--prepare", "--user", "ana", "--store", store, "--", *SERVER]
    )
    async with Client(proxy, elicitation_callback=ask_ana) as client:
        result = await client.call_tool("book_flight", {"to": "Lisbon", "cabin": "business"})
        print(*(part.text for part in result.content), sep="\n")


with TemporaryDirectory() as folder:
    store = str(Path(folder, "prefs.db"))
    with Engine(list_tools(SERVER), store=store) as engine:
        engine.tell("ana", "book_flight", "cabin", "economy")
        engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")
    asyncio.run(book(store))
