"""A rule on a trait, rewritten for each argument that is linked to it."""

from collections.abc import Iterator, Mapping
from typing import Any

from penchant.constraints import Apply, compiled, literals, parse, spelled, substitute, typecheck, windows
from penchant.errors import InvalidInput, unknown
from penchant.tools import Argument, Catalogue, Tool, Value, fold
from penchant.vocabulary import Link, PreferenceGraph


def check_wording(catalogue: Catalogue, graph: PreferenceGraph, expression: str, trait: str) -> None:
    """Refuse a rule that is not about the trait, or that names a value which no linked argument has."""
    common = [name for name, known in graph.traits.items() if known.kind == "value"]
    if trait not in common:
        raise unknown("common-value trait", trait, common)
    if windows(expression):
        raise InvalidInput("A budget is for a tool or a pattern of tools, not for a trait.")
    if trait not in typecheck(expression, _variable(trait, {})).paths:
        raise InvalidInput(f"A rule on the trait {trait} must mention {trait}.")
    if not _is_counted(expression, trait):
        _check_values(catalogue, graph, expression, trait)


def _check_values(catalogue: Catalogue, graph: PreferenceGraph, expression: str, trait: str) -> None:
    """Refuse a misspelt value, which would forbid nothing. Any value passes if a linked argument is open."""
    domains = [(catalogue.argument(link.slot).domain, link.meanings) for link in links_to(graph, trait)]
    if not all(domain.is_closed for domain, _ in domains):
        return
    values = [meanings.get(value, value) for domain, meanings in domains for value in domain.options]
    text = substitute(expression, trait, trait, trait, dict(_synonyms(graph, trait)))
    problem = compiled(text, _variable(trait, {"enum": values}))
    if isinstance(problem, str):
        raise InvalidInput(f"The rule does not fit the trait {trait}. {problem}")


def links_to(graph: PreferenceGraph, trait: str) -> list[Link]:
    return [link for link in graph.links_to(trait) if link.weight and link.trait.kind == "value"]


def rewritten(expression: str, link: Link, argument: Argument, graph: PreferenceGraph) -> str:
    """``party_size <= 4`` as ``number(guests) <= 4``, for a tool whose ``guests`` is a string."""
    trait, name = link.trait.name, spelled(argument.keys)
    text = substitute(expression, trait, trait, trait, dict(_synonyms(graph, trait)))
    value = plain = "each_" if argument.domain.many else name
    counted = _is_counted(text, trait)
    if link.meanings or not counted:  # With no table too: this tool may lack a value that the rule names.
        value = f"means({value}, {_relevant(link.meanings, text)!r})"
    if counted and argument.domain.holds_strings:
        value = f"number({value})"
    text = substitute(text, trait, value, plain, {})
    return f"all(({text}) for each_ in {name})" if argument.domain.many else text


def _synonyms(graph: PreferenceGraph, trait: str) -> Iterator[tuple[str, Value]]:
    """Each tool's spellings of the trait's values, so that a rule may say ``"es"`` for ``"spanish"``."""
    meanings = [pair for link in links_to(graph, trait) for pair in link.meanings.items()]
    yield from ((fold(spelling), meaning) for spelling, meaning in meanings)
    yield from ((fold(meaning), meaning) for _, meaning in meanings)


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
