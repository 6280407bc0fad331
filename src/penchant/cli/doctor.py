"""``doctor``: will this set-up work?"""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from penchant.cli import checkups, inputs, views
from penchant.cli.parsing import Parser
from penchant.cli.terminal import Styled, Terminal
from penchant.engine import Engine, missing_file
from penchant.errors import PenchantError, StoreError
from penchant.llm_adapters import open_llm
from penchant.tools import Catalogue

MAX_SHOWN = 60  # Arguments.

_COLOURS = {"ok": "green", "skipped": "dim", "warning": "yellow", "failed": "bold red"}


def flags(parser: Parser) -> None:
    parser.add_argument("--llm", metavar="MODEL", help="the litellm model to try (default: $PENCHANT_LLM)")


def run(options: Namespace, terminal: Terminal) -> int:
    """Check the tools, the store, its rules and the model. Exits 1 if one of them fails."""
    found: dict[str, dict[str, Any]] = {}
    tools: Catalogue | None = None
    for name in ("tools", "store", "model"):
        try:
            if name == "tools":
                tools, found[name] = _tools(options)
            elif name == "store":
                found |= _store(options, tools)
            else:
                found[name] = _model(options, terminal)
        except PenchantError as error:
            found[name] = checkups.finding("failed", str(error))
    terminal.result(found, lambda: _show(terminal, found))
    return int(any(finding["status"] == "failed" for finding in found.values()))


def _tools(options: Namespace) -> tuple[Catalogue, dict[str, Any]]:
    with Engine(inputs.catalogue(options), **inputs.engine_options(options)) as engine:
        return engine.tools, checkups.of_tools(engine)


def _store(options: Namespace, tools: Catalogue | None) -> dict[str, dict[str, Any]]:
    target = inputs.setting(options, "store")
    if target is None:
        return {"store": checkups.finding("warning", "There is no --store, so nothing will be remembered.")}
    path = missing_file(target)
    if path:
        folder = Path(path).expanduser().resolve().parent
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise StoreError(f"There is no store at {path}, and none can be made in {folder}.")
        return {
            "store": checkups.finding("warning", f"There is no store at {path} yet. An engine will make one.")
        }
    with inputs.store(options) as store:
        users = list(store.users())
        found = {"store": checkups.finding("ok", f"It opens, and holds {views.counted(len(users), 'user')}.")}
        if tools is not None:
            with Engine(tools, store=store, **inputs.engine_options(options)) as engine:
                found["rules"] = checkups.of_rules(engine, users)
    return found


def _model(options: Namespace, terminal: Terminal) -> dict[str, Any]:
    llm = open_llm(options.llm)
    if llm is None:
        return checkups.finding("skipped", "None is set. Only reading dialogue and filling from it need one.")
    with terminal.progress("Trying the model") as show:
        return checkups.of_model(llm, show)


def _show(terminal: Terminal, found: dict[str, dict[str, Any]]) -> None:
    for name, finding in found.items():
        status = finding["status"]
        terminal.say(Styled(f"{status:<8}", _COLOURS[status]), f"{name.capitalize()}: {finding['summary']}")
    for name, finding in found.items():
        rows = finding["rows"]
        if rows:
            terminal.heading(name.capitalize())
            cells = (
                [views.shown("" if cell is None else cell) for cell in row.values()]
                for row in rows[:MAX_SHOWN]
            )
            terminal.table([header.capitalize() for header in rows[0]], cells)
        if len(rows) > MAX_SHOWN:
            terminal.say(f"And {len(rows) - MAX_SHOWN:,} more, which --json lists.")
