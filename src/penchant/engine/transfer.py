"""Importing a log or an export into a store."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from penchant.errors import brief
from penchant.evidence import Call, Record, Statement
from penchant.evidence.logs import Log, read_log
from penchant.stores import Store
from penchant.tools import Argument, Catalogue

MAX_LISTED = 1000  # Distinct unknown names of each kind; the rest are counted together.
OTHERS = "…"


@dataclass(frozen=True)
class ImportReport:
    """What an import did. ``read - added`` records were in the store already.

    The three mappings count what today's schema lacks, by ``tool``, ``tool.argument`` and
    ``tool.argument=value``. It was stored all the same, and the model skips it.
    """

    read: int
    added: int
    users: int
    unknown_tools: Mapping[str, int]
    unknown_arguments: Mapping[str, int]
    unknown_values: Mapping[str, int]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def import_log(
    store: Store,
    catalogue: Catalogue,
    log: Log,
    *,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    on_progress: Callable[[int], object] | None = None,
) -> ImportReport:
    """Store every record of a log or an export, or none of them. See ``read_log`` for the options."""
    tally = Tally(catalogue)
    records = read_log(log, catalogue, columns=columns, day_first=day_first, on_progress=on_progress)
    return tally.report(added=store.append(tally.through(records)))


class Tally:
    """Counts records as they pass, and whatever in them the catalogue lacks."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._read = 0
        self._users: set[str | None] = set()
        self._tools, self._arguments, self._values = Counter[str](), Counter[str](), Counter[str]()

    def through(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._read += 1
            self._users.add(record.user)
            if isinstance(record, Call):
                self._compare(record.tool, record.arguments)
            elif isinstance(record, Statement) and record.tool is not None:
                self._compare(record.tool, {record.argument: record.value})
            yield record

    def report(self, added: int) -> ImportReport:
        unknown = (dict(counts.most_common()) for counts in (self._tools, self._arguments, self._values))
        return ImportReport(self._read, added, len(self._users - {None}), *unknown)

    def _compare(self, name: str, arguments: Mapping[str, Any]) -> None:
        if (tool := self._catalogue.get(name)) is None:
            _count(self._tools, name)
            return
        for path, value in tool.flatten(arguments).items():
            if path in tool.arguments:
                for stranger in _strangers(tool.arguments[path], value):
                    _count(self._values, f"{name}.{path}={brief(stranger, 60)}")
            elif value != {}:
                _count(self._arguments, f"{name}.{path[:200]}")


def _strangers(argument: Argument, value: Any) -> list[Any]:
    """The value, or those of its elements, that the argument cannot take. Free text can be anything."""
    domain = argument.domain
    if domain.values is None and domain.type in ("string", "opaque"):
        return []
    elements = value if domain.many and isinstance(value, list) else [value]
    return [element for element in elements if element is not None and domain.canonical(element) is None]


def _count(counts: Counter[str], name: str) -> None:
    counts[name if name in counts or len(counts) < MAX_LISTED else OTHERS] += 1
