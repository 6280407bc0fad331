"""Checking and recording what an experiment was asked to do."""

import os
from numbers import Integral

from penchant.engine import Policy
from penchant.errors import InvalidInput, brief
from penchant.tools import Catalogue

Folder = str | os.PathLike[str]


def whole(value: object, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InvalidInput(f"{name} must be a whole number of at least {least}, not {brief(value)}.")
    return int(value)


def policy_or_default(policy: object) -> Policy:
    if policy is not None and not isinstance(policy, Policy):
        raise InvalidInput(f"policy must be a Policy, not {brief(policy)}.")
    return policy or Policy()


def described(catalogue: Catalogue) -> list[object]:
    """All of the tools that a result can depend on, for naming checkpoints."""
    return [(tool.name, tool.description, tool.schema, tool.annotations) for tool in catalogue.values()]


def named(source: object) -> str | None:
    """How a report names an input. Reports get passed around, so a file's folders are left out."""
    if isinstance(source, str | os.PathLike):
        return os.path.basename(os.path.normpath(source))
    return None if source is None else "given in Python"
