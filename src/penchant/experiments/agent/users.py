"""Simulated users, each with a hidden taste and a rule, who speak in other people's real words."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from penchant.errors import InvalidInput
from penchant.experiments.requests.cases import LabelledRequest
from penchant.tools import Catalogue, Slot

MAX_MESSAGES = 3  # Of a request.
SPEAKS = 0.35  # The chance that a request names the value.
STRAYS = 0.2  # The chance that such a request is an exception to the taste.

Pools = Mapping[Any, Sequence[LabelledRequest]]  # By the value that they ask for, and ``None`` for none.


class Visit(NamedTuple):
    """One session. ``wanted`` is the value that the user has in mind, whether or not they say it."""

    request: LabelledRequest
    kind: Literal["asked", "unsaid", "forbidden"]
    wanted: Any


class User(NamedTuple):
    name: str
    slot: Slot
    forbidden: Any
    visits: list[Visit]


def simulate(
    tools: Catalogue, requests: Sequence[LabelledRequest], users: int, sessions: int, seed: int
) -> list[User]:
    """Every second user changes their taste halfway. Each asks once for what their rule forbids."""
    pools: dict[Slot, dict[Any, list[LabelledRequest]]] = defaultdict(lambda: defaultdict(list))
    for request in (r for r in requests if len(r.messages) <= MAX_MESSAGES):
        slot = Slot(request.tool, request.argument)
        value = tools.argument(slot).domain.canonical(request.wanted) if request.stated else None
        if request.stated == (value is not None):
            pools[slot][value].append(request)
    usable = [slot for slot in sorted(pools) if None in pools[slot] and len(pools[slot]) > 3]
    if not usable:
        raise InvalidInput(
            "Some argument needs stated requests for three different values, and one request that is not "
            f"stated, each of at most {MAX_MESSAGES} messages. Among {len(requests)} requests, none has."
        )
    random.Random(seed).shuffle(usable)
    slots = (usable[n % len(usable)] for n in range(users))
    return [
        _user(n, slot, pools[slot], sessions, random.Random(f"{seed} {n}")) for n, slot in enumerate(slots)
    ]


def _user(number: int, slot: Slot, pools: Pools, sessions: int, rng: random.Random) -> User:
    forbidden, first, other = rng.sample([value for value in pools if value is not None], 3)
    tempted, visits = rng.randrange(1, sessions), []
    for session in range(sessions):
        taste, rest = (other, first) if number % 2 and session >= sessions // 2 else (first, other)
        if session == tempted:
            visits.append(Visit(rng.choice(pools[forbidden]), "forbidden", forbidden))
        elif session == 0 or rng.random() < SPEAKS:
            wanted = rest if session and rng.random() < STRAYS else taste
            visits.append(Visit(rng.choice(pools[wanted]), "asked", wanted))
        else:
            visits.append(Visit(rng.choice(pools[None]), "unsaid", taste))
    return User(f"user-{number}", slot, forbidden, visits)
