"""What a call that has succeeded teaches: the user's choices, the habits followed, and what they stated."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Basis, Decision
from penchant.engine.dialogue.lessons import Provenance, choice_weight, heard_in_call, turn_keys
from penchant.engine.gate.case import Case
from penchant.evidence import GATED, Record


def lessons(decider: Decider, case: Case, decision: Decision, arguments: Mapping[str, Any]) -> list[Record]:
    """The records of a call that ran with ``arguments``. A guess is in none of them."""
    decided, ran = case.tool.flatten(decision.arguments), case.tool.flatten(arguments)
    weights = _weights(case, decision)
    chosen = {path: value for path, value in decided.items() if ran.get(path) == value and weights.get(path)}
    records: list[Record] = []
    if chosen:
        call = decider.final_call(decision, case.tool.nest(chosen))
        records.append(
            replace(
                call,
                id=GATED + call.id,
                reliability={path: weights[path] for path in chosen if weights[path] < 1},
            )
        )
    if case.lasting:
        origin = Provenance(
            case.user, case.session, decider.journal.now(), turn_keys(case.turns, case.session)
        )
        records += [
            record for mention in case.lasting for record in heard_in_call(decider.model, origin, mention)
        ]
    return records


def _weights(case: Case, decision: Decision) -> dict[str, float]:
    """The weight of each value that the user asked for, or that a habit supplied."""
    backed = {path: choice_weight(mention) for path, mention in case.found.backed.items()}
    named = {path: min(map(choice_weight, mentions)) for path, mentions in case.found.named.items()}
    habits = {path: 1.0 for path, basis in decision.sources.items() if basis is Basis.PREFERENCE}
    return backed | named | habits
