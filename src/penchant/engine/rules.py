"""The life of a rule, as pure functions: making one, what it binds, conflicts, and going stale."""

import keyword
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from penchant.constraints import Checker
from penchant.constraints.conditions import Linked, compiled, source, title
from penchant.constraints.search import Memo
from penchant.constraints.syntax import Mistake, parse, substitute
from penchant.constraints.tree import Apply, literals
from penchant.constraints.typecheck import typecheck
from penchant.constraints.verdict import Undecided
from penchant.errors import InvalidInput, RuleConflict, brief, unknown
from penchant.evidence import Rule, Status, digest
from penchant.evidence.validate import moment
from penchant.models.graph import PreferenceGraph
from penchant.models.links import Link
from penchant.tools import Argument, Catalogue, Tool, Value
from penchant.tools.domain import fold

MAX_LENGTH = 2000  # Characters in a rule, and in its reason.
MAX_RULES = 200  # That bind one user's calls of one tool.

_LINKED = Memo(4096)


def new_rule(
    catalogue: Catalogue,
    graph: PreferenceGraph,
    user: str | None,
    tool: str | None,
    expression: str,
    *,
    trait: str | None = None,
    reason: str | None = None,
    expires: datetime | str | None = None,
    at: datetime,
    status: Status = Status.ACCEPTED,
) -> Rule:
    """A rule that is well formed and well typed. Its id ignores spacing, quotes and the reason."""
    if (tool is None) == (trait is None):
        raise InvalidInput("A rule is about either a tool or a trait: give exactly one of them.")
    expression = _text(expression, "rule")
    reason = None if reason in (None, "") else _text(reason, "reason")
    until = None if expires is None else moment(expires, "expires")
    try:
        identity = digest("rule", user, tool, trait, parse(expression).text, until)
        rule = Rule(
            id=identity,
            user=user,
            at=at,
            status=status,
            tool=tool,
            expression=expression,
            trait=trait,
            reason=reason,
            expires=until,
        )
        if tool is not None:
            typecheck(expression, catalogue.tool(tool))
        else:
            _check_trait_rule(catalogue, graph, rule, trait or "")
    except Mistake as mistake:
        raise mistake.located(expression) from None
    return rule


def expired(rule: Rule, now: datetime) -> bool:
    return rule.expires is not None and rule.expires <= now


def binding(
    catalogue: Catalogue, graph: PreferenceGraph, rules: Iterable[Rule], tool_name: str, now: datetime
) -> tuple[Rule, ...]:
    """Of some accepted rules, those in force on a tool, with trait rules rewritten onto its arguments."""
    found: list[Rule] = []
    for rule in rules:
        if not expired(rule, now):
            if rule.trait is not None:
                links = (link for link in _links(graph, rule.trait) if link.slot.tool == tool_name)
                found += [_onto(rule, link, catalogue, graph) for link in links]
            elif rule.tool == tool_name:
                found.append(rule)
    return tuple(found)


def admit(
    checker: Checker,
    catalogue: Catalogue,
    graph: PreferenceGraph,
    rules: Sequence[Rule],
    new: Rule,
    now: datetime,
) -> None:
    """Refuse a rule that would leave no way to call some tool, or of which that cannot be ruled out."""
    if expired(new, now):
        raise InvalidInput(
            f"The rule {title(new)} would never bind: it expired at {new.expires:%Y-%m-%d %H:%M} UTC."
        )
    if reason := stale(catalogue, graph, [new]).get(new.id):
        raise InvalidInput(f"The rule {title(new)} no longer fits. {reason}")
    others = [rule for rule in rules if rule.id != new.id]
    originals = {rule.id: rule for rule in (*others, new)}
    for name in dict.fromkeys(rule.tool for rule in _on_tools(catalogue, graph, new)):
        tool = catalogue.tool(name or "")
        bound = list(binding(catalogue, graph, others, tool.name, now))
        if len({rule.id for rule in bound}) >= MAX_RULES:
            raise InvalidInput(f"{tool.name} already has {MAX_RULES} rules, which is the limit.")
        for part in binding(catalogue, graph, [new], tool.name, now):
            try:
                core = checker.conflict(tool, bound, part)
            except Undecided as reason:
                raise InvalidInput(
                    f"It is unknown whether any call could keep the rule {title(new)}: {reason}."
                ) from None
            if ids := list(dict.fromkeys(rule.id for rule in core)):
                named = " and ".join(
                    title(originals[id]) + " for everybody" * (originals[id].user is None) for id in ids
                )
                raise RuleConflict(f"No call of {tool.name} that fits its schema could satisfy {named}.", ids)
            bound.append(part)


def stale(catalogue: Catalogue, graph: PreferenceGraph, rules: Iterable[Rule]) -> dict[str, str]:
    """Why each rule that no longer fits the tools does not, by id."""
    reasons = {}
    for rule in rules:
        parts = _on_tools(catalogue, graph, rule)
        if not parts:
            reasons[rule.id] = f"No argument is linked to the trait {brief(rule.trait)} any more."
        for part in parts:
            if part.tool is None or part.tool not in catalogue:
                reasons[rule.id] = str(unknown("tool", part.tool, catalogue))
            elif isinstance(problem := compiled(source(part), catalogue[part.tool]), str):
                reasons[rule.id] = problem
    return reasons


