"""``serve``: the engine and the gate over HTTP."""

import json
import os
import socket
from argparse import Namespace
from typing import Any

from penchant.cli import inputs
from penchant.cli.parsing import Parser
from penchant.cli.terminal import Terminal
from penchant.engine import Engine
from penchant.errors import InvalidInput, optional

_OPTIONS = "PENCHANT_SERVE_OPTIONS"  # How the command line reaches the workers, which are new processes.


def flags(parser: Parser) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="processes that share the store")
    parser.add_argument("--llm", metavar="MODEL", help="a litellm model (default: $PENCHANT_LLM)")
    parser.add_argument("--reader", choices=("llm",), help="have the gate read with that model too")
    parser.add_argument("--max-body", type=int, default=2_000_000, metavar="BYTES", help="default: 2,000,000")
    parser.add_argument("--openapi", action="store_true", help="only print the OpenAPI document")


def run(options: Namespace, terminal: Terminal) -> None:
    """Serve the engine and the gate over HTTP. It needs a bearer token in PENCHANT_TOKEN."""
    uvicorn = optional("uvicorn", "server")
    from penchant.server import openapi

    if options.openapi:
        print(json.dumps(openapi(), indent=2))
        return
    if options.workers < 1 or not 0 < options.port < 2**16:
        raise InvalidInput("--workers must be at least 1, and --port from 1 to 65535.")
    if inputs.setting(options, "store") is None:
        if options.workers > 1:
            raise InvalidInput("Several workers need a --store to share.")
        terminal.note("warning: there is no --store, so nothing is remembered once the server stops.")
    app = _app(options)  # Whatever is wrong with the set-up is said here, and not by each worker.
    _check_address(options.host, options.port)
    terminal.note(f"Serving on http://{options.host}:{options.port}, which /openapi.json describes.")
    listening = {"host": options.host, "port": options.port, "log_level": "warning", "ws": "none"}
    if options.workers == 1:
        uvicorn.run(app, **listening)
        return
    app.state.engine.close()
    os.environ[_OPTIONS] = json.dumps(vars(options))
    uvicorn.run(
        f"{__name__}:worker",
        factory=True,
        workers=options.workers,
        timeout_worker_healthcheck=60,
        **listening,
    )


def worker() -> Any:
    return _app(Namespace(**json.loads(os.environ[_OPTIONS])))


def _app(options: Namespace) -> Any:
    from penchant.server import Tokens, create_app

    tokens = Tokens(os.environ.get("PENCHANT_TOKEN", ""), os.environ.get("PENCHANT_ADMIN_TOKEN") or None)
    store, settings = inputs.setting(options, "store"), inputs.engine_options(options)
    engine = Engine(inputs.catalogue(options), store=store, llm=options.llm, **settings)
    return create_app(engine, tokens, reader=options.reader, max_body=options.max_body, closes=True)


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InvalidInput(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
