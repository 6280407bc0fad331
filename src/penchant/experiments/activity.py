"""Is it helping? What a store shows of fills, corrections, questions, blocks and calibration, over time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from penchant.engine import Engine, forecasts, is_ruling_note, is_tally
from penchant.errors import unknown
from penchant.evidence import ANSWER, GATED, Call, Note, Record, Source, accepted, current, unexpired
from penchant.experiments.bootstrap import Estimate, mean
from penchant.experiments.report import Cell, Chart, Report, Series, Table
from penchant.experiments.resume import Progress
from penchant.reasons import observed_in_order
from penchant.tools import Catalogue

Period = Literal["day", "week", "month"]

PERIODS = get_args(Period)
MAX_ROWS = 60
_COUNTS = ("calls", "fills", "corrections", "questions", "blocks")


class Event(NamedTuple):
    at: datetime
    tool: str
    kind: str  # One of ``_COUNTS``.


class Forecast(NamedTuple):
    user: str
    at: datetime
    confidence: float
    is_right: bool
    is_repeat: bool  # Would the user's last value have been right?


Dated = TypeVar("Dated", Event, Forecast)


def report(
    engine: Engine,
    *,
    by: Period = "week",
    users: Sequence[str] | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Count what the engine did for ``users``, or for everybody, and score what it believed beforehand."""
    if by not in PERIODS:
        raise unknown("period", by, PERIODS)
    users, events, scored = users or list(engine.store.users()), list[Event](), list[Forecast]()
    for done, user in enumerate(users, 1):
        records = engine.store.read(user).records
        events += _events(engine.tools, records)
        scored += _forecasts(engine, user, records)
        if on_progress:
            on_progress(done, len(users))
    counts, beliefs = _counts(events, by), _calibration(scored, by)
    tools = {
        tool: _row([e for e in events if e.tool == tool])
        for tool, _ in Counter(e.tool for e in events).most_common(MAX_ROWS)
    }
    tables = [counts, beliefs, Table("Tools", tools, "tool")]
    charts = [
        _chart(counts, _COUNTS[1:], "count", by),
        _chart(beliefs, ("confidence", "right", "last value right"), "share", by),
    ]
    settings = {"users": len(users), "by": by}
    return Report(
        "report",
        settings,
        [t for t in tables if t.rows],
        charts if len(counts.rows) > 2 else [],
        summary=_summary(events, scored),
    )


def _events(catalogue: Catalogue, records: Sequence[Record]) -> Iterator[Event]:
    items = sorted(accepted(records, Call, Note), key=lambda item: item.at)
    notes = [item for item in items if isinstance(item, Note) and is_ruling_note(item)]
    for note in notes:
        kinds = {"ask": ["questions"], "block": ["blocks"]}.get(
            note.body["action"], ["fills"] * len(note.body["filled"])
        )
        yield from (Event(note.at, note.body["tool"], kind) for kind in kinds)
    tallies = (item for item in items if isinstance(item, Note) and is_tally(item))
    yield from (Event(tally.at, tally.body["tool"], "calls") for tally in tallies if tally.body.get("ran"))
    gated, fills = {note.body["tool"] for note in notes}, dict[tuple[object, ...], object]()
    for call in (item for item in items if isinstance(item, Call)):
        if call.id.startswith(ANSWER):  # Without the gate, an answer is the only trace of a question.
            if call.tool not in gated:
                yield Event(call.at, call.tool, "questions")
        else:
            kinds = ["calls"] * (not call.id.startswith(GATED)) + list(_outcomes(catalogue, call, fills))
            yield from (Event(call.at, call.tool, kind) for kind in kinds)


def _outcomes(catalogue: Catalogue, call: Call, fills: dict[tuple[object, ...], object]) -> Iterator[str]:
    """A call's fills and corrections. ``fills`` holds what each session was last given."""
    tool = catalogue.present(call.tool)
    values = tool.flatten(call.arguments) if tool else call.arguments
    for path in {**values, **call.sources}:
        source, key = call.sources.get(path, call.source), (call.session or call.id, call.tool, path)
        if source is Source.ENGINE:
            fills[key] = values.get(path)
            yield "fills"
        elif source is Source.CORRECTED:  # It was filled, and changed before it ran.
            yield from ("fills", "corrections")
        elif source is Source.USER and fills.pop(key, values.get(path)) != values.get(path):
            yield "corrections"


