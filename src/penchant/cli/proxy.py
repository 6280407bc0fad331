"""``mcp``: the proxy, whose standard input and output belong to the protocol."""

import argparse
from argparse import Namespace

from penchant.cli import inputs
from penchant.cli.parsing import Parser
from penchant.cli.terminal import Terminal
from penchant.errors import InvalidInput, optional


def flags(parser: Parser) -> None:
    parser.usage = "penchant mcp --user USER [OPTION...] -- SERVER [ARGUMENT...]"
    parser.add_argument("--user", metavar="USER", help="whose preferences apply (default: $PENCHANT_USER)")
    parser.add_argument("--shadow", action="store_true", help="record what would be done, and change no call")
    parser.add_argument("server", nargs=argparse.REMAINDER, metavar="SERVER", help="the server's own command")


def run(options: Namespace, terminal: Terminal) -> int:
    """Stand in front of an MCP server, over stdio."""
    command = options.server[1:] if options.server[:1] == ["--"] else options.server
    if not command:
        raise InvalidInput("Give the server's command after --, as in: penchant mcp --user ana -- my-server")
    user, store = inputs.required(options, "user"), inputs.setting(options, "store")
    if store is None:
        terminal.note("warning: there is no --store, so nothing is remembered once the proxy stops.")
    optional("mcp", "mcp")
    from penchant.integrations.mcp import serve

    return serve(command, user=user, shadow=options.shadow, store=store, **inputs.engine_options(options))
