"""Choosing a command, running it, and turning whatever happens into an exit status."""

import argparse
import os
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from penchant.cli import calls, demo, doctor, experiment, learning, logs, proxy, report, rules, serve, show
from penchant.cli.parsing import Command, Parser
from penchant.cli.terminal import Terminal
from penchant.errors import PenchantError, unknown

COMMANDS = {
    command.name: command
    for command in (
        Command("demo", demo.run, demo.flags),
        Command("doctor", doctor.run, doctor.flags),
        Command("import", logs.import_log, logs.import_flags),
        Command("show", show.run, show.flags),
        Command("report", report.run, report.flags),
        Command("decide", calls.decide, calls.decide_flags),
        Command("answer", calls.answer, calls.answer_flags),
        Command("check", calls.check, calls.check_flags),
        Command("require", rules.require, rules.require_flags),
        Command("deny", rules.deny, rules.deny_flags),
        Command("accept", rules.accept, rules.item_flags),
        Command("retract", rules.retract, rules.item_flags),
        Command("export", logs.export, logs.export_flags),
        Command("forget", logs.forget, logs.forget_flags),
        Command("fit", learning.fit, learning.fit_flags),
        Command("graph", learning.graph, learning.graph_flags),
        Command("experiment", experiment.run, experiment.flags, passes_on=True),
        Command("mcp", proxy.run, proxy.flags, passes_on=True),
        Command("serve", serve.run, serve.flags),
    )
}

FAILED, INTERRUPTED, PIPE_CLOSED = 2, 130, 141  # The last two are what a shell reports for their signals.


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    terminal = Terminal()
    try:
        with _reporting(terminal):
            status = _run(sys.argv[1:] if argv is None else argv, terminal)
        sys.stdout.flush()
    except KeyboardInterrupt:
        terminal.note("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        _silence()
        return PIPE_CLOSED
    except (PenchantError, OSError) as error:
        terminal.note(f"error ({type(error).__name__}): {error}")
        try:
            sys.stdout.flush()
        except OSError:
            _silence()
        return FAILED
    except Exception:
        traceback.print_exc()  # A bug. Python's own status, 1, would read as a verdict of `check`.
        return FAILED
    return status


@contextmanager
def _reporting(terminal: Terminal) -> Iterator[None]:
    """Print warnings without their source lines, and let Ctrl-C work where Python would swallow it."""
    usual = sys.unraisablehook

    def swallowed(event: "sys.UnraisableHookArgs") -> None:
        if event.exc_type is KeyboardInterrupt:  # JAX has a callback in the garbage collector.
            terminal.note("Interrupted.")
            os._exit(INTERRUPTED)
        usual(event)

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *where: terminal.note(f"warning: {message}")
        sys.unraisablehook = swallowed
        try:
            yield
        finally:
            sys.unraisablehook = usual


def _run(argv: Sequence[str], terminal: Terminal) -> int:
    parser = top_parser()
    if not argv:
        parser.print_help()
        return 0
    options = parser.parse(argv)
    name, *rest = options.words
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    command = COMMANDS[name]
    command.parser().parse(rest, options, in_order=command.passes_on)
    terminal.as_json = options.json
    return command.run(options, terminal) or 0


def top_parser() -> Parser:
    listed = "\n".join(f"  {name:<12}{command.summary}" for name, command in COMMANDS.items())
    parser = Parser(
        "penchant",
        f"A calibrated model of each user's preferences, for agents that call tools.\n\ncommands:\n{listed}",
        usage="penchant COMMAND [OPTION...]",
        epilog="Start with `penchant demo`. `penchant COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    parser.add_argument("words", nargs=argparse.PARSER, metavar="COMMAND", help=argparse.SUPPRESS)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *ignored: object, **also: object) -> None:
        from importlib.metadata import version  # Too slow to import for every command.

        print(f"penchant {version('penchant')}")
        parser.exit()


def _silence() -> None:
    """Python flushes standard output once more as it exits, and would complain."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
