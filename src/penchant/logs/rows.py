"""One row of a log as a ``Call``."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache, partial
from typing import Any

from penchant import validate
from penchant.errors import InvalidInput, brief
from penchant.evidence.records import Call, Source, digest
from penchant.logs import cells
from penchant.logs.columns import Layout, layout_of, loose, missing_time
from penchant.logs.conventions import Conventions
from penchant.logs.dates import parse_time
from penchant.logs.tables import MAX_COLUMNS, Cells
from penchant.tools import Catalogue, Domain, Tool, Value
from penchant.tools.values import fold


def call_record(
    user: object,
    tool: object,
    arguments: object,
    *,
    session: object = None,
    at: object,
    source: object = Source.USER,
    context: object = None,
    id: object,
) -> Call:
    """A call made of checked, private copies. ``arguments`` and ``context`` may be JSON text."""
    return Call(
        id=validate.name(id, "id"),
        user=validate.name(user, "user"),
        at=validate.moment(at),
        tool=validate.name(tool, "tool"),
        arguments=validate.mapping(_parsed(arguments, "arguments"), "arguments"),
        session=None if session is None else validate.name(session, "session"),
        source=validate.member(Source, source, "source"),
        context=validate.mapping(_parsed(context, "context"), "context"),
    )


class RowReader:
    """Reads the rows of one log, in order."""

    def __init__(
        self,
        catalogue: Catalogue,
        columns: Mapping[str, str],
        conventions: Conventions,
        on_undated: Callable[[], object],
    ) -> None:
        self._on_undated = on_undated
        self._catalogue, self._columns, self._conventions = catalogue, columns, conventions
        self._tool_name = _matcher(list(catalogue))
        self._argument_names: dict[str, Callable[[str], str]] = {}
        self._layout = lru_cache(maxsize=256)(self._find_layout)
        self._seen: dict[int, int] = {}
        self._clock = datetime.now(UTC)

    def check_header(self, names: Sequence[str]) -> None:
        self._layout(tuple(names), True)

    def call(self, row: Mapping[str, Any]) -> Call:
        table = isinstance(row, Cells)
        layout = self._layout(tuple(row), table)
        given = {field: _field(field, row[column], table) for field, column in layout.fields.items()}
        name = given["tool"]
        tool = self._catalogue.get(name := self._tool_name(name.strip())) if isinstance(name, str) else None
        if dated := "at" in layout.fields:
            at = parse_time(
                row[layout.fields["at"]], partial(self._conventions.day_first, layout.fields["at"])
            )
        else:
            self._check_undated(row, layout, tool)
            self._on_undated()
            at = self._clock = self._clock + timedelta(microseconds=1)  # Row order is time order.
        context = _mapping(given.get("context"), "context")
        context |= {key: v for key, c in layout.context.items() if (v := self._value(row, c)) is not None}
        call = call_record(
            given["user"],
            name,
            self._arguments(row, layout, given.get("arguments"), tool),
            session=given.get("session"),
            at=at,
            source=Source.USER if given.get("source") is None else given["source"],
            context=context,
            id="pending" if given.get("id") is None else given["id"],
        )
        if given.get("id") is None:
            object.__setattr__(call, "id", self._id(call, dated))  # Nobody else has seen the record yet.
        return call

    def _find_layout(self, names: tuple[str, ...], table: bool) -> Layout:
        if len(names) > MAX_COLUMNS:
            raise InvalidInput(f"the record has more fields than the limit of {MAX_COLUMNS:,}.")
        if not all(isinstance(name, str) for name in names):
            raise InvalidInput(f"a record's names must be strings: {brief(names)}.")
        return layout_of(names, self._columns, table)

    def _check_undated(self, row: Mapping[str, Any], layout: Layout, tool: Tool | None) -> None:
        """A column that is named like a time must be an argument of this row's own tool, or blank."""
        for column in layout.times:
            blank = _field("at", row[column], table=True) is None
            if not (blank or (tool and self._spelling(tool)(column) in tool.arguments)):
                raise missing_time(column)

    def _arguments(self, row: Mapping[str, Any], layout: Layout, whole: Any, tool: Tool | None) -> Any:
        arguments = _mapping(whole, "arguments")
        spelling = self._spelling(tool) if tool else str
        if tool and not arguments.keys() <= tool.arguments.keys():
            respelt = {spelling(key) if isinstance(key, str) else key: v for key, v in arguments.items()}
            if len(respelt) == len(arguments):
                dotted = any("." in str(key) for key in respelt.keys() - arguments.keys())
                arguments = (
                    tool.nest(tool.flatten(validate.mapping(respelt, "arguments"))) if dotted else respelt
                )
        spread = {}
        for written, column in (layout.others | layout.arguments).items():
            argument = tool.arguments.get(spelling(written)) if tool else None
            if argument or written in layout.arguments or "arguments" not in layout.fields:
                value = self._value(row, column, argument.domain if argument else None)
                # A table has a column for every tool's arguments, and "NULL" in those of the others.
                if value is not None and (
                    argument or not (isinstance(value, str) and cells.is_missing(value))
                ):
                    spread[spelling(written)] = value
        return (tool.nest(spread) if tool else spread) | arguments

    def _value(self, row: Mapping[str, Any], column: str, domain: Domain | None = None) -> Any:
        if not isinstance(row, Cells):
            return row[column]
        if domain and domain.type in ("integer", "number") and not domain.many:
            self._conventions.note_number(column, row[column])
        if domain and domain.format == "date" and not domain.many and not cells.is_missing(row[column]):
            # A spreadsheet respells every date in a file, not only those that say when a call was made.
            with suppress(InvalidInput):
                day = parse_time(row[column], partial(self._conventions.day_first, column))
                if day.time() == time():
                    return day.date().isoformat()
        decimal_comma = partial(self._conventions.decimal_comma, column, separator=row.separator)
        return cells.typed(row[column], domain, decimal_comma)

    def _spelling(self, tool: Tool) -> Callable[[str], str]:
        if tool.name not in self._argument_names:
            parents = [argument.keys[0] for argument in tool.arguments.values()]
            self._argument_names[tool.name] = _matcher([*tool.arguments, *parents])
        return self._argument_names[tool.name]

    def _id(self, call: Call, dated: bool) -> str:
        """The same for the same call in any spelling or format. Repeats within one log are numbered."""
        content = content_id(call, dated)
        key = int(content, 16)
        repeats = self._seen[key] = self._seen.get(key, 0) + 1
        return content if repeats == 1 else f"{content}-{repeats}"