def clear_caches() -> None:
    """Forget every rewritten rule, since it holds a user's words."""
    _LINKED.clear()


def _text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"The {what} must be a non-empty string, not {brief(value)}.")
    if len(value) > MAX_LENGTH:
        raise InvalidInput(f"The {what} is longer than the limit of {MAX_LENGTH:,} characters.")
    return value.strip()


def _check_trait_rule(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule, trait: str) -> None:
    common = [name for name, known in graph.traits.items() if known.kind == "value"]
    if trait not in common:
        raise unknown("common-value trait", trait, common)
    if trait not in typecheck(rule.expression, _variable(trait, {})).paths:
        raise InvalidInput(f"A rule on the trait {trait} must mention {trait}.")
    domains = [(catalogue.argument(link.slot).domain, link.meanings) for link in _links(graph, trait)]
    if not _is_counted(rule.expression, trait) and all(domain.values for domain, _ in domains):
        # A misspelt value would forbid nothing.
        values = [meanings.get(value, value) for domain, meanings in domains for value in domain.values or ()]
        text = substitute(rule.expression, trait, trait, trait, dict(_synonyms(graph, trait)))
        if isinstance(problem := compiled(text, _variable(trait, {"enum": values})), str):
            raise InvalidInput(f"The rule does not fit the trait {trait}. {problem}")
    if reason := stale(catalogue, graph, [rule]).get(rule.id):
        raise InvalidInput(f"The rule does not fit the arguments that are linked to {trait}. {reason}")


def _on_tools(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule) -> list[Rule]:
    """A rule itself, or a trait rule as one rule for each linked argument."""
    if rule.trait is None:
        return [rule]
    return [_onto(rule, link, catalogue, graph) for link in _links(graph, rule.trait)]


def _links(graph: PreferenceGraph, trait: str) -> list[Link]:
    return [link for link in graph.links_to(trait) if link.weight and link.trait.kind == "value"]


def _synonyms(graph: PreferenceGraph, trait: str) -> Iterator[tuple[str, Value]]:
    """Each tool's spellings of the trait's values, so that a rule may say ``"es"`` for ``"spanish"``."""
    meanings = [pair for link in _links(graph, trait) for pair in link.meanings.items()]
    yield from ((fold(spelling), meaning) for spelling, meaning in meanings)
    yield from ((fold(meaning), meaning) for _, meaning in meanings)


def _onto(rule: Rule, link: Link, catalogue: Catalogue, graph: PreferenceGraph) -> Linked:
    argument = catalogue.argument(link.slot)

    def linked() -> tuple[PreferenceGraph, Linked]:
        own = {field.name: getattr(rule, field.name) for field in fields(Rule)}
        own["tool"] = link.slot.tool
        return graph, Linked(**own, rewritten=_rewrite(rule.expression, link, argument, graph))

    # The entry holds the graph, which keeps its id from being used again.
    return _LINKED.get((rule, argument, id(graph)), linked)[1]


def _rewrite(expression: str, link: Link, argument: Argument, graph: PreferenceGraph) -> str:
    """``party_size <= 4`` as ``number(guests) <= 4``, for a tool whose ``guests`` is a string."""
    trait, name = link.trait.name, spelled(argument.keys)
    text = substitute(expression, trait, trait, trait, dict(_synonyms(graph, trait)))
    value = plain = "each_" if argument.domain.many else name
    counted = _is_counted(text, trait)
    if link.meanings or not counted:  # With no table too: this tool may lack a value that the rule names.
        value = f"means({value}, {_relevant(link.meanings, text)!r})"
    if counted and argument.domain.type == "string":
        value = f"number({value})"
    text = substitute(text, trait, value, plain, {})
    return f"all(({text}) for each_ in {name})" if argument.domain.many else text


def _relevant(meanings: Mapping[Value, Value], expression: str) -> list[list[Value]]:
    """A table of hundreds of spellings, cut to those that a rule of plain comparisons can tell apart."""
    tree = parse(expression)
    plain = all(
        part.op in ("and", "or", "not", "==", "in") for part in tree.walk() if isinstance(part, Apply)
    )
    named = literals([tree])
    return [[spelling, meaning] for spelling, meaning in meanings.items() if not plain or meaning in named]


def _is_counted(expression: str, trait: str) -> bool:
    """Does a rule treat its trait as a number? Then a string such as ``"4"`` is read as one."""
    as_number, as_string = (compiled(expression, _variable(trait, {"type": t})) for t in ("number", "string"))
    if isinstance(as_number, str):
        return False
    return isinstance(as_string, str) or as_number.text != as_string.text


def _variable(trait: str, schema: dict[str, Any]) -> Tool:
    """A stand-in tool whose one argument is the trait."""
    return Tool(f"a rule on {trait}", "", {"type": "object", "properties": {trait: schema}})


def spelled(keys: Sequence[str]) -> str:
    """How a rule names the argument at ``keys``."""
    if all(key.isidentifier() and not keyword.iskeyword(key) for key in keys):
        return ".".join(keys)
    return "arguments" + "".join(f"[{key!r}]" for key in keys)
