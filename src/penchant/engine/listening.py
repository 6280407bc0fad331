"""What to listen for in a user's words: the topics and situations of a query."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from penchant.engine.belief import Belief
from penchant.engine.core import Core
from penchant.evidence import Call, Record, Statement
from penchant.language import Topic
from penchant.models.observations import observations
from penchant.tools import Argument, Slot, Tool, Value
from penchant.tools.kinds import Enumerated, Text
from penchant.vocabulary.built_in import known_traits

MAX_RECENT = 200  # How many of the user's last records supply the values that they may speak of again.
MAX_SEEN = 5  # Of an open domain, how many of the likeliest values are listened for in a request.
MAX_SITUATIONS = 12  # A context key with more values than this holds ids, not situations.


def topics_of(engine: Core, tool: Tool, beliefs: Mapping[str, Belief] | None = None) -> list[Topic]:
    """Each argument of one tool."""

    def seen(path: str) -> tuple[Value, ...]:
        chances = (
            beliefs[path].probabilities if beliefs and tool.arguments[path].domain.values is None else {}
        )
        return tuple(sorted(chances, key=lambda value: -chances[value])[:MAX_SEEN])

    return [
        Topic(argument, tool, habit := engine._is_preference(argument.slot), seen(path) if habit else ())
        for path, argument in tool.arguments.items()
    ]


def topics(engine: Core, stored: Sequence[Record] = ()) -> list[Topic]:
    """What a user might speak of: preferences, numbers that could be limited, and traits on a scale."""
    seen: defaultdict[Slot, dict[Value, None]] = defaultdict(dict)
    for item in (item for record in stored[-MAX_RECENT:] for item in observations(record, engine.tools)):
        seen[item.slot] |= dict.fromkeys(item.value if isinstance(item.value, tuple) else [item.value])
    found = [
        Topic(argument, engine.tools[argument.slot.tool], habit, tuple(seen.get(argument.slot, ())))
        for argument in engine.tools.arguments()
        if argument.domain.type != "opaque"
        and ((habit := engine._is_preference(argument.slot)) or argument.domain.type in ("integer", "number"))
    ]
    for name, trait in engine._graph.traits.items():
        if trait.kind == "scale":
            schema = {"description": f"In general, {trait.low} or {trait.high}"}
            domain = Enumerated("string", (trait.low, trait.high))
            found.append(Topic(Argument(Slot("", name), (name,), schema, domain, False)))
    return found


def value_traits(engine: Core) -> list[Topic]:
    """The traits whose value is a name, such as a diet, whether or not a tool is linked to them yet."""
    traits = {**known_traits(), **engine._graph.traits}
    names = [name for name, trait in traits.items() if trait.kind == "value"]
    return [Topic(Argument(Slot("", name), (name,), {}, Text(), False)) for name in names]


def situations(stored: Sequence[Record]) -> dict[str, list[str]]:
    """The context keys of the user's latest records, with the labels that each has had."""
    known: defaultdict[str, set[str]] = defaultdict(set)
    for record in stored[-MAX_RECENT:]:
        for key, value in record.context.items() if isinstance(record, Call | Statement) else ():
            if isinstance(value, str) and len(value) <= 40:
                known[key].add(value)
    return {key: sorted(values) for key, values in known.items() if len(values) <= MAX_SITUATIONS}
