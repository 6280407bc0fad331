"""From a ruling to a running tool: holding its share of the budgets, and checking what really runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from penchant.constraints import Violation
from penchant.constraints.conditions import Bound
from penchant.engine import reservations, spending
from penchant.engine.engine import Engine
from penchant.engine.reservations import Reservation
from penchant.evidence import digest
from penchant.integrations.case import Case, without_displacing_nulls
from penchant.integrations.ruling import Action, Ruling, refusal

if TYPE_CHECKING:
    from penchant.integrations.received import Invocation


def reservation_name(case: Case, session: str) -> str:
    """The same for a hook that fires again. Providers reuse ids, so an id alone would not do."""
    if not (id := case.attempt.id):
        return reservations.new_name()
    uses = sum((call.id, call.name) == (id, case.tool.name) for turn in case.turns for call in turn.calls)
    return digest(session, id, uses, case.tool.name, case.arguments)


def reserved(engine: Engine, ruling: Ruling) -> Ruling:
    """A ruling to run, once its call holds its share of every budget; or else a refusal."""
    if not ruling.runs or (case := ruling._case) is None or (decision := ruling.decision) is None:
        return ruling
    origin = spending.origin_of(case.tool.name, case.arguments)
    wanted = Reservation(decision.user, case.tool.name, case.reservation, ruling.arguments, origin)

    def check(rules: Sequence[Bound]) -> Sequence[Violation]:
        """Only spending can have changed since the decision."""
        budgets = [rule for rule in rules if rule.setting.spent]
        context = decision._request.context
        return engine._checker.violations(case.tool, budgets, ruling.arguments, context) if budgets else ()

    return _holding(ruling, *reservations.reserve(engine, wanted, check))


def rechecked(engine: Engine, ruling: Ruling, arguments: Mapping[str, Any]) -> Ruling:
    """The ruling for other arguments, whose share takes the place of the first."""
    if (decision := ruling.decision) is None:
        return ruling
    tool, held = engine.tools.tool(decision.tool), ruling._reservation
    arguments, context = without_displacing_nulls(tool, arguments), decision._request.context
    verdict = engine._check(decision.user, tool.name, arguments, context, held and held.name)
    if not verdict:
        return replace(ruling, action=Action.BLOCK, message=refusal(verdict.violations, verdict.repair))
    case = ruling._case and replace(ruling._case, reservation=held.name if held else ruling._case.reservation)
    return reserved(engine, replace(ruling, arguments=arguments, _case=case))


def started(engine: Engine, ruling: Ruling, invocation: Callable[[], "Invocation"]) -> Ruling:
    """The last check, of what the tool's body is about to receive. ``invocation`` is needed only with rules.

    The share moves to a name of its own, so a retry of the same call is counted again.
    """
    if (held := ruling._reservation) is None or (decision := ruling.decision) is None:
        return ruling
    wanted, tool = held._replace(name=reservations.new_name()), engine.tools[held.tool]
    if not engine._in_force(held.user, held.tool):
        return replace(ruling, _reservation=wanted)
    from penchant.integrations.projection import as_json
    from penchant.integrations.received import received

    values = received(tool, ruling.arguments, invocation())

    def check(rules: Sequence[Bound]) -> Sequence[Violation]:
        return engine._checker.received(tool, rules, values, decision._request.context)

    wanted = wanted._replace(arguments=as_json(values, unreadable=[]))
    return _holding(ruling, *reservations.reserve(engine, wanted, check, replacing=held.name))


def _holding(ruling: Ruling, held: Reservation, violations: Sequence[Violation]) -> Ruling:
    if violations:
        return replace(ruling, action=Action.BLOCK, message=refusal(violations))
    return replace(ruling, _reservation=held)
