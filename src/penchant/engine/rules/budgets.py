"""Budget rules against one user's spending: what has been used, and what to keep of a call."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from penchant.constraints import Bound, Exact, Window, paths_read, spent_by, windows
from penchant.engine.replay.history import History
from penchant.engine.rules.binding import covers
from penchant.evidence import Rule
from penchant.tools import Catalogue, Tool, as_number


def spans(rules: Iterable[Rule]) -> list[float]:
    """The length in seconds of each window of some rules. There is none unless one is a budget."""
    return [window.seconds for rule in rules for window in windows(rule.expression)]


def with_spent(rule: Bound, known: History, now: datetime, reservation: str | None) -> Bound:
    """The rule with what the user's other calls have used of each of its windows."""
    spent = []
    for window in windows(rule.expression):
        since = now - timedelta(seconds=window.seconds)
        amounts = [a for name, at, a in _amounts(rule, window, known) if at > since and name != reservation]
        spent.append((window.text, None if None in amounts else sum(filter(None, amounts))))
    return replace(rule, setting=rule.setting._replace(spent=tuple(spent))) if spent else rule


def paths_counted(tool: Tool, rules: Iterable[Rule]) -> set[str]:
    """The arguments that the rules' windows read of past calls."""
    return {
        path for rule in rules for window in windows(rule.expression) for path in paths_read(window, tool)
    }


def countable(tool: Tool, arguments: Mapping[str, Any], rules: Iterable[Rule]) -> dict[str, Any]:
    """What a budget could add up of a call: numbers, flags and labels, and any text that one reads now."""
    read, kept = paths_counted(tool, rules), {}
    for path, value in tool.flatten(arguments).items():
        if path in tool.arguments:
            is_wanted = path in read or tool.arguments[path].domain.is_closed
            kept[path] = value if is_wanted else _without_text(value)
    return tool.nest({path: value for path, value in kept.items() if value is not None})


def _amounts(rule: Bound, window: Window, known: History) -> Sequence[tuple[str, datetime, Exact | None]]:
    """Each entry that a window may count, with its time and amount. It is worked out once per history."""
    key, catalogue = ("amounts", window.text, rule.covers, rule.tool), known.model.catalogue
    found = known.memo.get(key)
    if found is None:
        entries = known.spending.entries.items()
        found = known.memo[key] = [
            (name, entry.at, _amount(catalogue, rule, window, entry.tool, entry.arguments))
            for name, entry in entries
            if covers(catalogue, rule.covers, entry.tool)
        ]
    return found


def _amount(
    catalogue: Catalogue, rule: Bound, window: Window, name: str, arguments: Mapping[str, Any]
) -> Exact | None:
    """What one past call spent of a window. If its tool has since gone, it is read as the rule's own."""
    tool = catalogue.present(name) or catalogue[rule.tool or ""]
    return spent_by(window, tool, tool.nest(tool.flatten_stored(arguments)) if tool.former else arguments)


def _without_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _without_text(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_text(item) for item in value]
    return None if isinstance(value, str) and as_number(value) is None else value
