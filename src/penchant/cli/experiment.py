"""``experiment``: each experiment's flags are the parameters of its ``run``."""

import argparse
import inspect
from argparse import Namespace
from collections.abc import Callable, Collection, Mapping, Sequence
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, Union, get_args, get_origin

from penchant.cli import inputs, views
from penchant.cli.parsing import Parser, out_flag, reading_flags
from penchant.cli.terminal import Styled, Terminal
from penchant.errors import InvalidInput

if TYPE_CHECKING:
    from penchant.experiments import Report, Table

_PYTHON_ONLY = ("client", "on_progress", "predictors")
_SHARED = ("tools", "prior", "edges", "policy")
_REFUSED = ("no_transfer", "alias", "keep")  # Shared flags that no experiment takes.
_READING = ("columns", "day_first")


def flags(parser: Parser) -> None:
    parser.usage = "penchant experiment [NAME [OPTION...]]"
    parser.epilog = "`penchant experiment NAME --help` lists an experiment's own options."
    parser.hide("store", *_REFUSED)
    parser.add_argument("name", nargs="?", metavar="NAME", help="without it, the experiments are listed")
    parser.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)


def run(options: Namespace, terminal: Terminal) -> None:
    """Run an experiment and print its report."""
    from penchant.experiments import EXPERIMENTS, load

    if options.name is None:
        terminal.result(EXPERIMENTS, lambda: terminal.table(["Experiment", "Question"], EXPERIMENTS.items()))
        return
    name, experiment = options.name, load(options.name)
    shared = Namespace(**{key: vars(options)[key] for key in (*_SHARED, *_REFUSED, "store", "json")})
    chosen = parser_for(name, experiment).parse(options.rest, shared)
    terminal.as_json = chosen.json
    keywords = _keywords(name, experiment, chosen)
    with terminal.progress(f"Running {name}") as show:
        show("starting")
        report = experiment(**keywords, on_progress=lambda done, total: show(f"{done / max(total, 1):.0%}"))
    if keywords.get("out"):
        terminal.note(f"Saved the report as JSON and HTML in {keywords['out']}")
    terminal.result(report.to_dict(), lambda: show_report(terminal, report))


def parser_for(name: str, experiment: Callable[..., object]) -> Parser:
    from docstring_parser import parse

    described = parse(experiment.__doc__ or "")
    about = {"seed": "The same seed gives the same report."}
    about |= {entry.arg_name: entry.description or "" for entry in described.params}
    parser = Parser(f"penchant experiment {name}", described.short_description or "")
    parameters = inspect.signature(experiment).parameters
    parser.hide("store", *_REFUSED, *(key for key in _SHARED if key not in parameters))
    if "columns" in parameters:
        reading_flags(parser)
    for key, parameter in parameters.items():
        if key == "out":
            out_flag(parser, "Keep checkpoints and the report here, and resume.", metavar="FOLDER")
        elif key not in (*_PYTHON_ONLY, *_SHARED, *_READING):
            _add_flag(parser, parameter, about.get(key, ""))
    return parser


def _add_flag(parser: Parser, parameter: inspect.Parameter, about: str) -> None:
    needed = parameter.default is parameter.empty
    default = "" if needed or parameter.default is None else f" Default: {_typed(parameter.default)}."
    parser.add_argument(
        f"--{parameter.name.replace('_', '-')}",
        required=needed,
        help=(about + default).replace("%", "%%"),
        **_reading(parameter.annotation),
    )


def _reading(annotation: Any) -> dict[str, Any]:
    """How argparse should read a parameter. Whatever may be a path or a name is passed on as text."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    first = str if str in members else next(member for member in members if member is not NoneType)
    if first is bool:
        return {"action": argparse.BooleanOptionalAction}
    if first in (int, float):
        return {"type": first, "metavar": "N"}
    if get_origin(first) is Literal:
        return {"choices": get_args(first)}
    if get_origin(first) in (Sequence, list, tuple):
        return {"nargs": "+", **_reading(get_args(first)[0])}
    if get_origin(first) in (Mapping, dict):
        return {"type": _json_object, "metavar": "JSON"}
    return {}


def _json_object(text: str) -> dict[str, Any]:
    try:
        return inputs.document(text, "it")
    except InvalidInput as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None


def _typed(default: object) -> str:
    return " ".join(map(str, default)) if isinstance(default, tuple | list) else views.shown(default)


def _keywords(name: str, experiment: Callable[..., object], chosen: Namespace) -> dict[str, Any]:
    parameters = inspect.signature(experiment).parameters
    _refuse_unused(name, parameters, chosen)
    keywords = {key: vars(chosen)[key] for key in parameters if vars(chosen).get(key) is not None}
    # The environment supplies only what is required, so that it cannot quietly change a measurement.
    for key in parameters.keys() & _SHARED:
        if parameters[key].default is inspect.Parameter.empty:
            keywords[key] = inputs.required(chosen, key)
    if "columns" in parameters:
        keywords |= inputs.log_options(chosen)
    if "policy" in keywords:
        keywords["policy"] = inputs.policy(chosen)
    return keywords


def _refuse_unused(name: str, parameters: Collection[str], chosen: Namespace) -> None:
    """Refuse a shared flag that this experiment would ignore."""
    unused = [key for key in _SHARED if vars(chosen)[key] is not None and key not in parameters]
    unused += [key.replace("_", "-") for key in _REFUSED if vars(chosen)[key]]
    if unused:
        raise InvalidInput(f"The experiment {name} does not take --{unused[0]}.")


def show_report(terminal: Terminal, report: "Report") -> None:
    terminal.say(report.summary or report.name)
    settings = (f"{key}: {views.shown(value)}" for key, value in report.settings.items() if value is not None)
    terminal.say(", ".join(settings), style="dim")
    cut = False
    for table in report.tables:
        terminal.heading(table.title)
        cut |= _table(terminal, table)
        if table.note:
            terminal.say(table.note, style="dim")
    missed = ["Some intervals did not fit. A wider terminal, --json or --out shows them."] if cut else []
    for note in (*report.notes, *missed):
        terminal.say()
        terminal.say(note)


def _table(terminal: Terminal, table: "Table") -> bool:
    """Print a table, with intervals under their figures if they fit. Returns whether any were left out."""
    headers = [table.header, *table.columns]
    figures: list[list[object]] = []
    whole: list[list[object]] = []
    for label, row in table.rows.items():
        cells = [table.text(row.get(column)) for column in table.columns]
        figures.append([label, *(value for value, _ in cells)])
        whole.append(figures[-1])
        if any(interval for _, interval in cells):
            whole.append(["", *(Styled(interval, "dim") for _, interval in cells)])
    rows = whole if terminal.fits(headers, whole) else figures
    terminal.table(headers, rows, right=range(1, len(headers)))
    return len(rows) < len(whole)
