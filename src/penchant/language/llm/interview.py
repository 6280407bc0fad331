"""Reading a transcript with a small model: a shortlist proposes readings of a sentence, and the model picks.

The model says which value is meant, and whether for or against. It is not asked for scope or owner, which
such models misjudge: the lexical cues give those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from penchant.evidence import Role
from penchant.language.lexical.cues import Cues, cues_of
from penchant.language.lexical.polarity import PolarityCue, bound_on, polarity_of
from penchant.language.llm.candidates import Candidate
from penchant.language.llm.shortlist import Option, Shortlist, chances
from penchant.language.mentions import SURE, Interpretation, Mention, Polarity, Scope, log_odds
from penchant.language.reader import Query
from penchant.language.text.sentences import Sentence, parse
from penchant.language.text.tokens import spaced
from penchant.language.text.voice import own_words
from penchant.language.topics import Topic
from penchant.llm_adapters import LLM, Calibration, ask_json, choose, embedder, record

BELIEVED = 0.3  # The reliability below which a reading is dropped.
_OPTIONS = 4
_QUESTIONS = 6  # For one sentence.
_WORTH_ASKING = 0.1  # The shortlist's chance that a sentence is about anything at all.
_CONTRARY = 0.05  # The prior of the polarity that the words do not suggest.
_UNCLEAR = 0.4  # The prior of a liking, where a negation stands further off.
_TWIN_MARGIN = 2.0
_CONTEXT = 300
_LONGEST_QUESTION = 120
_NONE = "none"

_INSTRUCTIONS = "Pick the option that says what the user wants or avoids, or none if they say neither."
_EXAMPLES = [
    (
        ({"assistant": asked} if asked else {}) | {"user": said, "options": [*options.split(", "), _NONE]},
        answer,
    )
    for asked, said, options, answer in (
        (
            "",
            "Find me a quiet table, outside if you can.",
            "wants seating: indoor, wants seating: outdoor",
            "wants seating: outdoor",
        ),
        (
            "Which sports do you play?",
            "we do tennis, golf, a bit of rowing, nothing too hard",
            "wants golf, avoids golf",
            "wants golf",
        ),
        (
            "Anything I should steer clear of?",
            "Just wool and nylon.",
            "wants wool, avoids wool",
            "avoids wool",
        ),
        ("", "What time does it open?", "wants delivery time: morning, wants shipping: express", _NONE),
        ("", "I don't like jazz, so not that one.", "avoids jazz, wants jazz", "avoids jazz"),
        (
            "",
            "I never worry about what it costs.",
            "wants budget: low, wants insurance: yes, wants budget: high",
            "wants budget: high",
        ),
        ("", "Thanks, I left my blue bag there.", "wants blue, avoids blue", _NONE),
    )
]
_TRANSLATIONS = [
    ({"text": "No me gusta el café"}, {"english": "I don't like coffee"}),
    ({"text": "要安静的房间"}, {"english": "I want a quiet room"}),
]


class Claim(NamedTuple):
    """A reading, with the shortlist's log-odds for it and the model's."""

    mention: Mention
    topic: Topic
    prior: float
    llm_log_odds: float = 0.0


class _Vote(NamedTuple):
    """A claim that the model has weighed, with the option that it came from."""

    option: Option
    claim: Claim
    beats_none: bool


class Passage(NamedTuple):
    """One sentence of the user's, with the cues of its clauses and what was said before it."""

    sentence: Sentence
    cues: dict[int, Cues]
    turn: int
    context: str
    question: str


