"""What a reader makes of a dialogue: a dialogue act, and mentions of values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from penchant.tools import Slot, Value

IGNORED = 0.1  # A mention that is less probable than this is no reason for doubt.
LOOSE = 0.4  # A word that matches, but may be meant in another sense. It protects a value, and no more.
TAKEN = 0.5  # From here on, a value that the agent passed is the user's, and teaches.
SURE = 0.85  # From here on, a mention also sets a value that the agent did not pass.
PLAIN = 0.95  # A value that is plainly spelled.


class Act(StrEnum):
    """What the user's last turn does."""

    INFORM = "inform"
    YES = "yes"
    NO = "no"
    DONT_MIND = "dont_mind"
    CANCEL = "cancel"
    UNSURE = "unsure"  # Hesitation, politeness or "I don't know".
    ASK = "ask"  # A question of the user's own.


class Polarity(StrEnum):
    PREFER = "prefer"
    AVOID = "avoid"
    NEVER = "never"
    AT_MOST = "at_most"
    AT_LEAST = "at_least"


class Scope(StrEnum):
    """How long a mention holds. A ``request`` is for this call, and is not said to be an exception."""

    STANDING = "standing"
    REQUEST = "request"
    CONDITIONAL = "conditional"
    ONCE = "once"


@dataclass(frozen=True, kw_only=True)
class Mention:
    """The user spoke for or against one value of an argument, or of a trait if the slot's tool is empty."""

    slot: Slot
    value: Value
    polarity: Polarity = Polarity.PREFER
    scope: Scope = Scope.REQUEST
    own: bool = True
    """False if it is somebody else's taste or order."""
    quote: str = ""
    """The user's words that say it."""
    probability: float = PLAIN
    turn: int = 0
    """The place, among the query's turns, of the one that holds the quote."""
    context: Mapping[str, str] = field(default_factory=dict)
    """The situation to which it is limited."""
    period: float | None = None
    """For a limit on a sum, the hours over which it is taken, if the reader knows better than the words."""
    sentence: str = ""
    """The whole sentence around the quote."""
    spelled: bool = False
    """Do the words spell the value, rather than paraphrase it?"""
    agreed: bool = False
    """Is it a yes to the assistant's proposal of this value alone?"""
    weight: float = 1.0
    """How much of one choice it is worth, where the reader may have been careless."""

    @property
    def rejects(self) -> bool:
        return self.polarity in (Polarity.AVOID, Polarity.NEVER)

    @property
    def reliability(self) -> float:
        """The chance with which it enters the evidence."""
        return round(self.probability * self.weight, 3)

    @property
    def teaches(self) -> bool:
        """Is it the user's own preference, for more than this once?"""
        return self.own and self.scope is not Scope.ONCE and self.weight > 0

    @property
    def lasts(self) -> bool:
        """Is it said to hold for later calls too?"""
        return self.teaches and self.scope is not Scope.REQUEST


@dataclass(frozen=True)
class Interpretation:
    """Mentions in the order of the dialogue.

    ``exhausted`` holds the slots for which the reader vouches that the user said nothing else. That is the
    positive evidence on which an agent's value may give way.
    """

    mentions: tuple[Mention, ...] = ()
    exhausted: frozenset[Slot] = frozenset()
    act: Act = Act.INFORM

    def about(self, slot: Slot) -> list[Mention]:
        return [m for m in self.mentions if m.slot == slot and m.probability >= IGNORED]

    def overlaid(self, model: "Interpretation") -> "Interpretation":
        """Merge in a model's interpretation. Where both mention a value, the model's mention is kept."""
        claimed = {(m.slot, m.value) for m in model.mentions if m.probability >= TAKEN}
        spelled = {(m.slot, m.value) for m in self.mentions if m.spelled}
        mentions = [m for m in self.mentions if (m.slot, m.value) not in claimed]
        mentions += [replace(m, spelled=m.spelled or (m.slot, m.value) in spelled) for m in model.mentions]
        return Interpretation(
            tuple(sorted(mentions, key=lambda mention: mention.turn)),
            self.exhausted | model.exhausted,
            self.act if model.act is Act.INFORM else model.act,
        )


def log_odds(chance: float, limit: float = 0.995) -> float:
    """The log-odds of a chance, which is first clipped at ``limit``, since no model is certain."""
    chance = min(max(chance, 1 - limit), limit)
    return math.log(chance / (1 - chance))
