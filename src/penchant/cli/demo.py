"""``demo``: telling the story."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from penchant.cli import story, views
from penchant.cli.parsing import Parser
from penchant.cli.story import Line
from penchant.cli.terminal import Styled, Terminal
from penchant.engine import Belief, Engine, Profile
from penchant.errors import InvalidInput

WIDTH = 100

_VOICES = {"Ana": "cyan", "Agent": "blue", "Penchant": "yellow", "Runs": "green", "Blocked": "red"}


def flags(parser: Parser) -> None:
    parser.add_argument("--save", metavar="FOLDER", help="also write its tools.json and calls.jsonl here")


def run(options: Namespace, terminal: Terminal) -> None:
    """Tell one user's story through the engine. Needs no key and no network."""
    if options.save is not None:
        _save(Path(options.save).expanduser())
    with Engine(story.TOOLS) as engine:
        scenes = [(scene.__doc__ or scene.__name__, list(scene(engine))) for scene in story.SCENES]
        tools, profile = list(engine.tools), engine.profile(story.USER)
    data = {
        "tools": tools,
        "scenes": [{"title": title, "lines": list(map(_to_dict, lines))} for title, lines in scenes],
        "profile": profile.to_dict(),
    }
    terminal.result(data, lambda: _tell(terminal, tools, scenes, profile))


def _tell(
    terminal: Terminal, tools: list[str], scenes: list[tuple[str, list[Line]]], profile: Profile
) -> None:
    terminal.limit_width(WIDTH)
    terminal.say(f"Ana's agent has {len(tools)} tools: {', '.join(tools)}.")
    terminal.say("Penchant has only their schemas. Ana and the agent are scripted; the rest is computed now.")
    for number, (title, lines) in enumerate(scenes, 1):
        terminal.heading(f"{number}. {title}")
        terminal.table(["", ""], map(_row, lines), right=[0])
    terminal.heading("What Penchant knows about Ana now")
    views.profile(terminal, profile)
    terminal.say()
    terminal.say("To try the commands on her calls: penchant demo --save . && penchant --help", style="dim")


def _row(line: Line) -> list[object]:
    who, what = Styled(f"{line.who:>8}", f"bold {_VOICES.get(line.who, '')}"), line.what
    if not isinstance(what, Belief):
        return [who, Styled(what, "" if line.who else "dim")]
    chance = views.bar(max(what.probabilities.values()))
    return [who, [*chance, f" {what.argument}={what.best}, ", views.state(what)]]


def _to_dict(line: Line) -> dict[str, Any]:
    if isinstance(line.what, Belief):
        return {"belief": line.what.to_dict()}
    behind = {} if line.result is None else {type(line.result).__name__.lower(): line.result.to_dict()}
    return {"who": line.who or None, "text": line.what, **behind}


def _save(folder: Path) -> None:
    files = {
        folder / "tools.json": story.TOOLS.read_bytes(),
        folder / "calls.jsonl": "".join(json.dumps(call) + "\n" for call in story.past_calls()).encode(),
    }
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise InvalidInput(f"{path} exists. Name another folder, or remove it.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
