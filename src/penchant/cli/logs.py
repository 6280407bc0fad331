"""``import``, ``export`` and ``forget``: moving records into and out of a store."""

import json
import os
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from penchant.cli import inputs, views
from penchant.cli.parsing import Parser, log_flags, owner_flags
from penchant.cli.terminal import Terminal
from penchant.engine import Engine
from penchant.errors import InvalidInput, brief
from penchant.tools import Catalogue

if TYPE_CHECKING:
    from penchant.logs import ImportReport

LONG = 1000  # Records, or users, from which progress is worth showing.


def import_flags(parser: Parser) -> None:
    log_flags(parser)
    parser.add_argument(
        "--replace", action="store_true", help="retract rows that were read with other columns"
    )
    parser.add_argument(
        "--snapshots", action="store_true", help="replay every user now, so that no first read is slow"
    )
    parser.add_argument(
        "--user", metavar="USER", help="whose conversations they are, if the log does not say"
    )
    parser.add_argument("--llm", metavar="MODEL", help="to read conversations with (default: $PENCHANT_LLM)")


def import_log(options: Namespace, terminal: Terminal) -> None:
    """Store calls, conversations, spans or an export: all of it or nothing."""
    needs_tools = options.snapshots or inputs.setting(options, "keep") not in (None, "all")
    tools = inputs.catalogue(options) if needs_tools or inputs.setting(options, "tools") else None
    model = inputs.engine_options(options) if tools is not None else {}
    log, reading = inputs.source(options.log), inputs.log_options(options)
    if not os.path.exists(os.path.expanduser(log)):  # Before a store is created for it.
        raise InvalidInput(f"There is no such file as {brief(log, 300)}.")
    with (
        inputs.store(options, create=True) as store,
        Engine(Catalogue(()) if tools is None else tools, store=store, llm=options.llm, **model) as engine,
        terminal.progress("Importing") as show,
    ):
        report = engine.import_log(
            log,
            **reading,
            replace=options.replace,
            user=options.user,
            snapshots=options.snapshots,
            on_progress=lambda n: n < LONG or show(f"{n:,} records"),
        )
    if tools is None:
        terminal.note("warning: there is no --tools, so nothing was compared with a schema.")
        report = replace(report, unknown_tools={})
    terminal.result(report.to_dict(), lambda: _imported(terminal, report))


def _imported(terminal: Terminal, report: "ImportReport") -> None:
    read = f"Read {views.counted(report.read, 'record')} of {views.counted(report.users, 'user')}"
    terminal.say(f"{read}: {report.added:,} new, {report.read - report.added:,} already stored.")
    if report.conversations:
        terminal.say(f"They came from {report.conversations:,} conversations or memories.")
    if report.unread:
        terminal.say(
            f"Of {report.unread:,}, only the calls were read. Import again with --llm to read the words."
        )
    if report.replaced:
        terminal.say(f"Retracted {views.counted(report.replaced, 'earlier reading')} of these rows.")
    if report.undated:
        terminal.say(
            f"{views.counted(report.undated, 'row')} had no time. New ones were dated now, with the last as "
            "the newest. If a column holds the time, import again with --column at=NAME --replace."
        )
    views.future(terminal, report.future)
    for conflict in report.conflicts:
        terminal.say(f"Rules conflict. {conflict} `penchant retract` undoes one.")
    views.skipped(terminal, {**report.unknown_tools, **report.unknown_arguments, **report.unknown_values})


def export_flags(parser: Parser) -> None:
    owner_flags(parser)
    parser.add_argument("--all", action="store_true", help="every user, and the rules for everybody")


def export(options: Namespace, terminal: Terminal) -> None:
    """Print a user's items and rules as JSON, which `import` reads back."""
    if options.all == (options.user is not None or options.everybody):
        raise InvalidInput("Give a USER, --everybody or both, or else --all.")
    with (
        inputs.store(options) as store,
        Engine([], store=store) as engine,
        terminal.progress("Exporting") as show,
    ):
        named = [] if options.user is None else [options.user]
        users = list(store.users()) if options.all else named
        owners = [None, *users] if options.all or options.everybody else users

        def records() -> Iterable[dict[str, Any]]:
            for done, owner in enumerate(owners):
                if done >= LONG:
                    show(f"{done:,} of {len(users):,} users")
                yield from engine.export(owner)

        if not _print_array(records()):
            terminal.note("warning: there was nothing to export.")


def _print_array(records: Iterable[dict[str, Any]]) -> int:
    """Streamed, one record a line. Unlike JSON Lines, an array that was cut short does not parse."""
    count = 0
    for count, record in enumerate(records, 1):
        print("[" if count == 1 else ",", json.dumps(record), sep="\n", end="")
    print("\n]" if count else "[]")
    return count


def forget_flags(parser: Parser) -> None:
    parser.add_argument("user", metavar="USER")
    parser.add_argument("--tool", metavar="TOOL", help="only the evidence from this tool")
    parser.add_argument("--argument", metavar="PATH", help="only this argument of that tool")


def forget(options: Namespace, terminal: Terminal) -> None:
    """Erase a user for good, or what one tool or argument says of them."""
    part = {name: vars(options)[name] for name in ("tool", "argument") if vars(options)[name] is not None}
    # The tools tell a misspelt name from one that was never used, and which budgets still count the calls.
    tools, model = (
        (inputs.catalogue(options), inputs.engine_options(options)) if part else (Catalogue(()), {})
    )
    with inputs.store(options) as store, Engine(tools, store=store, **model) as engine:
        erased = engine.forget(options.user, **part)
    whose = brief(options.user) + (f" in {'.'.join(part.values())}" if part else "")
    verb = "Erased or changed" if part else "Erased"
    done = f"{verb} {views.counted(erased, 'record')} of" if erased else "Nothing was stored about"
    terminal.result({"user": options.user, "erased": erased}, lambda: terminal.say(f"{done} {whose}."))
