"""``mcp``: the proxy, whose standard input and output belong to the protocol."""

import argparse
import json
import os
import re
from argparse import Namespace

from penchant.cli import inputs
from penchant.cli.parsing import Parser, context_flag
from penchant.cli.terminal import Terminal
from penchant.errors import InvalidInput


def flags(parser: Parser) -> None:
    parser.usage = "penchant mcp --user USER [OPTION...] -- SERVER [ARGUMENT...]"
    parser.add_argument("--user", metavar="USER", help="whose preferences apply (default: $PENCHANT_USER)")
    parser.add_argument("--shadow", action="store_true", help="log each ruling to stderr, and change no call")
    parser.add_argument("--shadow-store", metavar="STORE", help="a store for shadow mode to learn into")
    parser.add_argument("--prepare", action="store_true", help="have the model quote what the user asked for")
    parser.add_argument(
        "--on-doubt",
        choices=("keep", "ask", "ask_early"),
        help="for an unquoted value against a habit (default: ask)",
    )
    parser.add_argument(
        "--header",
        action="append",
        metavar="'NAME: VALUE'",
        help="for a URL; ${X} is read from the environment",
    )
    context_flag(parser)
    parser.add_argument("--list-tools", action="store_true", help="only print the server's tools, as JSON")
    parser.add_argument(
        "server", nargs=argparse.REMAINDER, metavar="SERVER", help="the server's command, or its URL"
    )


def run(options: Namespace, terminal: Terminal) -> int:
    """Stand in front of an MCP server, on stdio or over HTTP."""
    from penchant.integrations.mcp import list_tools, serve

    command = options.server[1:] if options.server[:1] == ["--"] else options.server
    if not command:
        raise InvalidInput("Give the server's command after --, as in: penchant mcp --user ana -- my-server")
    headers = dict(map(_header, options.header or ()))
    if options.list_tools:
        print(json.dumps(list_tools(command, headers=headers), indent=2))
        return 0
    user, store = inputs.required(options, "user"), inputs.setting(options, "store")
    if store is None:
        terminal.note("warning: there is no --store, so nothing is remembered once the proxy stops.")
    context, settings = inputs.mapping(options.context, "--context"), inputs.engine_options(options)
    settings |= {name: vars(options)[name] for name in ("shadow", "shadow_store", "prepare", "on_doubt")}
    return serve(command, user=user, headers=headers, context=context, store=store, **settings)


def _header(text: str) -> tuple[str, str]:
    """A header's name and value. A secret can come from the environment, and so stay off the command line."""

    def variable(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise InvalidInput(f"--header needs {match[1]}, which is not set in the environment.")
        return os.environ[match[1]]

    name, colon, value = text.partition(":")
    if not colon:
        raise InvalidInput("--header must be written as 'NAME: VALUE'.")
    return name.strip(), re.sub(r"\$\{(\w+)\}", variable, value.strip())