def _forecasts(engine: Engine, user: str, records: Sequence[Record]) -> Iterator[Forecast]:
    history = observed_in_order(engine.tools, unexpired(current(records), datetime.now(UTC)))
    last: dict[object, str] = {}
    for seen, belief in forecasts(engine.model, engine.policy, history):
        if not belief.many:
            key = engine.tools.argument(seen.slot).domain.key
            is_right = belief.best is not None and key(belief.best) == key(seen.value)
            confidence = 0.0 if belief.best is None else belief.probabilities[belief.best]
            yield Forecast(user, seen.at, confidence, is_right, last.get(seen.slot) == key(seen.value))
            last[seen.slot] = key(seen.value)


def _period(at: datetime, by: Period) -> str:
    """The month, the day, or the Monday of the week."""
    return f"{at:%Y-%m}" if by == "month" else f"{at - timedelta(at.weekday() * (by == 'week')):%Y-%m-%d}"


def _by_period(items: Sequence[Dated], by: Period) -> dict[str, Sequence[Dated]]:
    """All of the items, and then those of each of the latest periods."""
    periods = defaultdict(list)
    for item in items:
        periods[_period(item.at, by)].append(item)
    return {"all": items, **{period: periods[period] for period in sorted(periods)[-MAX_ROWS:]}}


def _row(events: Sequence[Event]) -> dict[str, Cell]:
    counts = Counter(event.kind for event in events)
    share = Estimate(counts["corrections"] / counts["fills"] if counts["fills"] else None)
    return {**{kind: counts[kind] for kind in _COUNTS}, "share corrected": share}


def _counts(events: Sequence[Event], by: Period) -> Table:
    rows = {name: _row(group) for name, group in _by_period(events, by).items()}
    note = (
        "A fill is an argument that a habit supplied, or would have in shadow mode. A correction is a fill "
        "that was changed in feedback, or for which the user chose another value in the same session."
    )
    return Table("Activity", rows, by, note)


def _calibration(scored: Sequence[Forecast], by: Period) -> Table:
    rows: dict[str, dict[str, Cell]] = {
        name: {
            "choices": len(group),
            "confidence": Estimate(sum(f.confidence for f in group) / len(group)),
            "right": mean((f.user, f.is_right) for f in group),
            "last value right": mean((f.user, f.is_repeat) for f in group),
        }
        for name, group in _by_period(scored, by).items()
        if group
    }
    note = (
        "Each of the users' own choices, predicted from what was known before its session. If it is "
        "calibrated, confidence and right agree. Users who speak only to differ from their habit make it "
        "look too sure."
    )
    return Table("Calibration", rows, by, note)


def _chart(table: Table, columns: Sequence[str], unit: str, by: Period) -> Chart:
    rows: list[tuple[datetime, Any]] = [
        (datetime.fromisoformat(f"{name}-01"[:10]), row) for name, row in table.rows.items() if name != "all"
    ]
    length = timedelta({"day": 1, "week": 7, "month": 30.4}[by])
    series = [
        Series(column, [(round((at - rows[0][0]) / length), row[column]) for at, row in rows])
        for column in columns
    ]
    return Chart(
        f"{table.title} over time", series, f"{by}s since {rows[0][0]:%Y-%m-%d}" if rows else by, unit
    )


def _summary(events: Sequence[Event], scored: Sequence[Forecast]) -> str:
    counts = Counter(event.kind for event in events)
    if not events:
        return "The store holds no calls yet of these users."
    summary = (
        f"In {counts['calls']:,} calls, habits filled {counts['fills']:,} arguments, of which users "
        f"corrected {counts['corrections']:,}. "
        f"Questions: {counts['questions']:,}. Blocked calls: {counts['blocks']:,}."
    )
    if not scored:
        return summary
    right, repeats = sum(f.is_right for f in scored), sum(f.is_repeat for f in scored)
    return (
        f"{summary} The likeliest value was right for {right / len(scored):.0%} of {len(scored):,} choices, "
        f"and the user's last value for {repeats / len(scored):.0%}."
    )
