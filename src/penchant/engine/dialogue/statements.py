"""Checking what ``tell`` is given, and saying when it will have no effect."""

import logging
from dataclasses import replace
from typing import Any

from penchant.engine.deciding import updates
from penchant.engine.dialogue.listening import all_traits
from penchant.engine.policy import Policy
from penchant.errors import InvalidInput, brief, unknown
from penchant.evidence import Stance, Statement
from penchant.models import PreferenceModel
from penchant.tools import Argument, Tool, Value, decoded, fold
from penchant.vocabulary import known_meanings


def checked(model: PreferenceModel, said: Statement) -> Statement:
    """The statement with its value in the spelling of its argument or trait."""
    if said.expires is not None and said.expires <= said.at:
        raise InvalidInput(
            f"The statement would never hold: it expired at {said.expires:%Y-%m-%d %H:%M} UTC."
        )
    if said.tool is not None:
        argument = model.catalogue.tool(said.tool).argument(said.argument)
        return replace(said, value=_stated_value(argument, said.value))
    return _about_trait(model, said)


def _stated_value(argument: Argument, value: Any) -> Any:
    """A stated value in the schema's own spelling. Unlike history, a statement must fit today's schema."""
    domain = argument.domain
    if not domain.is_countable:
        raise InvalidInput(
            f"{argument.slot} holds objects, which cannot be a preference. Name one of its fields."
        )
    value = decoded(value) if domain.many else value
    if not (domain.many and isinstance(value, list)):
        return domain.require(str(argument.slot), value)
    if not value:
        raise InvalidInput(f"A statement about {argument.slot} needs at least one value.")
    return [domain.require(str(argument.slot), element) for element in value]


def _about_trait(model: PreferenceModel, said: Statement) -> Statement:
    if said.context:
        raise InvalidInput("A statement about a trait cannot have a context. Name a tool's argument.")
    if not isinstance(said.value, Value) or said.value == "":
        raise InvalidInput(f"The trait {said.argument} needs one value, not {brief(said.value)}.")
    trait = all_traits(model).get(said.argument)
    if trait is None:
        return said
    if trait.kind == "value":
        return replace(said, value=meaning(trait.name, said.value))
    if fold(said.value) not in map(fold, (trait.low, trait.high, "low", "high")):
        raise unknown(f"end of the trait {trait.name}:", said.value, (trait.low, trait.high))
    return said


def warn_if_idle(model: PreferenceModel, policy: Policy, said: Statement) -> None:
    """Log why a statement that was stored will fill nothing, if it will not."""
    reason = _why_idle(model, policy, said)
    if reason:
        logging.getLogger("penchant").warning(
            "The statement was stored, but it will not be filled in. %s", reason
        )


def _why_idle(model: PreferenceModel, policy: Policy, said: Statement) -> str | None:
    if said.tool is None:
        traits = all_traits(model)
        return None if said.argument in traits else str(unknown("trait", said.argument, traits))
    tool = model.catalogue[said.tool]
    slot, way = tool.argument(said.argument).slot, "To have it filled, name it in Policy(fill=[...])."
    if said.stance is Stance.AVOID:
        return None
    if not model.is_preference(slot):
        return f"{slot} is part of each request, not a preference. {way}"
    if said.argument in updates.untouched(tool, {}, policy):
        return f"{tool.name} is an update, which changes only what was asked. {way}"
    return None


def meaning(trait: str, value: Value) -> Value:
    """What a spelling such as "es" means as a common value: "spanish"."""
    tool = Tool("", "", {"type": "object", "properties": {trait: {"enum": [value]}}})
    return (known_meanings(trait, tool, tool.arguments[trait]) or {}).get(value, value)
