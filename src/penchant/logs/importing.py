"""Importing a log or an export into a store."""

import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from penchant.errors import brief
from penchant.evidence import Call, Mark, Record, Rule, Statement
from penchant.logs.reading import Log, read_log
from penchant.logs.rereading import Rereading, has_own_id
from penchant.stores import Store
from penchant.tools import Argument, Catalogue

MAX_LISTED = 1000  # Distinct unknown names of each kind; the rest are counted together.
OTHERS = "…"

RuleIds = Mapping[str | None, set[str]]  # By owner.


@dataclass(frozen=True)
class ImportReport:
    """What an import did. ``read - added`` records were in the store already.

    The three mappings count what today's schema lacks, by ``tool``, ``tool.argument`` and
    ``tool.argument=value``. It is stored all the same, except a conversation's, and the model skips it.
    """

    read: int
    added: int
    users: int
    unknown_tools: Mapping[str, int]
    unknown_arguments: Mapping[str, int]
    unknown_values: Mapping[str, int]
    undated: int = 0  # Rows with no time. The new ones were dated now, in the order of the log.
    future: int = 0  # Calls and statements that are dated after now, and do not count until then.
    replaced: int = 0  # Earlier readings of the same rows, which were retracted.
    conflicts: Sequence[str] = ()  # Each names rules, all stored, that no call could keep together.
    conversations: int = 0  # And memories.
    unread: int = 0  # Conversations of which only the calls were taken, for want of a model.

    def to_dict(self) -> dict[str, Any]:
        unused = () if self.conversations else ("conversations", "unread")
        data = {name: value for name, value in asdict(self).items() if name not in unused}
        return data | {"conflicts": list(self.conflicts)}


def import_log(
    store: Store,
    catalogue: Catalogue,
    log: Log,
    *,
    columns: Mapping[str, str] | None = None,
    replace: bool = False,
    find_conflicts: Callable[[RuleIds], Iterable[str]],
    on_stored: Callable[[Mapping[str, int]], object],
    trim: Callable[[Record], Record],
    **reading: Any,
) -> ImportReport:
    """Store every record of a log or an export, or none of them. See ``read_log`` for the options.

    ``replace`` retracts rows that were imported with other columns, which are otherwise refused.
    ``find_conflicts`` describes those that the imported rules have brought, once they are stored.
    ``on_stored`` is given the number of each user's records in the log, if any record was new.
    ``trim`` gives what is stored of a record.
    """
    tally, again = Tally(catalogue), Rereading(store, catalogue, columns, replace)
    records = tally.read(log, columns=columns, **reading)
    added = store.append(_warning_of_clashes(store, map(trim, again.through(records)))) - again.marks
    if added:
        on_stored(tally.users)
    return tally.report(added, again.replaced, tuple(find_conflicts(tally.rules)))


def _warning_of_clashes(store: Store, records: Iterable[Record]) -> Iterator[Record]:
    """Pass records on, and warn of calls that will be skipped because a different call has their id."""

    def gist(call: Call) -> int:
        return hash((call.tool, json.dumps(call.arguments, sort_keys=True)))

    known: dict[str | None, dict[str, int]] = {}
    clashes = list[str]()
    for record in records:
        if isinstance(record, Call) and has_own_id(record):
            if record.user not in known:
                known[record.user] = {
                    c.id: gist(c) for c in store.read(record.user).records if isinstance(c, Call)
                }
            if known[record.user].setdefault(record.id, gist(record)) != gist(record):
                clashes.append(record.id)
        yield record
    if clashes:
        warnings.warn(
            f"Rows were skipped, as another call of their user has the same id: {len(clashes):,}, such as "
            f"{brief(clashes[0])}. If the ids are only row numbers, import again without that column.",
            stacklevel=2,
        )


class Tally:
    """Counts records as they pass, and whatever in them the catalogue lacks."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._read = self._undated = self._future = 0
        self.rules: dict[str | None, set[str]] = defaultdict(set)
        self._among: dict[str, tuple[object, Iterable[object]]] = {}  # What was written, and what would fit.
        self.users = Counter[str]()
        self._tools, self._arguments, self._values = Counter[str](), Counter[str](), Counter[str]()

    def read(self, log: Log, **options: Any) -> Iterator[Record]:
        """Read a log as ``read_log`` does, and count its records."""

        def undated() -> None:
            self._undated += 1

        return self.through(read_log(log, self._catalogue, on_undated=undated, **options))

    def through(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._read += 1
            if record.user is not None:
                self.users[record.user] += 1
            if isinstance(record, Call):
                self._compare(record.tool, record.arguments)
            elif isinstance(record, Statement) and record.tool is not None:
                self._compare(record.tool, {record.argument: record.value})
            elif isinstance(record, Rule | Mark):  # A mark may accept a rule.
                self.rules[record.user].add(record.target if isinstance(record, Mark) else record.id)
            self._future += isinstance(record, Call | Statement) and record.at > datetime.now(UTC)
            yield record

    def report(self, added: int, replaced: int = 0, conflicts: Sequence[str] = ()) -> ImportReport:
        tools, arguments, values = (
            dict(counts.most_common()) for counts in (self._tools, self._arguments, self._values)
        )
        return ImportReport(
            self._read,
            added,
            len(self.users),
            tools,
            arguments,
            values,
            self._undated,
            self._future,
            replaced,
            conflicts,
        )

    def near(self, name: str) -> list[str]:
        """List the catalogue's names that are close to one of the report's unknown names."""
        from difflib import get_close_matches

        def words(text: object) -> str:  # In any order: flight_book is near book_flight.
            return "_".join(sorted(str(text)[:200].casefold().split("_")))

        written, known = self._among.get(name, ("", ()))
        spellings = {words(option): str(option) for option in known}
        return [spellings[match] for match in get_close_matches(words(written), spellings)]

    def _compare(self, name: str, arguments: Mapping[str, Any]) -> None:
        tool = self._catalogue.present(name)
        if tool is None:
            self._count(self._tools, name, name, self._catalogue)
            return
        for path, value in tool.flatten_stored(arguments).items():
            if path in tool.arguments:
                for unknown in _unknown_values(tool.arguments[path], value):
                    values = tool.arguments[path].domain.values or ()
                    self._count(self._values, f"{name}.{path}={brief(unknown, 60)}", unknown, values)
            elif value != {}:
                self._count(self._arguments, f"{name}.{path[:200]}", path, tool.arguments)

    def _count(self, counts: Counter[str], name: str, written: object, known: Iterable[object]) -> None:
        if name not in counts and len(counts) < MAX_LISTED:
            self._among[name] = written, known
        counts[name if name in self._among else OTHERS] += 1


def _unknown_values(argument: Argument, value: Any) -> list[Any]:
    """List the value, or those of its elements, that the argument cannot take. Any free text fits."""
    domain = argument.domain
    if domain.is_text or not domain.is_countable:
        return []
    elements = domain.elements(value) if isinstance(value, list) else [value]
    return [element for element in elements if element is not None and domain.canonical(element) is None]
