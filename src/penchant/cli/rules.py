"""``require``, ``deny``, ``accept`` and ``retract``: commands that change what binds a user."""

from argparse import Namespace

from penchant.cli import inputs
from penchant.cli.parsing import Parser, owner_flags
from penchant.cli.terminal import Terminal
from penchant.engine import Engine, is_pattern
from penchant.tools import Catalogue


def require_flags(parser: Parser) -> None:
    deny_flags(parser)
    parser.add_argument("rule", metavar="RULE", help="such as 'max_price <= 400' or 'calls(hours=1) <= 5'")
    parser.add_argument("--trait", action="store_true", help="TOOL names a common value, such as diet")


def deny_flags(parser: Parser) -> None:
    owner_flags(parser)
    parser.add_argument("tool", metavar="TOOL", help="a tool, or a pattern in quotes such as 'github_*'")
    parser.add_argument(
        "--reason", metavar="TEXT", help="the user's own words, quoted when a call is blocked"
    )
    parser.add_argument("--expires", metavar="TIME", help="the ISO date or time at which the rule lapses")


def require(options: Namespace, terminal: Terminal) -> None:
    """Add a hard rule."""
    user, tools = inputs.owner(options), inputs.catalogue(options)
    tool, trait = (None, options.tool) if options.trait else (_known(tools, options.tool), None)
    with inputs.engine(options, tools, create=True) as engine:
        id = engine.require(
            user, tool, options.rule, reason=options.reason, trait=trait, expires=options.expires
        )
    _report(terminal, id, "accepted")


def deny(options: Namespace, terminal: Terminal) -> None:
    """Let no call of a tool run."""
    user, tools = inputs.owner(options), inputs.catalogue(options)
    tool = _known(tools, options.tool)
    with inputs.engine(options, tools, create=True) as engine:
        id = engine.deny(user, tool, reason=options.reason, expires=options.expires)
    _report(terminal, id, "accepted")


def item_flags(parser: Parser) -> None:
    owner_flags(parser)
    parser.add_argument("id", metavar="ID", help="as `penchant show` or `penchant export` gives it")


def accept(options: Namespace, terminal: Terminal) -> None:
    """Make a proposed rule binding."""
    user = inputs.owner(options)
    with inputs.engine(options, inputs.catalogue(options)) as engine:
        engine.accept(user, options.id)
    _report(terminal, options.id, "accepted")


def retract(options: Namespace, terminal: Terminal) -> None:
    """Undo a rule or an item of evidence."""
    user = inputs.owner(options)
    with inputs.store(options) as store, Engine([], store=store) as engine:
        engine.retract(user, options.id)
    _report(terminal, options.id, "retracted")


def _known(tools: Catalogue, name: str) -> str:
    """Check that a name is a tool's or a pattern, before a store is made for it."""
    return name if is_pattern(tools, name) else tools.tool(name).name


def _report(terminal: Terminal, id: str, status: str) -> None:
    terminal.result({"id": id, "status": status}, lambda: terminal.say(f"{status.capitalize()} {id}"))