def content_id(call: Call, dated: bool) -> str:
    at = call.at.isoformat() if dated else None
    what = _essence(call.arguments), _essence(call.context)
    return digest(call.user, call.session, at, loose(call.tool), call.source.value, *what)


def _matcher(names: list[str]) -> Callable[[str], str]:
    """Gives the schema's spelling of a name, if exactly one of its names is loosely the same."""

    def single(key: Callable[[str], str]) -> dict[str, str]:
        spellings: dict[str, set[str]] = {}
        for name in names:
            spellings.setdefault(key(name), set()).add(name)
        return {same: found.pop() for same, found in spellings.items() if same and len(found) == 1}

    def spelling(name: str) -> str:
        if len(name) > validate.MAX_NAME:
            return name
        return close.get(loose(name)) or rough.get(_unpunctuated(name), name)

    close, rough = single(loose), single(_unpunctuated)
    return spelling


def _unpunctuated(name: str) -> str:
    """``Seat Side``, ``seat/side`` and ``seat[side]`` are all ``seat.side``."""
    return re.sub(r"[./:>()\[\]]", "", loose(name))


def _field(field: str, value: Any, table: bool) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)  # pandas turns a column of ids with a gap in it into floats.
    if isinstance(value, str) and field not in ("user", "tool"):
        return None if not value.strip() or (table and cells.is_missing(value)) else value
    return value


def _parsed(value: object, what: str) -> object:
    return cells.structure(value, what) if isinstance(value, str) else value


def _mapping(value: object, what: str) -> dict[str, Any]:
    value = _parsed(_parsed(value, what), what)  # JSON text may itself have been quoted as JSON.
    return dict(value) if isinstance(value, Mapping) else validate.mapping(value, what)


def _essence(value: Any) -> Any:
    if isinstance(value, Value):
        return fold(value)
    if isinstance(value, dict):
        return {loose(key): _essence(item) for key, item in value.items() if item not in (None, "")}
    return value and [_essence(item) for item in value]