class Interview:
    """Asks about one transcript. ``weighed`` keeps every reading that the model saw, for calibration."""

    def __init__(self, llm: LLM, calibration: Calibration, query: Query) -> None:
        self._llm, self._calibration, self._query = llm, calibration, query
        self.weighed: list[Claim] = []

    def read(self) -> Interpretation:
        said, mentions = list(passages(self._query)), list[Mention]()
        shortlist = Shortlist(self._query.topics, embedder() if said else None)
        for passage in said:
            english = self._in_english(passage, shortlist)
            for group in rivals(options_for(english, shortlist)):
                for mention in self._settle(english, group):
                    # "It is my favourite station" must not overrule the station named just before.
                    if mention.spelled or not any(m.slot == mention.slot and m.spelled for m in mentions):
                        mentions.append(
                            replace(mention, sentence=passage.sentence.text, quote=passage.sentence.text)
                        )
        return Interpretation(tuple(mentions))

    def _in_english(self, passage: Passage, shortlist: Shortlist) -> Passage:
        """Translate a foreign passage that spells no label, since the shortlist reads English."""
        said = passage.sentence
        is_foreign = said.lexicon.code != "en" or not any(word.text.isascii() for word in said.words)
        if not is_foreign or any(option.candidate.spelled for option in shortlist.rank(said)):
            return passage
        schema = record(english={"type": "string", "maxLength": 40 + 4 * len(said.text)})
        data = {"text": said.text}
        answer = ask_json(
            self._llm,
            "Translate the text into English.",
            data,
            schema,
            examples=_TRANSLATIONS,
            max_tokens=1024,
        )
        english = parse(" ".join(answer["english"].split()))[:1]
        if not english:
            return passage
        cues = {clause: cue for (_, clause), cue in cues_of(english, self._query.situations).items()}
        return passage._replace(sentence=english[0], cues=cues)

    def _settle(self, passage: Passage, group: Sequence[Option]) -> Iterator[Mention]:
        """The best of some rival readings, if it is believable, for each argument that it fits alike."""
        priors, first = chances(group), group[0].candidate
        is_limit = not first.topic.habit or _bound(passage, first) is not None
        if sum(priors) < _WORTH_ASKING and not is_limit:
            return
        votes = self._weigh(passage, _finalists(group, priors))
        self.weighed += [vote.claim for vote in votes]
        best = max(votes, key=lambda vote: self._reliability(vote.claim))
        reliability = self._reliability(best.claim)
        # A limit binds nobody until they accept it, so the model's word for it is enough.
        if reliability >= BELIEVED or (is_limit and best.beats_none):
            mention = self._with_models_polarity(best, votes)
            for twin in (other for other in group if _are_twins(best.option, other)):
                yield replace(mention, slot=twin.candidate.topic.slot, probability=reliability)

    def _with_models_polarity(self, best: _Vote, votes: Sequence[_Vote]) -> Mention:
        """The best reading, or its opposite if the model is sure of that: a dislike needs no negation."""
        sides = (vote.claim for vote in votes if vote.option is best.option)
        sure = (claim for claim in sides if self._calibration.asked(claim.llm_log_odds) >= SURE)
        return next(sure, best.claim).mention

    def _weigh(self, passage: Passage, finalists: Sequence[tuple[Option, float]]) -> list[_Vote]:
        """Put the claims of some options to the model as one multiple-choice question."""
        offered = [
            (option, claim, _label(claim, is_alone=len(finalists) == 1))
            for option, prior in finalists
            for claim in _claims(passage, option.candidate, prior)
        ]
        labels = [*dict.fromkeys(label for _, _, label in offered), _NONE]
        before = {"assistant": passage.question} if passage.question else {}
        data = before | {"user": passage.sentence.text, "options": labels}
        votes = dict(zip(labels, choose(self._llm, _INSTRUCTIONS, data, labels, _EXAMPLES), strict=True))
        return [
            _Vote(option, claim._replace(llm_log_odds=log_odds(votes[label])), votes[label] > votes[_NONE])
            for option, claim, label in offered
        ]

    def _reliability(self, claim: Claim) -> float:
        return self._calibration.reliability(claim.prior, claim.llm_log_odds)


