"""One row of a log as a ``Call``."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache, partial
from typing import Any

from penchant import validate
from penchant.errors import InvalidInput, brief
from penchant.evidence import Call, Source, digest
from penchant.logs import cells
from penchant.logs.columns import ColumnMap, map_columns, missing_time
from penchant.logs.conventions import Conventions
from penchant.logs.dates import parse_time
from penchant.logs.tables import MAX_COLUMNS, Cells
from penchant.tools import Catalogue, Domain, Tool, Value, decoded, fold, loose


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
        self._column_map = lru_cache(maxsize=256)(self._map_columns)
        self._seen: dict[int, int] = {}
        self._clock = datetime.now(UTC)

    def check_header(self, names: Sequence[str]) -> None:
        self._column_map(tuple(names), True)

    def call(self, row: Mapping[str, Any]) -> Call:
        table = isinstance(row, Cells)
        columns = self._column_map(tuple(row), table)
        given = {field: _field(field, row[column], table) for field, column in columns.fields.items()}
        name, tool = given["tool"], None
        if isinstance(name, str):
            name = self._tool_name(name.strip())
            tool = self._catalogue.get(name)
        at = self._time(row, columns, tool)
        options, columns = _options(row, columns, tool)
        context = _mapping(given.get("context"), "context") | self._context_cells(row, columns)
        arguments = self._arguments(row, columns, given.get("arguments"), tool)
        id, session, source = given.get("id"), given.get("session"), given.get("source")
        call = Call(
            id="pending" if id is None else validate.name(id, "id"),
            user=validate.name(given["user"], "user"),
            at=validate.moment(at),
            tool=validate.name(name, "tool"),
            arguments=validate.mapping(arguments, "arguments"),
            session=None if session is None else validate.name(session, "session"),
            source=Source.USER if source is None else validate.member(Source, source, "source"),
            context=validate.mapping(context, "context"),
            options=validate.options(options),
            utc_offset=validate.utc_offset(at),
        )
        if id is None:
            made = self._id(call, dated="at" in columns.fields)
            object.__setattr__(call, "id", made)  # Nobody else has seen the record yet.
        return call

    def _map_columns(self, names: tuple[str, ...], table: bool) -> ColumnMap:
        if len(names) > MAX_COLUMNS:
            raise InvalidInput(f"the record has more fields than the limit of {MAX_COLUMNS:,}.")
        if not all(isinstance(name, str) for name in names):
            raise InvalidInput(f"a record's names must be strings: {brief(names)}.")
        return map_columns(names, self._columns, table)

    def _time(self, row: Mapping[str, Any], columns: ColumnMap, tool: Tool | None) -> datetime:
        """Read the row's time. A row without one is dated now, just after the row before it."""
        if "at" in columns.fields:
            column = columns.fields["at"]
            return parse_time(row[column], partial(self._conventions.day_first, column))
        self._check_undated(row, columns, tool)
        self._on_undated()
        self._clock += timedelta(microseconds=1)
        return self._clock

    def _context_cells(self, row: Mapping[str, Any], columns: ColumnMap) -> dict[str, Any]:
        values = {key: self._value(row, column) for key, column in columns.context.items()}
        return {key: value for key, value in values.items() if value is not None}

    def _check_undated(self, row: Mapping[str, Any], columns: ColumnMap, tool: Tool | None) -> None:
        """Refuse a filled column that is named like a time, unless it is an argument of the row's tool."""
        for column in columns.times:
            blank = _field("at", row[column], table=True) is None
            if not (blank or (tool and self._spelling(tool)(column) in tool.arguments)):
                raise missing_time(column)

    def _arguments(self, row: Mapping[str, Any], columns: ColumnMap, whole: Any, tool: Tool | None) -> Any:
        """Join the arguments that one cell holds together with those that have columns of their own."""
        arguments = _mapping(whole, "arguments")
        if tool is None:
            return self._argument_cells(row, columns, None) | arguments
        arguments = self._respell(arguments, tool)
        return tool.nest(self._argument_cells(row, columns, tool)) | arguments

    def _respell(self, arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
        """Give the arguments the schema's names, unless two would then share one."""
        if arguments.keys() <= tool.arguments.keys():
            return arguments
        spelling = self._spelling(tool)
        respelt = {spelling(key) if isinstance(key, str) else key: value for key, value in arguments.items()}
        if len(respelt) != len(arguments):
            return arguments
        if any("." in str(key) for key in respelt.keys() - arguments.keys()):
            return tool.nest(tool.flatten(validate.mapping(respelt, "arguments")))
        return respelt

    def _argument_cells(
        self, row: Mapping[str, Any], columns: ColumnMap, tool: Tool | None
    ) -> dict[str, Any]:
        """Read the arguments that have columns of their own, by path."""
        spelling, known = (self._spelling(tool), tool.arguments) if tool else (str, {})
        values = {}
        for written, column in (columns.others | columns.arguments).items():
            path = spelling(written)
            if path in known:
                value = self._value(row, column, known[path].domain)
            elif written in columns.arguments or "arguments" not in columns.fields:
                value = self._value(row, column)
                # A table has a column for every tool's arguments, and "NULL" in those of the others.
                if isinstance(value, str) and cells.is_missing(value):
                    continue
            else:
                continue
            if value is not None:
                values[path] = value
        return values

    def _value(self, row: Mapping[str, Any], column: str, domain: Domain | None = None) -> Any:
        if not isinstance(row, Cells):
            return row[column]
        single = None if domain is None or domain.many else domain
        if single and single.is_numeric:
            self._conventions.note_number(column, row[column])
        if single and single.format == "date" and not cells.is_missing(row[column]):
            # A spreadsheet respells every date in a file, not only those that say when a call was made.
            with suppress(InvalidInput):
                day = parse_time(row[column], partial(self._conventions.day_first, column))
                if day.astimezone(UTC).time() == time():
                    return day.astimezone(UTC).date().isoformat()
        decimal_comma = partial(self._conventions.decimal_comma, column, separator=row.separator)
        return cells.typed(row[column], domain, decimal_comma)

    def _spelling(self, tool: Tool) -> Callable[[str], str]:
        if tool.name not in self._argument_names:
            parents = [argument.keys[0] for argument in tool.arguments.values()]
            self._argument_names[tool.name] = _matcher([*tool.arguments, *parents])
        return self._argument_names[tool.name]

    def _id(self, call: Call, dated: bool) -> str:
        """Make an id from the call's content, whatever its spelling. Repeats within one log are numbered."""
        content = content_id(call, dated)
        key = int(content, 16)
        repeats = self._seen[key] = self._seen.get(key, 0) + 1
        return content if repeats == 1 else f"{content}-{repeats}"


def _options(row: Mapping[str, Any], columns: ColumnMap, tool: Tool | None) -> tuple[Any, ColumnMap]:
    """What was on offer, and the row's other columns. A tool may have an argument of that name instead."""
    names = {
        name: column
        for name, column in (columns.others | columns.arguments).items()
        if loose(name) == "options"
    }
    if not names or tool is None or any(loose(a.keys[0]) == "options" for a in tool.arguments.values()):
        return None, columns
    name, column = names.popitem()
    offers = decoded(row[column])
    if not isinstance(offers, Mapping) or not offers.keys() & tool.arguments.keys():
        return None, columns
    others, arguments = (
        {n: c for n, c in part.items() if n != name} for part in (columns.others, columns.arguments)
    )
    return offers, columns._replace(others=others, arguments=arguments)


def content_id(call: Call, dated: bool) -> str:
    """A digest of a call that does not depend on how its log spelled names and values."""
    at = call.at.isoformat() if dated else None
    what = _folded(call.arguments), _folded(call.context)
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
    """Drop punctuation, so that ``Seat Side``, ``seat/side`` and ``seat[side]`` are all ``seat.side``."""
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


def _folded(value: Any) -> Any:
    if isinstance(value, Value):
        return fold(value)
    if isinstance(value, dict):
        return {loose(key): _folded(item) for key, item in value.items() if item not in (None, "")}
    return value and [_folded(item) for item in value]
