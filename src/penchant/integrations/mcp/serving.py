"""Running the proxy, and listing a server's tools."""

import json
import os
import sys
import threading
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from penchant import validate
from penchant.engine import Engine
from penchant.engine.gate import Gate, OnDoubt, ReaderOption, Ruling, Shadow
from penchant.errors import PenchantError
from penchant.integrations.mcp import wire
from penchant.integrations.mcp.proxy import Proxy
from penchant.integrations.mcp.upstream import Server, reached
from penchant.integrations.mcp.wire import Peer
from penchant.models import Prior

HANDSHAKE, MODERN = "2025-11-25", "2026-07-28"


def serve(
    command: Server,
    *,
    user: str,
    headers: Mapping[str, str] | None = None,
    shadow: Shadow = False,
    context: Mapping[str, Any] | None = None,
    prepare: bool = False,
    on_doubt: OnDoubt = None,
    reader: ReaderOption = None,
    speaker: str | None = None,
    shadow_store: Any = None,
    on_ruling: Shadow | None = None,
    **engine_options: Any,
) -> int:
    """Stand between this process's stdio and a server. Returns the server's exit status.

    ``command`` starts the server, or is its URL, to which ``headers`` go with every request.
    ``engine_options`` are those of ``Engine``, whose tools come from the server. With ``shadow=True``,
    each ruling is written to stderr as a line of JSON. With ``prepare``, the client is shown the definitions
    of ``Gate.prepare``. The other options are the gate's.
    """
    prior = engine_options.get("prior")
    if isinstance(prior, str | os.PathLike):
        engine_options["prior"] = Prior.load(prior)
    user, context = validate.name(user, "user"), validate.mapping(context, "context")
    # The first engine knows no tools. It owns the store, which those that follow it borrow.
    owned: dict[str, Any] = {name: engine_options.get(name) for name in ("store", "llm")}
    with Engine([], **owned) as first, reached(command, headers) as (server, end):
        recorder = _print if shadow is True else shadow
        gate = Gate(
            first,
            user=user,
            context=context,
            shadow=recorder,
            on_doubt=on_doubt,
            reader=reader,
            speaker=speaker,
            shadow_store=shadow_store,
            on_ruling=on_ruling,
        )
        # Not sys.stdin's own buffer, whose lock would be held by a thread when the interpreter exits.
        client = Peer("client", os.fdopen(os.dup(0), "rb"), sys.stdout.buffer)
        proxy = Proxy(
            client, server, gate, engine_options | {"store": first.store}, prepare and not gate.shadow
        )

        def upstream() -> None:
            try:
                proxy.from_client()
            finally:
                end()

        threading.Thread(target=upstream, daemon=True).start()
        proxy.from_server()
        return end()


def list_tools(command: Server, *, headers: Mapping[str, str] | None = None) -> list[dict[str, Any]]:
    """The definitions of a server's tools, with which an ``Engine`` can take rules for them."""
    who = {"name": "penchant", "version": version("penchant")}
    with reached(command, headers) as (server, _):
        threading.Thread(target=lambda: list(server.lines()), daemon=True).start()
        try:
            hello = {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": who}
            wire.result_of(server, "initialize", hello)
        except PenchantError:  # A server of the new protocol alone has no handshake.
            return wire.all_tools(server, {wire.VERSION: MODERN, wire.CAPABILITIES: {}, wire.CLIENT: who})
        server.send({"method": "notifications/initialized"})
        return wire.all_tools(server, {})


def _print(ruling: Ruling) -> None:
    sys.stderr.write(json.dumps({"penchant": "shadow", **ruling.to_dict()}) + "\n")
    sys.stderr.flush()
