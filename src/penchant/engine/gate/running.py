"""From a ruling to a running tool: holding its share of the budgets, and checking what really runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from penchant.constraints import Bound, Fields, Violation
from penchant.engine.deciding.decider import Decider
from penchant.engine.gate.case import Case, without_displacing_nulls
from penchant.engine.gate.ruling import Action, Ruling, refusal
from penchant.engine.replay import spending
from penchant.engine.replay.journal import new_id
from penchant.engine.rules import reservations
from penchant.engine.rules.reservations import Reservation
from penchant.engine.rules.rulebook import Rulebook
from penchant.evidence import digest
from penchant.tools import Tool


class Receipt(NamedTuple):
    """What a tool's body is about to receive."""

    values: Fields  # As the rules read them.
    stored: Mapping[str, Any]  # As JSON, for budgets.


Receive = Callable[[Tool, Mapping[str, Any]], Receipt]  # From the tool and the admitted arguments.


def reservation_name(case: Case) -> str:
    """The same for a hook that fires again. Providers reuse ids, so an id alone would not do."""
    id = case.attempt.id
    if not id:
        return new_id()
    uses = sum((call.id, call.name) == (id, case.tool.name) for turn in case.turns for call in turn.calls)
    return digest(case.session, id, uses, case.tool.name, case.arguments)


def reserved(rulebook: Rulebook, ruling: Ruling) -> Ruling:
    """A ruling to run, once its call holds its share of every budget; or else a refusal."""
    case, decision = ruling._case, ruling.decision
    if not ruling.runs or case is None or decision is None:
        return ruling
    origin = spending.origin_of(case.tool.name, case.arguments)
    wanted = Reservation(decision.user, case.tool.name, case.reservation, ruling.arguments, origin)

    def check(rules: Sequence[Bound]) -> Sequence[Violation]:
        """Check the budgets alone, since only spending can have changed since the decision."""
        budgets = [rule for rule in rules if rule.setting.spent]
        context = decision._request.context
        return rulebook.checker.violations(case.tool, budgets, ruling.arguments, context) if budgets else ()

    return _holding(ruling, *reservations.reserve(rulebook, wanted, check))


def rechecked(decider: Decider, ruling: Ruling, arguments: Mapping[str, Any]) -> Ruling:
    """The ruling for other arguments, whose share takes the place of the first."""
    decision = ruling.decision
    if decision is None:
        return ruling
    tool, held = decider.tools.tool(decision.tool), ruling._reservation
    arguments, context = without_displacing_nulls(tool, arguments), decision._request.context
    verdict = decider.check(decision.user, tool.name, arguments, context, held and held.name)
    if not verdict:
        return replace(ruling, action=Action.BLOCK, message=refusal(verdict.violations, verdict.repair))
    case = ruling._case and replace(ruling._case, reservation=held.name if held else ruling._case.reservation)
    return reserved(decider.rulebook, replace(ruling, arguments=arguments, _case=case))


def started(rulebook: Rulebook, ruling: Ruling, receive: Receive) -> Ruling:
    """The last check, of what the tool's body is about to receive. ``receive`` is needed only with rules.

    The share moves to a name of its own, so a retry of the same call is counted again.
    """
    held, decision = ruling._reservation, ruling.decision
    if held is None or decision is None:
        return ruling
    wanted, tool = held._replace(name=new_id()), rulebook.tools[held.tool]
    if not rulebook.in_force(held.user, held.tool):
        return replace(ruling, _reservation=wanted)
    receipt = receive(tool, ruling.arguments)

    def check(rules: Sequence[Bound]) -> Sequence[Violation]:
        return rulebook.checker.received(tool, rules, receipt.values, decision._request.context)

    wanted = wanted._replace(arguments=receipt.stored)
    return _holding(ruling, *reservations.reserve(rulebook, wanted, check, replacing=held.name))


def _holding(ruling: Ruling, held: Reservation, violations: Sequence[Violation]) -> Ruling:
    if violations:
        return replace(ruling, action=Action.BLOCK, message=refusal(violations))
    return replace(ruling, _reservation=held)
