"""``report``: what the engine has done, from its store."""

from argparse import Namespace

from penchant.cli import inputs
from penchant.cli.experiment import show_report
from penchant.cli.parsing import Parser, out_flag
from penchant.cli.terminal import Terminal


def flags(parser: Parser) -> None:
    parser.add_argument("users", nargs="*", metavar="USER", help="only these users (default: all)")
    parser.add_argument("--by", choices=("day", "week", "month"), default="week", help="the period of a row")
    out_flag(parser, "also save it here, as JSON and HTML", metavar="FOLDER")


def run(options: Namespace, terminal: Terminal) -> None:
    """Show fills, corrections, questions, blocks and calibration over time."""
    from penchant.experiments.activity import report

    with inputs.engine(options, inputs.catalogue(options)) as engine, terminal.progress("Reading") as show:

        def follow(done: int, total: int) -> None:
            if done >= 50:
                show(f"{done:,} of {total:,} users")

        found = report(engine, by=options.by, users=options.users, on_progress=follow).save(options.out)
    if options.out:
        terminal.note(f"Saved the report as JSON and HTML in {options.out}")
    terminal.result(found.to_dict(), lambda: show_report(terminal, found))
