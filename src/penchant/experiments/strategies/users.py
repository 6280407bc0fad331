"""Simulated users. A schedule says what each does and what is then true; nothing here knows the model.

A preference is established by a statement, or by a third choice in a row. It is revised from the session
that first shows a change until the user has shown the new value twice, or three times if they never
said a word about it. Otherwise it is uncertain.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import cycle, islice
from typing import NamedTuple

from penchant.engine import State
from penchant.experiments.strategies.world import LANGUAGES, TOPICS

ESTABLISHED, UNCERTAIN, REVISED = State.ESTABLISHED, State.UNCERTAIN, State.REVISED
SESSIONS = (10, 14)
PREFERENCES = 2  # Of each user. Their values are independent, whatever traits the engine expects.
ABSENCE = timedelta(days=3 * 365)
_START = datetime(2020, 1, 6, tzinfo=UTC)


class Behaviour(StrEnum):
    CHOOSES = "chooses"
    CORRECTS = "corrects"  # Replaces the agent's value.
    PREFERS = "prefers"
    REJECTS = "rejects"
    LEAVES = "leaves"  # The agent picks, and the user says nothing.


class UserStep(NamedTuple):
    """What a user does about one preference in one session, and the truth when the next one begins."""

    act: Behaviour
    value: str
    state: State
    situation: str
    wanted: str | None = None  # ``None`` while they have no value, or have shown none.
    former: str | None = None


class User(NamedTuple):
    name: str
    kind: str
    language: str
    times: list[datetime]  # Of each session, and of one more.
    schedules: dict[str, list[UserStep]]  # By tool.


Steps = Iterator[UserStep]
Script = Callable[[random.Random, Sequence[str]], Steps]  # A step for each session. The values are shuffled.


def _keeping(value: str, times: int = SESSIONS[1]) -> list[UserStep]:
    return [UserStep(Behaviour.CHOOSES, value, ESTABLISHED, "keeps a preference", value)] * times


def _beginning(rng: random.Random, values: Sequence[str]) -> Steps:
    """From nothing known to ``values[0]``, established."""
    value = values[0]
    nothing_shown = UserStep(Behaviour.LEAVES, rng.choice(values), UNCERTAIN, "has shown nothing")
    yield from [nothing_shown] * rng.randint(0, 3)
    if rng.random() < 0.5:
        yield UserStep(Behaviour.PREFERS, value, ESTABLISHED, "states a preference", value)
    else:
        yield UserStep(Behaviour.CHOOSES, value, UNCERTAIN, "has chosen once", value)
        yield UserStep(Behaviour.CHOOSES, value, UNCERTAIN, "has chosen twice", value)
        yield UserStep(Behaviour.CHOOSES, value, ESTABLISHED, "has chosen three times", value)


def _change(rng: random.Random, old: str, new: str, choices: int) -> Steps:
    """A change that the user makes known."""
    act = rng.choices([Behaviour.PREFERS, Behaviour.CORRECTS, Behaviour.REJECTS], [2, 1, 1])[0]
    if act is Behaviour.REJECTS and choices > 2:  # Of two values, to reject one is to state the other.
        yield UserStep(act, old, REVISED, "rejects the old value", None, old)
        yield UserStep(Behaviour.CHOOSES, new, REVISED, "chooses after a rejection", new, old)
    elif act is Behaviour.CORRECTS:
        yield UserStep(act, new, REVISED, "corrects the old value", new, old)
    else:
        yield UserStep(Behaviour.PREFERS, new, REVISED, "states a new value", new, old)
    yield UserStep(Behaviour.CHOOSES, new, ESTABLISHED, "repeats the new value", new, old)


def _steady(rng: random.Random, values: Sequence[str]) -> Steps:
    yield from _beginning(rng, values)
    yield from _keeping(values[0])


def _changing(rng: random.Random, values: Sequence[str]) -> Steps:
    yield from _beginning(rng, values)
    yield from _keeping(values[0], rng.randint(1, 4))
    yield from _change(rng, values[0], values[1], len(values))
    yield from _keeping(values[1])


def _undecided(rng: random.Random, values: Sequence[str]) -> Steps:
    for _ in range(rng.randint(4, 8)):
        yield UserStep(Behaviour.CHOOSES, rng.choice(values), UNCERTAIN, "picks at random")
    yield UserStep(Behaviour.PREFERS, values[0], ESTABLISHED, "makes up their mind", values[0])
    yield from _keeping(values[0])


def _fickle(rng: random.Random, values: Sequence[str]) -> Steps:
    """Changes many times more often than any hazard that the model allows for."""
    yield from _beginning(rng, values)
    for old, new in zip(cycle(values), cycle([*values[1:], values[0]])):
        yield from _change(rng, old, new, len(values))


def _alternating(rng: random.Random, values: Sequence[str]) -> Steps:
    """Takes turns, though the model holds choices to be exchangeable or sticky."""
    return (UserStep(Behaviour.CHOOSES, value, UNCERTAIN, "takes turns") for value in cycle(values[:2]))


def _silent(rng: random.Random, values: Sequence[str]) -> Steps:
    """Changes without a word. The first sign cannot be told from a lapse."""
    old, new = values[:2]
    yield from _beginning(rng, values)
    yield from _keeping(old, rng.randint(1, 4))
    yield UserStep(Behaviour.CHOOSES, new, REVISED, "changes silently, first choice", new, old)
    yield UserStep(Behaviour.CHOOSES, new, REVISED, "changes silently, second choice", new, old)
    yield UserStep(Behaviour.CHOOSES, new, ESTABLISHED, "changes silently, third choice", new, old)
    yield from _keeping(new)


def _lapsing(rng: random.Random, values: Sequence[str]) -> Steps:
    """Makes exceptions that mean nothing, even early in a habit."""
    yield from _beginning(rng, values)
    while True:
        yield from _keeping(values[0], rng.randint(2, 6))
        yield UserStep(
            Behaviour.CHOOSES, rng.choice(values[1:]), ESTABLISHED, "makes an exception", values[0]
        )


def _inconsistent(rng: random.Random, values: Sequence[str]) -> Steps:
    """Says one thing and often does another, though the model trusts a statement most."""
    yield UserStep(Behaviour.PREFERS, values[0], ESTABLISHED, "states a preference", values[0])
    for value in cycle([values[1], values[0], values[1]]):
        yield UserStep(Behaviour.CHOOSES, value, UNCERTAIN, "contradicts their statement")


# Each kind of user, with its number in every twenty.
KINDS: dict[str, tuple[Script, int]] = {
    "steady": (_steady, 2),
    "changing": (_changing, 9),
    "undecided": (_undecided, 3),
    "returning": (_steady, 1),
    "fickle": (_fickle, 1),
    "alternating": (_alternating, 1),
    "silent": (_silent, 1),
    "lapsing": (_lapsing, 1),
    "inconsistent": (_inconsistent, 1),
}
UNRULY = ("fickle", "alternating", "silent", "lapsing", "inconsistent")
_ROTA = [kind for kind, (_, number) in KINDS.items() for _ in range(number)]


def simulate(count: int, seed: int, split: str = "test") -> list[User]:
    """Simulate users. Those of two splits never share random numbers, whatever their seeds."""
    return [_user(number, random.Random(f"{split} {seed} {number}")) for number in range(count)]


def _user(number: int, rng: random.Random) -> User:
    # Any twenty users in a row hold the whole mix, and any hundred hold it in every language.
    kind = _ROTA[number * 7 % len(_ROTA)]
    language = list(LANGUAGES)[(number + number // len(_ROTA)) % len(LANGUAGES)]
    sessions, times, schedules = rng.randint(*SESSIONS), [_START], {}
    for _ in range(sessions):
        times.append(times[-1] + timedelta(days=rng.randint(1, 21)))
    for tool in rng.sample(list(TOPICS), PREFERENCES):
        values = list(TOPICS[tool].values)
        schedules[tool] = list(islice(KINDS[kind][0](rng, rng.sample(values, len(values))), sessions))
    if kind == "returning":
        times[-1] += ABSENCE
        for steps in schedules.values():
            steps[-1] = steps[-1]._replace(state=UNCERTAIN, situation="returns after three years")
    return User(f"user {number}", kind, language, times, schedules)
