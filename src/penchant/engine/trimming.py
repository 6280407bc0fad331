"""``keep="used"``: storing of each record only what the model and the rules read."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from penchant.engine.rules import budgets
from penchant.engine.rules.rulebook import Rulebook
from penchant.evidence import Call, Record, Statement
from penchant.language import Topic
from penchant.models import GIVEN, REQUEST, PreferenceModel, arguments_in
from penchant.tools import MAX_LABEL, Argument, Tool, Value
from penchant.vocabulary import is_secret

MAX_WORDS = 3  # Of a name, such as a payee or a city.


def trimmed(rulebook: Rulebook, record: Record) -> Record:
    """A call without its texts and unknown arguments, or a statement without its quote."""
    if isinstance(record, Statement):
        return replace(record, quote=None)
    if not isinstance(record, Call):
        return record
    tool, model = rulebook.tools.present(record.tool), rulebook.journal.model
    if tool is None:
        return replace(record, arguments={}, context={}, offered={}, allowed={}, options={})
    whole = {*record.options, *budgets.paths_counted(tool, rulebook.in_force(record.user, tool.name))}
    kept = _used(model, tool, tool.flatten(record.arguments), whole)
    context = _facts({key: value for key, value in record.context.items() if key not in (REQUEST, GIVEN)})
    given = _used(model, tool, arguments_in(record.context), ())
    return replace(
        record,
        arguments=tool.nest(kept),
        context=context | ({GIVEN: [list(pair) for pair in given.items()]} if given else {}),
        offered={path: value for path, value in record.offered.items() if _is_plain(tool, path, kept)},
    )


def _is_plain(tool: Tool, path: str, kept: Mapping[str, Any]) -> bool:
    """Is it a place in a line, a closed choice or a kept value? An array's other fields may be texts."""
    argument = tool.arguments.get(tool.former.get(path, path))
    return argument is None or argument.domain.is_closed or (path in kept and argument.domain.is_countable)


def _used(
    model: PreferenceModel, tool: Tool, values: Mapping[str, Any], whole: Collection[str]
) -> dict[str, Any]:
    kept = {}
    for path, value in values.items():
        argument = tool.all_arguments.get(tool.former.get(path, path))
        if argument is None:
            continue
        fields = {a.keys[-1]: a for a in tool.line_arguments.values() if a.array == argument.path}
        if argument.path in whole or _is_used(model, tool, argument, value):
            kept[path] = value
        elif fields and isinstance(value, list):
            kept[path] = [_line(model, tool, fields, line) for line in value]
    return kept


def _line(model: PreferenceModel, tool: Tool, fields: Mapping[str, Argument], line: Any) -> dict[str, Any]:
    entries = line.items() if isinstance(line, Mapping) else ()
    return {
        name: value
        for name, value in entries
        if name in fields and _is_used(model, tool, fields[name], value)
    }


def _is_used(model: PreferenceModel, tool: Tool, argument: Argument, value: Any) -> bool:
    """Is it a preference, or a number or a short label that one could depend on? A secret never counts."""
    if model.is_preference(argument.slot):
        return True
    is_label = not argument.domain.many and argument.domain.canonical(value) is not None
    is_name = argument.domain.is_closed or _is_name(value)
    return is_label and is_name and not (Topic(argument, tool).is_content or is_secret(argument))


def _facts(context: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _facts(value) if isinstance(value, Mapping) else value
        for key, value in context.items()
        if isinstance(value, Mapping) or (isinstance(value, Value) and _is_name(value))
    }


def _is_name(value: object) -> bool:
    return len(str(value)) <= MAX_LABEL and len(str(value).split()) <= MAX_WORDS