def passages(query: Query) -> Iterator[Passage]:
    """Each sentence of the user's own words, from the query's start on."""
    context = question = ""
    for place, turn in enumerate(query.turns):
        if turn.role is Role.ASSISTANT and turn.text.strip():
            asked = [said.text for said in parse(turn.text[-_CONTEXT:]) if said.text.endswith("?")]
            question = " ".join(asked[-1:])[-_LONGEST_QUESTION:]
        elif turn.role is Role.USER:
            said = parse(own_words(turn.text))
            cues = cues_of(said, query.situations) if place >= query.start else {}
            for sentence in said:
                if cues:
                    own = {clause: cues[sentence, clause] for clause in sentence.clauses}
                    yield Passage(sentence, own, place, f"{context} {question}".strip()[-_CONTEXT:], question)
                context = f"{context} {sentence.text}"[-_CONTEXT:]
            question = ""


def options_for(passage: Passage, shortlist: Shortlist) -> list[Option]:
    """The shortlist's options that could be a lasting preference or a limit of the user's own."""
    options = []
    for option in shortlist.rank(passage.sentence, passage.context):
        cues, is_bound = _cues(passage, option.candidate), _bound(passage, option.candidate) is not None
        if cues.own is not False and cues.scope is not Scope.ONCE and not cues.idle:
            if is_bound:
                options.append(option._replace(score=option.score + _fit_of_limit(passage, option.candidate)))
            elif option.candidate.topic.habit:
                options.append(option)
    return sorted(options, key=lambda option: -option.score)


def rivals(options: Sequence[Option]) -> list[list[Option]]:
    """Group the options that compete, in the order of the sentence.

    Options for the same words compete; "economy" and "window" in one sentence do not. Those that spell no
    value compete with the best group.
    """
    best, *others = _by_words([option for option in options if option.candidate.spelled]) or [[]]
    taken = {option.candidate.topic for group in others for option in group}
    taken |= {option.candidate.topic for option in best if option.candidate.topic.is_array}
    guesses = [o for o in options if not (o.candidate.spelled or o.candidate.topic in taken)]
    groups = [sorted([*best, *guesses], key=lambda option: -option.score), *others]
    return sorted(filter(None, groups[:_QUESTIONS]), key=lambda group: group[0].candidate.span.start)


def _by_words(options: Sequence[Option]) -> list[list[Option]]:
    """Group options whose words overlap with those of the group's first."""
    groups: list[list[Option]] = []
    for option in options:
        span = set(option.candidate.span)
        group = next((group for group in groups if span & set(group[0].candidate.span)), None)
        if group:
            group.append(option)
        else:
            groups.append([option])
    return groups


def _finalists(group: Sequence[Option], priors: Sequence[float]) -> list[tuple[Option, float]]:
    """The options that are worth putting to the model, with their priors.

    The shortlist is better at arguments than at values, so all of the best argument's values compete.
    """
    first = group[0].candidate
    return [
        (option, prior)
        for place, (option, prior) in enumerate(zip(group, priors, strict=True))
        if (place < _OPTIONS and prior > 0.05 * priors[0])
        or (option.candidate.topic is first.topic and not first.spelled)
    ][: _OPTIONS + 1]


def _cues(passage: Passage, candidate: Candidate) -> Cues:
    """The cues of the clause that points to the value, or else of the likeliest to be the user's own."""
    if candidate.span:
        return passage.cues[passage.sentence.words[candidate.span.start].clause]
    return max(passage.cues.values(), key=lambda cues: (cues.own is not False, cues.scope is not Scope.ONCE))


def _bound(passage: Passage, candidate: Candidate) -> PolarityCue | None:
    is_number = candidate.topic.domain.is_numeric
    return bound_on(passage.sentence, candidate.span.start) if is_number and candidate.span else None


