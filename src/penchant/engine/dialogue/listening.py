"""What to listen for in a user's words: the topics and situations of a query."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.display import likeliest
from penchant.evidence import Call, Record, Statement
from penchant.language import Topic
from penchant.models import PreferenceModel, observations_of
from penchant.tools import Argument, Enumerated, Slot, Text, Tool, Value
from penchant.vocabulary import Trait, known_traits

MAX_RECENT = 200  # How many of the user's last records supply the values that they may speak of again.
MAX_SEEN = 5  # Of an open domain, how many of the likeliest values are listened for in a request.
MAX_SITUATIONS = 12  # A context key with more values than this holds ids, not situations.


def topics_of(model: PreferenceModel, tool: Tool, beliefs: Mapping[str, Belief] | None = None) -> list[Topic]:
    """Each argument of one tool."""
    found = []
    for path, argument in tool.arguments.items():
        is_habit = model.is_preference(argument.slot)
        seen = beliefs[path].probabilities if beliefs and is_habit and not argument.domain.is_closed else {}
        found.append(Topic(argument, tool, is_habit, tuple(likeliest(seen, MAX_SEEN))))
    return found


def topics(model: PreferenceModel, stored: Sequence[Record] = ()) -> list[Topic]:
    """What a user might speak of: preferences, numbers that could be limited, and traits on a scale."""
    seen: defaultdict[Slot, dict[Value, None]] = defaultdict(dict)
    for record in stored[-MAX_RECENT:]:
        for item in observations_of(record, model.catalogue):
            seen[item.slot] |= dict.fromkeys(item.value if isinstance(item.value, tuple) else [item.value])
    found = []
    for argument in model.catalogue.arguments():
        is_habit, domain = model.is_preference(argument.slot), argument.domain
        if domain.is_countable and (is_habit or domain.is_numeric):
            tool = model.catalogue[argument.slot.tool]
            found.append(Topic(argument, tool, is_habit, tuple(seen.get(argument.slot, ()))))
    return [*found, *_scales(model)]


def _scales(model: PreferenceModel) -> Iterator[Topic]:
    for name, trait in model.graph.traits.items():
        if trait.kind == "scale":
            schema = {"description": f"In general, {trait.low} or {trait.high}"}
            domain = Enumerated("string", (trait.low, trait.high))
            yield Topic(Argument(Slot("", name), (name,), schema, domain, False))


def all_traits(model: PreferenceModel) -> dict[str, Trait]:
    """The built-in traits and the model's own, by name."""
    return {**known_traits(), **model.graph.traits}


def value_traits(model: PreferenceModel) -> list[Topic]:
    """The traits whose value is a name, such as a diet, whether or not a tool is linked to them yet."""
    names = [name for name, trait in all_traits(model).items() if trait.kind == "value"]
    return [Topic(Argument(Slot("", name), (name,), {}, Text(), False)) for name in names]


def situations(stored: Sequence[Record]) -> dict[str, list[str]]:
    """The context keys of the user's latest records, with the labels that each has had."""
    known: defaultdict[str, set[str]] = defaultdict(set)
    for record in stored[-MAX_RECENT:]:
        for key, value in record.context.items() if isinstance(record, Call | Statement) else ():
            if isinstance(value, str) and len(value) <= 40:
                known[key].add(value)
    return {key: sorted(values) for key, values in known.items() if len(values) <= MAX_SITUATIONS}
