"""A ruling as JSON that any worker can take further. What comes back is read, planned and checked again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penchant.engine.gate.case import Attempt
from penchant.engine.gate.gate import Gate
from penchant.engine.gate.ruling import Action, Ruling
from penchant.engine.returned import decided_again
from penchant.engine.rules import budgets, reservations


def ticket(ruling: Ruling) -> dict[str, Any]:
    """What must travel with a ruling, besides its attempt and the gate's options."""
    case, decision = ruling._case, ruling.decision
    if case is None or decision is None:
        return {"decision": None, "session": None, "asked": [], "reservation": None}
    name = ruling._reservation.name if ruling._reservation else case.reservation
    return {
        "decision": replace(decision, beliefs={}).to_dict(),  # They hold past calls, and are not read back.
        "session": case.session,
        "asked": list(case.asked),
        "reservation": name,
    }


def redeemed(
    gate: Gate, attempt: Attempt, action: str, arguments: Mapping[str, Any], data: Mapping[str, Any]
) -> Ruling:
    """The ruling that a ``ticket`` was made from.

    Its share of the budgets is what the log holds.
    """
    decider = gate._decider
    if data["decision"] is None or data["reservation"] is None:
        return Ruling(Action(action), attempt, arguments)
    case, unread = gate._reviewer.opened(
        decider, replace(attempt, session=data["session"]), data["reservation"]
    )
    own = {"user": case.user, "tool": case.tool.name, "context": unread.request.context, "at": None}
    returned = {**data["decision"], "request": {**data["decision"]["request"], **own}}
    decision = decided_again(decider, returned, unread.request.reservation)
    case = replace(case, asked=tuple(data["asked"]))
    if action != Action.RUN:
        return Ruling(Action(action), attempt, case.arguments, "", decision, case)
    held = reservations.on_record(
        decider.rulebook, case.user, case.tool, case.reservation, arguments, case.arguments
    )
    return Ruling(Action.RUN, attempt, arguments, "", decision, case, held)


def is_as_admitted(gate: Gate, ruling: Ruling) -> bool:
    """Does a redeemed ruling's call keep the rules, with just what it reserved of any budget?"""
    case, decision, held, decider = ruling._case, ruling.decision, ruling._reservation, gate._decider
    if case is None or decision is None or held is None:
        return True
    rules = decider.rulebook.in_force(case.user, case.tool.name)
    verdict = decider.check(case.user, case.tool.name, ruling.arguments, decision._request.context, held.name)
    return bool(verdict) and budgets.countable(case.tool, ruling.arguments, rules) == held.arguments
