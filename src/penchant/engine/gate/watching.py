"""Passing each ruling on to the host's function, OpenTelemetry, and the log for ``penchant report``."""

import json
import logging
from collections.abc import Callable
from inspect import iscoroutinefunction

from penchant.engine import telemetry
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Basis
from penchant.engine.gate.ruling import Action, Ruling
from penchant.engine.replay.journal import Journal, new_id
from penchant.engine.replay.rulings import ruling_note
from penchant.errors import InvalidInput, PenchantError, brief
from penchant.evidence import digest

Watcher = Callable[[Ruling], object]
Shadow = bool | Watcher | list[Ruling] | logging.Logger

log = logging.getLogger("penchant")


def watcher_of(option: Shadow | None, name: str) -> Watcher | None:
    """The function that takes rulings for a function, a list or a logger."""
    if option is False or option is None:
        return None
    if isinstance(option, bool | logging.Logger):
        default = logging.getLogger("penchant.shadow" if name == "shadow" else "penchant.rulings")
        logger = default if isinstance(option, bool) else option
        return lambda ruling: logger.info("%s", json.dumps(ruling.to_dict(), default=str))
    if isinstance(option, list):
        return option.append
    if not callable(option) or iscoroutinefunction(option):
        raise InvalidInput(f"{name} must be True, a sync function, a list or a logger, not {brief(option)}.")
    return option


def announce(decider: Decider, ruling: Ruling, watchers: list[Watcher], *, shadow: bool) -> None:
    """Tell the watchers and OpenTelemetry. A watcher that fails does not stop the call."""
    is_known = ruling.attempt.tool in decider.tools  # A model may invent any name.
    about = {
        telemetry.TOOL: ruling.attempt.tool if is_known else "unknown",
        "penchant.action": ruling.action.value,
        "penchant.mode": "shadow" if shadow else "live",
    }
    details = {
        "penchant.filled": filled(ruling),
        "penchant.question": ruling.question and ruling.question.argument,
    }
    user = ruling.decision.user if ruling.decision else None
    telemetry.describe(about | details, user=user, arguments=ruling.arguments)
    telemetry.count("rulings", about)
    for watcher in watchers:
        try:
            watcher(ruling)
        except Exception:
            log.exception("A ruling on a call of %s could not be passed on.", ruling.attempt.tool)


def filled(ruling: Ruling) -> list[str]:
    """The arguments that a habit supplies in a call that runs."""
    sources = ruling.decision.sources if ruling.decision and ruling.runs else {}
    return [path for path, basis in sources.items() if basis is Basis.PREFERENCE]


def note(journal: Journal, ruling: Ruling, *, shadow: bool) -> None:
    """Log what no call's record will show. A hook that fires again for one call adds nothing."""
    case, would_fill = ruling._case, filled(ruling) if shadow else []
    if case is None or not (would_fill or ruling.action in (Action.ASK, Action.BLOCK)):
        return
    occasion = (case.session, case.attempt.id, len(case.said or ())) if case.attempt.id else new_id()
    id = digest(occasion, case.tool.name, ruling.action, ruling.question and ruling.question.argument)
    try:
        journal.append(
            [ruling_note(id, case.user, journal.now(), case.tool.name, ruling.action.value, would_fill)]
        )
    except PenchantError as error:
        log.error("A ruling on a call of %s could not be noted: %s", case.tool.name, error)
