"""Old names of tools and arguments, so that what was stored under them still counts."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penchant.errors import InvalidInput, brief, unknown
from penchant.tools.catalogue import Catalogue, Slot, Tool

log = logging.getLogger("penchant")


def with_aliases(catalogue: Catalogue, aliases: Any) -> Catalogue:
    """Copy a catalogue, adding ``{"old_tool": "tool", "tool.old_argument": "tool.argument"}``."""
    _check_aliases(aliases)
    tools = {old: new for old, new in aliases.items() if new in catalogue}
    for old in tools:
        if old in catalogue:
            raise InvalidInput(f"{brief(old)} cannot be an alias, since a tool still has that name.")
    paths: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for old in aliases.keys() - tools.keys():
        slot, path = _renamed_argument(catalogue, tools, old, aliases[old])
        paths[slot.tool][path] = slot.argument
        for field in catalogue[slot.tool].line_arguments.values():  # They move with their array.
            if field.array == slot.argument:
                paths[slot.tool].setdefault(f"{path}[].{field.keys[-1]}", field.path)
    renamed = (replace(tool, former={**tool.former, **paths[name]}) for name, tool in catalogue.items())
    return Catalogue(renamed, catalogue.former | tools)


def extended(catalogue: Catalogue, new: Catalogue, aliases: Any) -> Catalogue:
    """Add tools in place of those with the same names, and of those that ``aliases`` rename."""
    _check_aliases(aliases)
    for old in (old for old, now in aliases.items() if now in new and catalogue.present(old) is None):
        log.warning(
            "%s Its alias serves only what is stored under that name.", unknown("tool", old, catalogue)
        )
    tools = {name: tool for name, tool in catalogue.items() if aliases.get(name) not in new} | dict(new)
    # A name that is in use again stands for nothing older.
    former = {old: aliases.get(now, now) for old, now in catalogue.former.items() if old not in tools}
    renamed = with_aliases(Catalogue(tools.values(), former), aliases)
    return Catalogue((_with_history(tool, catalogue, renamed) for tool in renamed.values()), renamed.former)


def _with_history(tool: Tool, before: Catalogue, after: Catalogue) -> Tool:
    """The tool with the older names of its arguments too, through a chain of renamings."""
    earlier = [old for name, old in before.items() if after.former.get(name, name) == tool.name]
    paths = {old: tool.former.get(now, now) for known in earlier for old, now in known.former.items()}
    kept = {old: now for old, now in paths.items() if old not in tool.all_arguments}
    return replace(tool, former={**kept, **tool.former}) if kept else tool


def _check_aliases(aliases: Any) -> None:
    if not isinstance(aliases, Mapping) or not all(isinstance(n, str) for n in (*aliases, *aliases.values())):
        raise InvalidInput(f"aliases must map old names to new ones, not {brief(aliases)}.")


def _renamed_argument(catalogue: Catalogue, tools: Mapping[str, str], old: str, new: str) -> tuple[Slot, str]:
    """The argument that ``new`` names, and the path that ``old`` gave it. A tool's name may hold dots."""
    slots = {str(argument.slot): argument.slot for argument in catalogue.all_arguments()}
    for name in (name for name in (*catalogue, *tools) if old.startswith(f"{name}.")):
        tool, path = catalogue[tools.get(name, name)], old.removeprefix(f"{name}.")
        slot = slots.get(new) or slots.get(f"{tool.name}.{new}")
        if slot is not None and slot.tool == tool.name:
            if path in tool.all_arguments:
                raise InvalidInput(f"{brief(old)} cannot be an alias, since that argument still exists.")
            return slot, path
    if new in slots:
        raise InvalidInput(f"The alias {brief(old)} must be an argument of the same tool as {brief(new)}.")
    raise unknown(f"tool or argument for the alias {brief(old)}:", new, [*catalogue, *slots])
