"""What the user's words say of a call's lines: which values they back, and which habits they put in doubt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from penchant.engine.beliefs.display import likeliest
from penchant.engine.deciding.plan import Plan
from penchant.engine.dialogue.attribution import backing_of
from penchant.engine.dialogue.lessons import choice_weight
from penchant.engine.dialogue.listening import MAX_SEEN
from penchant.evidence import Role
from penchant.language import SURE, LexicalReader, Mention, Query, Topic, letters, own_words, stems
from penchant.models import PreferenceModel
from penchant.tools import Line, Tool, lines_of

MAX_TEXT = 20_000  # Characters at the end of a turn that are searched for a field's name.

Heard = list[tuple[Line, Sequence[Mention]]]


def hear_lines(model: PreferenceModel, tool: Tool, query: Query, plan: Plan | None = None) -> Heard:
    """Each line of the query's call with the mentions of its arguments. ``plan`` supplies known values."""
    heard: Heard = []
    for line in lines_of(tool, query.call):
        topics = list(_topics(model, tool, line, plan))
        asking = replace(query, topics=[*query.topics, *topics], call={**query.call, **line.values})
        found = LexicalReader().read(asking)
        heard.append((line, [mention for topic in topics for mention in found.about(topic.slot)]))
    return heard


def _topics(model: PreferenceModel, tool: Tool, line: Line, plan: Plan | None) -> Iterator[Topic]:
    for argument in dict.fromkeys(line.arguments.values()):
        belief = plan.lines.beliefs.get(line.place(argument.keys[-1])) if plan else None
        seen = {} if belief is None or argument.domain.is_closed else belief.probabilities
        yield Topic(argument, tool, model.is_preference(argument.slot), tuple(likeliest(seen, MAX_SEEN)))


def line_weights(heard: Heard) -> dict[str, float]:
    """How much of a choice each value that the words back is, by place.

    In "a hot curry, and a soup", the word backs the curry's value and not the soup's.
    """
    claims: dict[Any, list[tuple[bool, str, float]]] = defaultdict(list)
    for line, mentions in heard:
        for name in line.given:
            argument = line.arguments[name]
            mention = backing_of(argument, line.fields[name], mentions)
            if mention is not None:
                claim = _names(mention.quote, line, name), line.place(name), choice_weight(mention)
                claims[argument.path, mention.value].append(claim)
    return {
        place: weight
        for rivals in claims.values()
        for is_named, place, weight in rivals
        if weight and is_named == max(rivals)[0]
    }


def _names(quote: str, line: Line, besides: str) -> bool:
    """Does a quote spell another of the line's values?"""
    others = (letters(v) for name, v in line.fields.items() if name != besides and isinstance(v, str))
    return any(other and other in letters(quote) for other in others)


def doubted_paths(plan: Plan, query: Query, heard: Heard) -> list[str]:
    """The open line arguments that habits must leave alone, since the words say more than the habit does.

    Words seldom show which line they mean, so a doubt holds for all of them.
    """
    mentions = [mention for _, found in heard for mention in found]
    paths = list(dict.fromkeys(belief.argument for belief in plan.lines.beliefs.values()))
    if not paths or any(not mention.own for mention in mentions):  # Some line is for somebody else.
        return paths
    words = {s for t in query.turns if t.role is Role.USER for s in stems(own_words(t.text[-MAX_TEXT:]))}

    def is_doubted(path: str) -> bool:
        said = [mention for mention in mentions if mention.slot.argument == path]
        if not said:  # "Easy on the spice" names the field, and no value.
            return not words.isdisjoint(Topic(plan.tool.argument(path)).noun_stems)
        habits = list(habits_for(plan, [path]).values())
        return not all(_agrees(mention, habits) for mention in said)

    return list(filter(is_doubted, paths))


def _agrees(mention: Mention, habits: Sequence[Any]) -> bool:
    """Does the mention plainly ask for what each of the habits has?"""
    is_plain = mention.probability >= SURE and not mention.rejects
    elements = (habit if isinstance(habit, list) else [habit] for habit in habits)
    return is_plain and bool(habits) and all(mention.value in habit for habit in elements)


def habits_for(plan: Plan, paths: Sequence[str]) -> dict[str, Any]:
    """What a plan adds to lines for these arguments, by place."""
    lines = plan.lines
    return {place: habit for place, habit in lines.added.items() if lines.beliefs[place].argument in paths}
