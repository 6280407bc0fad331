"""Reading a request with a small model: one short call picks an option for each argument in doubt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from penchant.evidence import Role
from penchant.language.lexical.cues import cues_of
from penchant.language.llm.checks import dialogue, elements, latest_turns
from penchant.language.mentions import LOOSE, Interpretation, Mention, Scope, log_odds
from penchant.language.reader import Query
from penchant.language.text.sentences import parse
from penchant.language.text.voice import own_words
from penchant.language.topics import Topic
from penchant.llm_adapters import LLM, Calibration, choose_each
from penchant.tools import Value

MAX_TOPICS = 3
_MAX_OPTIONS = 12
_DIALOGUE = 1500  # Characters.
_LONGEST_REPLY = 300
_SUREST = 0.9999
_NONE = "not mentioned"

_INSTRUCTIONS = (
    "For each field, pick the option that the user asked for or agreed to, in any words or language. "
    f'If they did not speak of it, pick "{_NONE}". Never guess.'
)


def _example(turns: Sequence[str], name: str, about: str, options: str, answer: str) -> tuple[object, object]:
    """A worked question and its answer. The turns alternate, beginning with the user's."""
    said = [{("user", "assistant")[place % 2]: text} for place, text in enumerate(turns)]
    field = {"about": about, "options": [*options.split(), _NONE]}
    return {"dialogue": said, "fill": {name: field}}, {name: answer}


_EXAMPLES = [
    _example(
        ["Book me a haircut on Friday, the sooner in the day the better."],
        "slot",
        "Time of day",
        "morning afternoon evening",
        "morning",
    ),
    _example(
        ["I need to send a parcel to Leeds.", "How heavy is it?", "About 2 kilos."],
        "parcels",
        "Number of parcels to insure",
        "1 2 3",
        _NONE,
    ),
    _example(
        ["Quiero imprimir este informe por las dos caras."], "duplex", "Print on both sides", "yes no", "yes"
    ),
    _example(
        ["Order some flowers for Sunday, please."], "gift wrap", "Whether to wrap the order", "yes no", _NONE
    ),
    _example(
        [
            "Sign us up for the pottery class.",
            "That is one place, right?",
            "No, my brother and I are both coming.",
        ],
        "places",
        "Number of places",
        "1 2 3 4",
        "2",
    ),
    _example(["Je cherche un pull en laine."], "colour", "Colour of the item", "red blue black", _NONE),
]


def read_choices(llm: LLM, calibration: Calibration, query: Query) -> Interpretation:
    """A mention for every option of the first few topics, with its calibrated probability.

    Such a model misjudges scope and owner, so it is not asked for them: the lexical cues give those.
    """
    places, is_whole = latest_turns(query, _DIALOGUE, _LONGEST_REPLY)
    by_title = {topic.title: topic for topic in query.topics if _options(topic, query)}
    topics = list(by_title.values())[:MAX_TOPICS]
    if not topics or query.latest is None or query.latest not in places:
        return Interpretation()
    chances = _ask(llm, topics, query, places)
    mentions = (m for topic in topics for m in _mentions(topic, chances[topic.title], calibration, query))
    return Interpretation(tuple(mentions), frozenset(topic.slot for topic in topics if is_whole))


def _ask(llm: LLM, topics: Sequence[Topic], query: Query, places: range) -> dict[str, list[float]]:
    """The model's probability of each option, by the topic's title."""
    labels = {topic.title: [*_options(topic, query), _NONE] for topic in topics}
    fields = {}
    for topic in topics:
        about = topic.argument.description[:80]
        fields[topic.title] = ({"about": about} if about else {}) | {"options": labels[topic.title]}
    data = {"dialogue": list(dialogue(query, places, _LONGEST_REPLY)), "fill": fields}
    return choose_each(llm, _INSTRUCTIONS, data, labels, _EXAMPLES)


def _options(topic: Topic, query: Query) -> dict[str, Value]:
    """The values to pick among, by label: a short domain whole, or else the call's and the user's usual."""
    if topic.switch:
        return {"yes": topic.switch[True], "no": topic.switch[False]}
    values = topic.labels
    if not 0 < len(values) <= _MAX_OPTIONS:
        values = (*elements(topic, query.call.get(topic.argument.path)), *topic.seen[:2])
    labels = {f"{value:g}" if isinstance(value, float) else str(value): value for value in values}
    return {label: labels[label] for label in (labels if topic.domain.is_closed else sorted(labels))}


def _mentions(
    topic: Topic, chances: list[float], calibration: Calibration, query: Query
) -> Iterator[Mention]:
    place = query.latest or 0
    text = own_words(query.turns[place].text)
    recent = [turn for turn in query.turns[max(0, place - 2) :] if turn.role is Role.USER]
    cues = [cue for turn in recent for cue in cues_of(parse(own_words(turn.text)), {}).values()]
    heard = Mention(
        slot=topic.slot,
        value="",
        scope=Scope.ONCE if any(cue.scope is Scope.ONCE for cue in cues) else Scope.REQUEST,
        own=not any(cue.own is False for cue in cues),
        quote=text,
        turn=place,
    )
    for value, chance in zip(_options(topic, query).values(), chances, strict=False):
        probability = calibration.asked(log_odds(chance, _SUREST))
        if topic.switch and value == topic.switch[False]:
            probability = min(probability, LOOSE)  # Such models also say "no" of what was not mentioned.
        yield replace(heard, value=value, probability=probability)
