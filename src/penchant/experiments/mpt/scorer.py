"""The only reader of MPT's labels and answer key: it sets the cases, and marks the answers."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from penchant.experiments.mpt.release import MptQuery, messages_of, parse_call, reading
from penchant.tools import fold

TASKS = ("recall", "induction", "transfer")
FREE, GUIDED = SETTINGS = ("context-free", "context-guided")

Wanted = Mapping[str, frozenset[str]]  # By argument, the values that are right.


class MptCase(NamedTuple):
    """Only ``query`` may be shown to a method."""

    user: str
    task: str
    setting: str
    query: MptQuery
    wanted: Wanted
    preferences: frozenset[str]  # The tool's preference slots, wanted or not.


class Marks(NamedTuple):
    """Counts of slots. A wrong value is both a false positive and a false negative."""

    hits: int
    false_positives: int
    false_negatives: int


class _Guided(NamedTuple):
    query: MptQuery
    slots: frozenset[str]  # The preferences that the dialogue is careful not to state.
    stated: Wanted


def read_cases(folder: Path) -> list[MptCase]:
    with reading(folder / "pref_list.json") as listed:
        preferences = {tool: frozenset(slots) for tool, slots in listed.items()}
    with reading(folder / "pref_group.json") as groups:
        rules = {name: _by_tool(group["rules"]) for name, group in groups.items()}
    with reading(folder / "query_singleturn.json") as texts:
        bare = {tool: MptQuery(tool, [{"role": "user", "content": text}]) for tool, text in texts.items()}
    with reading(folder / "query_multiturn.json") as dialogues:
        guided = [_guided(dialogue) for dialogue in dialogues]
    cases = []
    with reading(folder / "users.json") as users:
        for user in users:
            for task, tool, wanted in _targets(user, preferences, rules):
                name, slots = str(user["example_id"]), preferences.get(tool, frozenset()).union(wanted)
                if tool in bare:
                    cases.append(MptCase(name, task, FREE, bare[tool], wanted, slots))
                fitting = (
                    one for one in guided if one.query.tool == tool and not one.slots.isdisjoint(wanted)
                )
                dialogue = next(fitting, None)
                if dialogue:
                    cases.append(
                        MptCase(name, task, GUIDED, dialogue.query, {**wanted, **dialogue.stated}, slots)
                    )
    return cases


def mark(case: MptCase, answer: Mapping[str, Any]) -> tuple[Marks, Marks]:
    """The marks for the preference slots, and for the others."""

    def over(slots: set[str]) -> Marks:
        given, wanted = slots & answer.keys(), slots & case.wanted.keys()
        hits = sum(_same(answer[slot]) in case.wanted[slot] for slot in given & wanted)
        return Marks(hits, len(given) - hits, len(wanted) - hits)

    return over(set(case.preferences)), over({*answer, *case.wanted} - case.preferences)


def misses(case: MptCase, answer: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each preference slot that is left out, wrong or extra."""
    for slot in sorted(case.preferences):
        if slot in case.wanted and slot not in answer:
            yield slot, "left out"
        elif slot in answer and _same(answer[slot]) not in case.wanted.get(slot, ()):
            yield slot, "wrong" if slot in case.wanted else "extra"


def _targets(
    user: Mapping[str, Any],
    preferences: Mapping[str, frozenset[str]],
    rules: Mapping[str, Mapping[str, Wanted]],
) -> Iterator[tuple[str, str, Wanted]]:
    for tool, arguments in map(parse_call, user["api_calls"]):
        repeated = {slot: value for slot, value in arguments.items() if slot in preferences.get(tool, ())}
        if repeated:
            yield "recall", tool, _exactly(repeated)
    for label in user["api_calls_pref"]:
        group = rules[label["value_group"]]
        shown = dict.fromkeys((item["domain"], item["slot"]) for item in label["evidence"])
        for tool, slot in shown:
            yield "induction", tool, {slot: group[tool][slot]}
        for tool, wanted in group.items():
            if all(tool != seen for seen, _ in shown):
                yield "transfer", tool, wanted


def _by_tool(rules: Sequence[Mapping[str, Any]]) -> Mapping[str, Wanted]:
    tools: dict[str, dict[str, frozenset[str]]] = {}
    for rule in rules:
        slots = tools.setdefault(rule["domain"], {})
        slots[rule["slot"]] = slots.get(rule["slot"], frozenset()) | {_same(rule["value"])}
    return tools


def _guided(dialogue: Mapping[str, Any]) -> _Guided:
    call, slots = parse_call(dialogue["api_call"][0]), frozenset(t["slot"] for t in dialogue["target"])
    return _Guided(MptQuery(call.tool, messages_of(dialogue["query"])), slots, _exactly(call.arguments))


def _exactly(arguments: Mapping[str, Any]) -> Wanted:
    return {slot: frozenset([_same(value)]) for slot, value in arguments.items()}


def _same(value: object) -> str:
    """Spell a value for comparison. The release mixes true with "True", and 1 with "1"."""
    return fold(str(value))