def _fit_of_limit(passage: Passage, candidate: Candidate) -> float:
    """What to add to the score of a limit, since many arguments take a number.

    "200 a night" is about a price, in the tool that also has nights.
    """
    topic, words = candidate.topic, passage.sentence.words
    beside = [word.stem for word in words[max(candidate.span.start - 1, 0) : candidate.span.stop + 1]]
    has_unit = topic.unit is not None and topic.unit in map(passage.sentence.lexicon.unit, beside)
    is_named_limit = topic.is_limit and any(word.stem in topic.noun_stems for word in words)
    return _TWIN_MARGIN * (2 * has_unit + topic.is_limit + 2 * is_named_limit)


def _claims(passage: Passage, candidate: Candidate, prior: float) -> list[Claim]:
    """The reading that the words suggest, and its opposite if that is worth offering."""
    topic, cues = candidate.topic, _cues(passage, candidate)
    mention = Mention(
        slot=topic.slot,
        value=candidate.value,
        scope=Scope.CONDITIONAL if cues.context else cues.scope or Scope.REQUEST,
        turn=passage.turn,
        context=cues.context,
        spelled=candidate.spelled,
    )
    bound = _bound(passage, candidate)
    if bound:
        return [Claim(replace(mention, polarity=bound.polarity), topic, log_odds(prior))]
    return _for_and_against(mention, passage.sentence, candidate, prior)


def _for_and_against(mention: Mention, sentence: Sentence, candidate: Candidate, prior: float) -> list[Claim]:
    """Share a prior between wanting the value and not wanting it, the likelier first."""
    topic = candidate.topic
    is_negated = sentence.has(range(len(sentence.words)), "negation", "late_negation")
    cue = (
        polarity_of(sentence, candidate.span)
        if candidate.span
        else PolarityCue(Polarity.PREFER, not is_negated)
    )
    against = replace(mention, polarity=Polarity.NEVER if cue.polarity is Polarity.NEVER else Polarity.AVOID)
    if topic.switch:
        against = replace(mention, value=topic.switch[False])
    elif topic.is_averse or not (candidate.spelled or (candidate.span and is_negated)):
        return [Claim(mention, topic, log_odds(prior))]
    is_for = cue.polarity is Polarity.PREFER and cue.clear
    likely, unlikely = (mention, against) if is_for != topic.is_averse else (against, mention)
    contrary = _CONTRARY if cue.clear else _UNCLEAR
    return [
        Claim(likely, topic, log_odds(prior * (1 - contrary))),
        Claim(unlikely, topic, log_odds(prior * contrary)),
    ]


def _are_twins(chosen: Option, other: Option) -> bool:
    """Is ``other`` the same wish on a like argument, such as another tool's, that fits nearly as well?"""
    first, second = chosen.candidate, other.candidate
    is_alike = first.topic.title == second.topic.title or (
        first.topic.domain == second.topic.domain
        and not first.topic.switch
        and first.topic.nouns[:1] == second.topic.nouns[:1]
    )
    return is_alike and first.value == second.value and other.score > chosen.score - _TWIN_MARGIN


def _label(claim: Claim, is_alone: bool) -> str:
    """A reading in words. A value that is the only one in question needs no argument's name."""
    topic, mention = claim.topic, claim.mention
    text = _value_in_words(mention, topic)
    if not is_alone or topic.switch or topic.is_averse or topic.is_numeric:
        name = "" if topic.is_averse or topic.switch else " ".join(topic.nouns)
        text = f"{name or topic.title}: {text}"
    return f"{'avoids' if mention.rejects else 'wants'} {text}"


def _value_in_words(mention: Mention, topic: Topic) -> str:
    value = {v: "yes" if on else "no" for on, v in topic.switch.items()}.get(mention.value, mention.value)
    text = f"{value:g}" if isinstance(value, float) else str(value).replace("_", " ")
    is_limit = mention.polarity in (Polarity.AT_MOST, Polarity.AT_LEAST)
    return f"{spaced(mention.polarity)} {text}" if is_limit else text
