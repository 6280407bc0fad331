"""``decide``, ``answer`` and ``check``: commands about one call."""

import json
from argparse import Namespace
from contextlib import AbstractContextManager
from pathlib import Path

from penchant.cli import inputs, views
from penchant.cli.parsing import Parser, at_flag, context_flag, options_flag
from penchant.cli.terminal import Terminal
from penchant.engine import Decision, Engine
from penchant.errors import InvalidInput
from penchant.language import polar
from penchant.tools import Catalogue, Tool

_FORMS = "a JSON object, @FILE, - for stdin, or NAME=VALUE words"


def decide_flags(parser: Parser) -> None:
    _call_flags(parser, "*", f"what the user asked for: {_FORMS}")
    parser.add_argument("--suggested", action="append", metavar="NAME=VALUE", help="the agent's guesses")
    parser.add_argument("--session", metavar="ID", help="the conversation, within which an answer holds")
    options_flag(parser)
    at_flag(parser)
    _save_flag(parser)


def decide(options: Namespace, terminal: Terminal) -> None:
    """Fill in a call from a user's preferences and rules."""
    tools, target = inputs.catalogue(options), _target(options)
    tool = tools.tool(options.tool)
    arguments = inputs.call_arguments(options.arguments, "ARGUMENTS", tool, terminal)
    suggested = inputs.call_arguments(options.suggested, "--suggested", tool, terminal)
    context = inputs.mapping(options.context, "--context")
    with _engine(options, tools, terminal) as engine:
        decision = engine.decide(
            options.user,
            tool.name,
            arguments,
            suggested=suggested,
            session=options.session,
            at=options.at,
            context=context,
            options=inputs.offers(options.offers),
        )
    _report(terminal, tool, decision, target)


def answer_flags(parser: Parser) -> None:
    parser.add_argument("decision", metavar="DECISION", help="a file from --save or --json; - for stdin")
    parser.add_argument("value", nargs="?", metavar="VALUE", help="a value, or yes or no to a confirmation")
    parser.add_argument("--skip", action="store_true", help="in place of VALUE: the user does not mind")
    _save_flag(parser)


def answer(options: Namespace, terminal: Terminal) -> None:
    """Record the answer to a saved decision's question, and decide again."""
    if (options.value is None) != options.skip:
        raise InvalidInput("Give either a VALUE or --skip.")
    tools, target = inputs.catalogue(options), _target(options)
    asked = Decision.from_json(json.dumps(inputs.document(options.decision, "DECISION"), default=str))
    tool, value = tools.tool(asked.tool), options.value
    if asked.question is not None and value is not None and not _is_reply(value):
        argument = tool.arguments.get(asked.question.argument)
        value = inputs.value(value, argument)
        if isinstance(value, list) and len(value) == 1 and not options.value.startswith("["):
            [value] = value  # The engine takes one element for an array.
    with inputs.engine(options, tools) as engine:
        _report(terminal, tool, engine.answer(asked, value), target)


def _is_reply(text: str) -> bool:
    """Is the text a yes or a no? The engine reads those, since they may confirm an offered value."""
    return text not in ("true", "false") and polar(text) is not None


def check_flags(parser: Parser) -> None:
    _call_flags(parser, "+", f"the whole call: {_FORMS}")


def check(options: Namespace, terminal: Terminal) -> int:
    """Check a call against the schema and the rules. Exits 1 if it may not run."""
    tools = inputs.catalogue(options)
    tool = tools.tool(options.tool)
    arguments = inputs.call_arguments(options.arguments, "ARGUMENTS", tool, terminal)
    context = inputs.mapping(options.context, "--context")
    with _engine(options, tools, terminal) as engine:
        verdict = engine.check(options.user, tool.name, arguments, context=context)
    terminal.result(verdict.to_dict(), lambda: views.verdict(terminal, tool.name, verdict))
    return 0 if verdict.ok else 1


def _call_flags(parser: Parser, count: str, about: str) -> None:
    parser.add_argument("user", metavar="USER")
    parser.add_argument("tool", metavar="TOOL")
    parser.add_argument("arguments", nargs=count, default=(), metavar="ARGUMENTS", help=about)
    context_flag(parser)


def _save_flag(parser: Parser) -> None:
    parser.add_argument("--save", metavar="FILE", help="also write the decision here, for `penchant answer`")


def _engine(options: Namespace, tools: Catalogue, terminal: Terminal) -> AbstractContextManager[Engine]:
    if inputs.setting(options, "store") is not None:
        return inputs.engine(options, tools)
    terminal.note("warning: there is no --store, so no preferences or rules apply.")
    return Engine(tools, **inputs.engine_options(options))


def _target(options: Namespace) -> Path | None:
    read = (inputs.setting(options, name) for name in ("tools", "store", "prior", "edges"))
    return None if options.save is None else inputs.destination(options.save, *read)


def _report(terminal: Terminal, tool: Tool, decision: Decision, target: Path | None) -> None:
    if target is not None:
        target.write_text(decision.to_json() + "\n", encoding="utf-8")
    terminal.result(decision.to_dict(), lambda: views.decision(terminal, tool, decision))
