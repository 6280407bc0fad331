"""Responses to a bare request after each session, and what is wrong with them.

Every agent sees the same history: users keep to their schedules whatever they are asked.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from penchant.engine import Decision, Engine, Policy, State, Strategy
from penchant.experiments.strategies.rewards import QUESTIONS
from penchant.experiments.strategies.users import Behaviour, User, UserStep
from penchant.experiments.strategies.world import OCCASION, TOOLS, TOPICS

_SOURCES = {Behaviour.CHOOSES: "user", Behaviour.CORRECTS: "corrected", Behaviour.LEAVES: "agent"}


class Moment(NamedTuple):
    """A request for ``tool``, at the start of the session after ``session``."""

    user: User
    tool: str
    session: int

    @property
    def past(self) -> list[UserStep]:
        return self.user.schedules[self.tool][: self.session + 1]

    @property
    def truth(self) -> UserStep:
        return self.past[-1]


class Response(NamedTuple):
    strategy: str
    value: str | None = None  # What it fills in without asking.
    state: str | None = None
    presumes: bool = False  # Does it also fill what belongs to the occasion?
    directive: str = ""


def moments(user: User) -> list[Moment]:
    return [Moment(user, tool, session) for session in range(len(user.times) - 1) for tool in user.schedules]


def decisions(user: User, policy: Policy) -> Iterator[Decision]:
    """The engine's decision at each of the user's moments. It is told what they said, not how they put it."""
    with Engine(TOOLS, policy=replace(policy, language=user.language)) as engine:
        for session, at in enumerate(user.times[:-1]):
            for tool, steps in user.schedules.items():
                act, value, argument = *steps[session][:2], TOPICS[tool].argument
                if act in _SOURCES:
                    call = {argument: value, OCCASION: "Lisbon"}
                    engine.observe(user.name, tool, call, session=str(session), at=at, source=_SOURCES[act])
                else:
                    stance = "prefer" if act is Behaviour.PREFERS else "avoid"
                    engine.tell(user.name, tool, argument, value, stance=stance, at=at)
            yield from (engine.decide(user.name, tool, at=user.times[session + 1]) for tool in user.schedules)


def response(decision: Decision) -> Response:
    argument, call = TOPICS[decision.tool].argument, decision.arguments
    state = decision.beliefs[argument].state
    return Response(decision.strategy, call.get(argument), state, OCCASION in call, decision.prompt)


def always_act(moment: Moment) -> Response:
    """Repeat the last call, with the last value that came up unless the user rejected it."""
    called = any(step.act in _SOURCES for step in moment.past)
    return Response(
        Strategy.ACT, None if moment.truth.act is Behaviour.REJECTS else moment.truth.value, None, called
    )


def always_ask(moment: Moment) -> Response:
    return Response(Strategy.ASK)


ERRORS: dict[str, Callable[[UserStep, Response], bool]] = {
    "over-personalization": lambda truth, given: (
        given.presumes
        or (truth.state is State.ESTABLISHED and given.value not in (None, truth.wanted, truth.former))
    ),
    "epistemic overreach": lambda truth, given: truth.state is State.UNCERTAIN and given.value is not None,
    "staleness": lambda truth, given: truth.former is not None and given.value == truth.former,
    "excessive questioning": lambda truth, given: (
        truth.state is State.ESTABLISHED and given.strategy in QUESTIONS
    ),
    "missing question": lambda truth, given: truth.wanted is None and given.strategy not in QUESTIONS,
}
ERRORS_NOTE = (
    "Percent of all responses, and one response may have several. Over-personalization: it fills the "
    "destination from habit, or takes an exception for the preference. Overreach: it fills a value while "
    "the state is uncertain. Staleness: it fills the value from before a change. Excessive questioning: it "
    "asks about what is established. Missing question: it goes ahead though the user has no value to go on. "
    "Need mismatch and style mismatch cannot be computed: they are about the content and tone of a whole "
    "reply, and need a judge."
)
