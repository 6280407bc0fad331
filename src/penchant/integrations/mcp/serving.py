"""Starting and ending the server's process."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from penchant import validate
from penchant.engine import Engine
from penchant.engine.gate import Gate, OnDoubt, ReaderOption, Ruling, Shadow
from penchant.errors import InvalidInput, PenchantError, brief
from penchant.integrations.mcp import wire
from penchant.integrations.mcp.proxy import Proxy
from penchant.integrations.mcp.wire import Peer
from penchant.models import Prior

GRACE = 5  # Seconds that a server has to exit, once its input has ended and again once it is told to.
HANDSHAKE, MODERN = "2025-11-25", "2026-07-28"


def serve(
    command: Sequence[str],
    *,
    user: str,
    shadow: Shadow = False,
    context: Mapping[str, Any] | None = None,
    prepare: bool = False,
    on_doubt: OnDoubt = None,
    reader: ReaderOption = None,
    speaker: str | None = None,
    **engine_options: Any,
) -> int:
    """Stand between this process's stdio and the server that ``command`` starts. Returns its exit status.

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
    with Engine([], **owned) as first, _started(command) as (process, server):
        recorder = _print if shadow is True else shadow
        gate = Gate(
            first,
            user=user,
            context=context,
            shadow=recorder,
            on_doubt=on_doubt,
            reader=reader,
            speaker=speaker,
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
                _end(process, server)

        threading.Thread(target=upstream, daemon=True).start()
        proxy.from_server()
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def list_tools(command: Sequence[str]) -> list[dict[str, Any]]:
    """The definitions of a server's tools, with which an ``Engine`` can take rules for them."""
    who = {"name": "penchant", "version": version("penchant")}
    with _started(command) as (_, server):
        threading.Thread(target=lambda: list(server.lines()), daemon=True).start()
        try:
            hello = {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": who}
            wire.result_of(server, "initialize", hello)
        except PenchantError:  # A server of the new protocol alone has no handshake.
            return wire.all_tools(server, {wire.VERSION: MODERN, wire.CAPABILITIES: {}, wire.CLIENT: who})
        server.send({"method": "notifications/initialized"})
        return wire.all_tools(server, {})


@contextmanager
def _started(command: Sequence[str]) -> Iterator[tuple[subprocess.Popen[bytes], Peer]]:
    if isinstance(command, str) or not command:
        raise InvalidInput(f"The server's command must be a list of its words, not {brief(command)}.")
    try:
        program = shutil.which(command[0]) or command[0]  # On Windows, npx is npx.cmd.
        process = subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise InvalidInput(f"The server {brief(command[0])} cannot be started: {error.strerror}.") from error
    assert process.stdin is not None and process.stdout is not None
    server = Peer("server", process.stdout, process.stdin)
    try:
        yield process, server
    finally:
        _end(process, server)


def _end(process: subprocess.Popen[bytes], server: Peer) -> None:
    for step in (server.close, process.terminate, process.kill):
        step()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)
            return


def _print(ruling: Ruling) -> None:
    sys.stderr.write(json.dumps({"penchant": "shadow", **ruling.to_dict()}) + "\n")
    sys.stderr.flush()
