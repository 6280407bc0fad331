"""Extraction for a small model: the shortlist proposes a few readings of a sentence, and the model picks.

Polarity, subject and scope come from the words themselves, since small models misjudge them.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from penchant.evidence.mentions import flag, is_averse
from penchant.evidence.qualifiers import Situations, bounds, is_ban, situation
from penchant.evidence.voice import is_standing
from penchant.evidence.words import keywords
from penchant.llm_adapters.calibration import Calibration
from penchant.llm_adapters.choice import choose
from penchant.llm_adapters.claims import Attitude, Claim, Scope, log_odds
from penchant.llm_adapters.passages import Passage
from penchant.llm_adapters.protocol import LLM
from penchant.llm_adapters.shortlist import Option, Shortlist, chances
from penchant.llm_adapters.topics import roots
from penchant.llm_adapters.translation import in_english
from penchant.tools.domain import as_number

_OPTIONS = 4
_QUESTIONS = 4  # For one passage.
_WORTH_ASKING = 0.06  # The shortlist's chance that a passage is about anything at all.
_BELIEVED = 0.3  # The reliability below which a reading is dropped,
_AGREED = 0.12  # unless the words name it or the model picks it,
_PROPOSED = 0.05  # or it is a limit, which binds nobody until they accept it.
_TWIN_MARGIN = 2.0
_NONE = "none"

_INSTRUCTIONS = "Pick the option that says what the user wants, or none."
_EXAMPLES = [
    ({"options": [*options, _NONE], "user": said}, answer)
    for said, options, answer in (
        (
            "Find me a quiet table, outside if you can.",
            ["seating: indoor", "seating: outdoor", "music: loud"],
            "seating: outdoor",
        ),
        ("What time does it open?", ["delivery time: morning", "shipping: express"], _NONE),
        (
            "I never worry about what it costs.",
            ["budget: low", "insurance: yes", "budget: high"],
            "budget: high",
        ),
    )
]


class Interview:
    """Asks about one transcript. ``weighed`` keeps every reading that the model saw, for calibration."""

    def __init__(self, llm: LLM, shortlist: Shortlist, calibration: Calibration, known: Situations) -> None:
        self.llm, self.shortlist, self.calibration, self.known = llm, shortlist, calibration, known
        self.weighed: list[Claim] = []
        self._named: set[object] = set()

    def claims(self, passages: Sequence[Passage]) -> Iterator[Claim]:
        for said in passages:
            english = self._translated(said) if said.telling else said
            if not english.telling:
                continue
            for group in _rivals(self._options(english)):
                yield from (replace(claim, quote=said.sentence) for claim in self._settle(english, group))

    def _translated(self, said: Passage) -> Passage:
        text = in_english(self.llm, said.text)
        return said if text == said.text else replace(said, text=text, sentence=text)

    def _options(self, said: Passage) -> list[Option]:
        limits = bounds(said.text)
        options = [
            _with_siblings(option, said.text) if as_number(option.value) in limits else option
            for option in self.shortlist.rank(said.text, said.context)
            if option.liked is not None and (option.topic.habit or as_number(option.value) in limits)
        ]
        # Words that name a listed value are not also the name of an airline or an artist.
        listed = {root for o in options if o.named and o.topic.argument.domain.values for root in o.anchor}
        options = [o for o in options if not (_is_free_text(o) and listed & roots(str(o.value)))]
        return sorted(options, key=lambda option: -option.score)

    def _settle(self, said: Passage, group: list[Option]) -> Iterator[Claim]:
        """The best of some rival readings, if it is believable, with those that follow from it."""
        priors = chances(group)
        urgent = is_standing(said.text) or bounds(said.text)
        if sum(priors) < _WORTH_ASKING and not urgent:
            return
        asked = [i for i, prior in enumerate(priors[:_OPTIONS]) if i < 2 or prior > 0.01 * sum(priors)]
        claims = [self._claim(said, group[i], priors[i]) for i in asked]
        labels = list(dict.fromkeys(map(_label, claims)))
        random.Random(said.text).shuffle(labels)  # Small models favour the first option.
        labels.append(_NONE)
        data = {"options": labels, "user": said.text}
        votes = dict(zip(labels, choose(self.llm, _INSTRUCTIONS, data, labels, _EXAMPLES), strict=True))
        claims = [replace(claim, witness=log_odds(votes[_label(claim)])) for claim in claims]
        self.weighed += claims
        best = max(asked, key=lambda i: self.calibration.reliability(claims[i]))
        option, claim = group[best], claims[best]
        if not option.named and option.topic in self._named:
            return  # "It is my favourite station" must not overrule the station named just before.
        agreed = option.named or votes[_label(claim)] == max(votes.values())
        needed = _PROPOSED if claim.attitude in ("at_most", "at_least") else _AGREED if agreed else _BELIEVED
        if self.calibration.reliability(claim) >= needed or (needed == _PROPOSED and agreed):
            self._named |= {option.topic} if option.named else set()
            for twin in (other for other in group if _twins(option, other)):
                yield replace(claim, topic=twin.topic)

    def _claim(self, said: Passage, option: Option, prior: float) -> Claim:
        argument = option.topic.argument
        attitude: Attitude = "prefer" if option.liked else "avoid"
        if argument.domain.type != "string" and (
            bound := bounds(said.text).get(as_number(option.value) or 0)
        ):
            attitude = bound
        elif option.named and is_ban(said.text) and not option.liked and not is_averse(argument):
            attitude = "never"
        context = situation(said.text, self.known)
        if option.topic.words & roots(" ".join(context.values())):
            context = {}  # The argument is itself about that situation.
        scope: Scope = "conditional" if context else "standing" if is_standing(said.text) else "request"
        return Claim(
            topic=option.topic,
            value=option.value,
            attitude=attitude,
            quote=said.text,
            turn=said.turn,
            prior=log_odds(prior),
            witness=0.0,
            scope=scope,
            context=context,
        )


def _is_free_text(option: Option) -> bool:
    return option.topic.argument.domain.values is None and isinstance(option.value, str)


def _with_siblings(option: Option, text: str) -> Option:
    """Many tools have a price. "200 a night" is about the one that also has nights."""
    tool = option.topic.tool
    siblings = roots(
        " ".join(path for path in tool.arguments if path != option.topic.argument.path) if tool else ""
    )
    return replace(option, score=option.score + 2 * _TWIN_MARGIN * bool(siblings & roots(text)))


def _rivals(options: Sequence[Option]) -> list[list[Option]]:
    """Readings of the same words compete; "economy" and "window" in one sentence do not.

    Readings that name no value compete with the best group. Dislikes come first, so that in "window, not
    aisle" the last word is the liking.
    """
    groups: list[list[Option]] = []
    for option in (option for option in options if option.named):
        group = next((group for group in groups if group[0].anchor & option.anchor), None)
        if group is None:
            groups.append([option])
        else:
            group.append(option)
    taken = {option.topic for group in groups[1:] for option in group}
    guesses = [option for option in options if not option.named and option.topic not in taken]
    groups[:1] = [sorted([*(groups[0] if groups else ()), *guesses], key=lambda option: -option.score)]
    return sorted(filter(None, groups[:_QUESTIONS]), key=lambda group: bool(group[0].liked))


def _twins(chosen: Option, other: Option) -> bool:
    """Is ``other`` the same wish on a like argument, such as another tool's, that fits nearly as well?"""
    first, second = chosen.topic, other.topic
    alike = first.title == second.title or (
        first.argument.domain == second.argument.domain
        and flag(first.argument.domain, chosen.value) is None
        and keywords(first.title)[:1] == keywords(second.title)[:1]
    )
    same = (chosen.value, chosen.liked) == (other.value, other.liked)
    return alike and same and other.score > chosen.score - _TWIN_MARGIN


def _label(claim: Claim) -> str:
    value = {True: "yes", False: "no"}[claim.value] if isinstance(claim.value, bool) else str(claim.value)
    prefix = {"prefer": "", "avoid": "not ", "never": "not "}.get(claim.attitude, f"{claim.attitude} ")
    return f"{claim.topic.title}: {prefix}{value}".replace("_", " ")
