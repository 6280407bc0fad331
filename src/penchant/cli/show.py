"""``show``: what is believed about a user."""

from argparse import Namespace
from datetime import UTC, datetime
from difflib import get_close_matches
from itertools import islice
from typing import Any

from penchant.cli import inputs, views
from penchant.cli.parsing import Parser, at_flag, context_flag, options_flag
from penchant.cli.terminal import Terminal
from penchant.errors import InvalidInput, brief
from penchant.evidence import Call, Statement, accepted
from penchant.stores import Store
from penchant.tools import Catalogue

MAX_COMPARED = 5000  # Names of users among which a near one is sought.


def flags(parser: Parser) -> None:
    parser.add_argument("user", metavar="USER")
    parser.add_argument("tool", nargs="?", metavar="TOOL", help="show every argument of this tool")
    parser.add_argument("argument", nargs="?", metavar="ARGUMENT", help="show this one, with its evidence")
    at_flag(parser)
    context_flag(parser)
    parser.add_argument("--given", action="append", metavar="NAME=VALUE", help="the call's other arguments")
    options_flag(parser)


def run(options: Namespace, terminal: Terminal) -> None:
    """Show a user's beliefs, traits and rules."""
    user, tools = options.user, inputs.catalogue(options)
    premises = _premises(options, tools, terminal)
    with inputs.engine(options, tools) as engine:
        if options.tool is None:
            profile = engine.profile(user, at=options.at)
            if not (profile.beliefs or profile.traits or profile.trade_offs or terminal.as_json):
                terminal.say(f"No preferences of {brief(user)} are known.{_suggestion(engine.store, user)}")
            if options.at is None and not terminal.as_json:
                views.future(terminal, _future_count(engine.store, user))
            terminal.result(profile.to_dict(), lambda: views.profile(terminal, profile))
        elif options.argument is None:
            paths = tools.tool(options.tool).arguments
            held = [engine.belief(user, options.tool, path, **premises) for path in paths]
            terminal.result([one.to_dict() for one in held], lambda: views.beliefs(terminal, held))
        else:
            belief = engine.belief(user, options.tool, options.argument, **premises)
            terminal.result(belief.to_dict(), lambda: views.belief(terminal, belief))


def _premises(options: Namespace, tools: Catalogue, terminal: Terminal) -> dict[str, Any]:
    """The keywords of ``Engine.belief``."""
    context = inputs.mapping(options.context, "--context")
    if options.tool is None:
        for flag, value in (("context", context), ("given", options.given), ("options", options.offers)):
            if value:
                raise InvalidInput(f"--{flag} needs a TOOL to apply to.")
        return {}
    given = inputs.call_arguments(options.given, "--given", tools.tool(options.tool), terminal)
    return {"at": options.at, "context": context, "given": given, "options": inputs.offers(options.offers)}


def _future_count(store: Store, user: str) -> int:
    now = datetime.now(UTC)
    return sum(item.at > now for item in accepted(store.read(user).records, Call, Statement))


def _suggestion(store: Store, user: str) -> str:
    """A sentence that names a similar user, if nothing is stored under this name."""
    if store.read(user).records:
        return ""
    names = {name.casefold(): name for name in islice(store.users(), MAX_COMPARED)}
    near = get_close_matches(user.casefold(), names, n=1, cutoff=0.75)
    return f" Did you mean {brief(names[near[0]])}?" if near else ""
