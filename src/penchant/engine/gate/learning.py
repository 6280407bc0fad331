"""What a call that has succeeded teaches: the user's choices, the habits followed, and what they stated."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Basis, Decision
from penchant.engine.dialogue.lessons import Provenance, choice_weight, heard_in_call, turn_keys
from penchant.engine.gate.case import Case
from penchant.engine.rules import reservations
from penchant.evidence import GATED, Record, Source
from penchant.tools import places_of


def lessons(decider: Decider, case: Case, decision: Decision, arguments: Mapping[str, Any]) -> list[Record]:
    """The records of a call that ran with ``arguments``. A guess teaches nothing."""
    decided, ran = case.tool.flatten(decision.arguments), case.tool.flatten(arguments)
    weights = _weights(case, decision)
    chosen = {path: value for path, value in decided.items() if ran.get(path) == value and weights.get(path)}
    records: list[Record] = []
    places = places_of(case.tool, {path: value for path, value in decided.items() if ran.get(path) == value})
    taught = [place for place in places if weights.get(place)]
    arrays = {places[place][0].array for place in taught}  # Whole, since a line's other fields bear on it.
    if chosen or arrays or decision._request.skipped:  # "I don't mind" is kept, so as not to ask for ever.
        call = decider.final_call(decision, case.tool.nest(chosen | {path: decided[path] for path in arrays}))
        guessed = dict.fromkeys([*arrays, *(call.sources.keys() & places.keys() - set(taught))], Source.AGENT)
        asked = dict.fromkeys(case.line_weights.keys() & taught, Source.USER)
        records.append(
            replace(
                call,
                id=GATED + call.id,
                sources={**call.sources, **guessed, **asked},
                reliability={path: weights[path] for path in (*chosen, *taught) if weights[path] < 1},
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


def shadow_lessons(decider: Decider, case: Case, decision: Decision) -> list[Record]:
    """The records of a call that ran as the agent wrote it, whatever the ruling was."""
    asked = {path: value for path, value in case.proposed.items() if path in case.found.backed}
    as_run = replace(decision, arguments=case.tool.nest(asked), sources=dict.fromkeys(asked, Basis.USER))
    case = replace(case, found=replace(case.found, named={}))
    held = reservations.on_record(
        decider.rulebook, case.user, case.tool, case.reservation, case.arguments, case.arguments
    )
    return [*lessons(decider, case, as_run, case.arguments), reservations.settlement(decider.rulebook, held)]


def _weights(case: Case, decision: Decision) -> dict[str, float]:
    """The weight of each value that the user asked for, or that a habit supplied."""
    backed = {path: choice_weight(mention) for path, mention in case.found.backed.items()}
    named = {path: min(map(choice_weight, mentions)) for path, mentions in case.found.named.items()}
    habits = {path: 1.0 for path, basis in decision.sources.items() if basis is Basis.PREFERENCE}
    return {**backed, **named, **case.line_weights, **habits}
