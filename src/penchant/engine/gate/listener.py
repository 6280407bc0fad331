"""Reading the conversation before a call, and asking a model about it at most once a turn."""

import logging
import threading
from concurrent.futures import Future
from dataclasses import replace
from typing import Literal

from cachetools import LRUCache

from penchant.engine.deciding.decision import Basis
from penchant.engine.deciding.plan import Plan
from penchant.engine.dialogue.attribution import Attribution, attribute, request_start
from penchant.engine.dialogue.lines import doubted_paths, hear_lines, line_weights
from penchant.engine.dialogue.listening import situations, topics, topics_of
from penchant.engine.gate.case import Case
from penchant.engine.replay.journal import Journal
from penchant.erasable import on_erasure
from penchant.errors import NO_LLM, InvalidInput, brief
from penchant.evidence import Role, digest
from penchant.language import (
    QUOTES,
    SURE,
    TAKEN,
    AgentReader,
    Interpretation,
    LexicalReader,
    Mention,
    ModelReader,
    Query,
    Reader,
    Topic,
    standing_sentences,
)
from penchant.llm_adapters import LLM
from penchant.models import Kind, PreferenceModel

MAX_READINGS = 1000
MAX_TOPICS = 30  # A capable model is also asked about other tools, since the same turn may call them next.

ReaderOption = Reader | Literal["llm"] | None


class Listener:
    def __init__(self, llm: LLM | None, reader: ReaderOption) -> None:
        if reader == "llm" and llm is None:
            raise InvalidInput(f'reader="llm" {NO_LLM}')
        if reader not in (None, "llm") and not isinstance(reader, Reader):
            raise InvalidInput(f'reader must be "llm" or a Reader, not {brief(reader)}.')
        self._reader = ModelReader(llm) if reader == "llm" and llm else reader
        self._readings: LRUCache[str, Future[Interpretation]] = LRUCache(MAX_READINGS)
        self._lock = threading.Lock()
        on_erasure(self)

    def cache_clear(self) -> None:
        with self._lock:
            self._readings.clear()

    def hear(self, journal: Journal, case: Case, unread: Plan) -> Case:
        """The case with what the words say of it. ``unread`` is the plan if they said nothing."""
        query = _query(journal, case, unread)
        since = request_start(case.turns, case.tool.name)
        quoted = AgentReader(case.attempt.arguments.get(QUOTES)).read(query)
        heard = LexicalReader().read(query).overlaid(quoted)
        found = attribute(heard, case.tool, case.proposed, since)
        doubts = self._doubts(query, heard, found, unread) if any(case.said or ()) else []
        if doubts and isinstance(self._reader, Reader):
            heard = heard.overlaid(self._ask(self._reader, query, doubts, unread))
            found = attribute(heard, case.tool, case.proposed, since)
        lines = hear_lines(journal.model, case.tool, query, unread)
        doubted = case.tool.line_arguments if found.is_anothers else doubted_paths(unread, query, lines)
        case = replace(case, line_weights=line_weights(lines), line_doubts=tuple(doubted))
        return replace(case, found=_limited(case, unread, found), lasting=_lasting(heard, case.tool.name))

    def _doubts(self, query: Query, heard: Interpretation, found: Attribution, unread: Plan) -> list[Topic]:
        """The preferences on which a model could change the outcome, those that clash with a habit first."""
        unexplained = [topic for topic in query.topics if topic.habit and topic.slot not in heard.exhausted]
        doubts = [topic for topic in unexplained if self._is_open(topic.argument.path, query, found, unread)]
        return sorted(
            doubts, key=lambda t: t.argument.path in query.call and t.argument.path not in unread.overruled
        )

    def _is_open(self, path: str, query: Query, found: Attribution, unread: Plan) -> bool:
        """Could a model's reading change this argument's value, or what is learned from it?"""
        is_habit = unread.sources.get(path) is Basis.PREFERENCE
        if path not in query.call:
            return unread.may_fill(path) and path not in found.named
        if is_habit and path not in unread.overruled:
            return False  # It runs, and is the habit already.
        hears_scope = not _is_small(self._reader)
        return hears_scope or path not in found.backed or not found.backed[path].weight

    def _ask(self, reader: Reader, query: Query, doubts: list[Topic], unread: Plan) -> Interpretation:
        """The reading of this turn, made by whichever hook needs it first."""
        spoken = [
            (t.role, t.text, t.attached)
            for t in query.turns[: (query.latest or 0) + 1]
            if t.role is not Role.TOOL
        ]
        is_ours = isinstance(reader, ModelReader)
        key = digest(
            unread.request.user,
            unread.request.session,
            spoken,
            query.partial,
            None if is_ours else unread.request.tool,
        )
        with self._lock:
            is_first = key not in self._readings
            reading = self._readings.setdefault(key, Future())
        if is_first:
            asked = replace(query, turns=query.turns[: (query.latest or 0) + 1])
            if is_ours:
                asked = replace(
                    asked,
                    topics=doubts
                    if _is_small(reader)
                    else _with_other_tools(unread.situation.history.model, query),
                )
            heard = Interpretation()
            try:
                heard = _read(reader, asked)
            finally:
                reading.set_result(heard)
        return _covering(reading.result(), query) if _is_small(reader) else reading.result()


def _query(journal: Journal, case: Case, unread: Plan) -> Query:
    """What the readers are asked about a call."""
    is_conditional = any(standing_sentences(text[-2000:]) for text in (case.said or ())[-3:])
    return Query(
        turns=case.turns,
        topics=topics_of(journal.model, case.tool, unread.draft.beliefs),
        tool=case.tool,
        call=case.proposed,
        asked=dict.fromkeys(case.pending, ()),
        partial=case.attempt.partial,
        situations=situations(journal.records(case.user)) if is_conditional else {},
        today=unread.situation.at.date(),
    )


def _lasting(heard: Interpretation, tool: str) -> tuple[Mention, ...]:
    """The standing wishes about a tool that are likely enough to be recorded."""
    wishes = (m for m in heard.mentions if m.lasts and m.slot.tool == tool)
    return tuple(m for m in wishes if m.probability >= (SURE if m.spelled else TAKEN))


def _is_small(reader: ReaderOption) -> bool:
    return isinstance(reader, ModelReader) and reader.is_small


def _read(reader: Reader, query: Query) -> Interpretation:
    """What a reader says, or nothing if it fails: then the agent's values stand."""
    try:
        heard = reader.read(query)
        if not isinstance(heard, Interpretation):
            raise TypeError(f"read returned {brief(heard)}, not an Interpretation")
    except Exception as error:  # A reader may be anybody's code.
        logging.getLogger("penchant").warning("The user's words could not be read: %r", error)
        return Interpretation()
    known = {topic.slot: topic.domain for topic in query.topics}
    mentions = [m for m in heard.mentions if m.slot in known and m.turn < len(query.turns)]
    tidy = ((m, known[m.slot].canonical(m.value)) for m in mentions)
    checked = tuple(replace(mention, value=value) for mention, value in tidy if value is not None)
    return Interpretation(checked, frozenset() if query.partial else frozenset(heard.exhausted), heard.act)


def _with_other_tools(model: PreferenceModel, query: Query) -> list[Topic]:
    own = [topic for topic in query.topics if topic.habit or topic.is_numeric]
    others = [t for t in topics(model) if t.habit and t.tool is not None and t.tool is not query.tool]
    return own + others[: max(MAX_TOPICS - len(own), 0)]


def _covering(heard: Interpretation, query: Query) -> Interpretation:
    """Stop counting an argument as fully heard if the call's value was not among the model's options."""
    offered = {(mention.slot, mention.value) for mention in heard.mentions}
    exhausted = set(heard.exhausted)
    for topic in query.topics:
        value = query.call.get(topic.argument.path, [])
        elements = map(topic.domain.canonical, value if isinstance(value, list) else [value])
        if any((topic.slot, element) not in offered for element in elements):
            exhausted.discard(topic.slot)
    return replace(heard, exhausted=frozenset(exhausted))


def _limited(case: Case, unread: Plan, found: Attribution) -> Attribution:
    """What the gate may act on. It adds no value that neither a habit nor the call has a place for."""
    unasked = {path for path in found.unasked if not _is_protested(case, unread, path)}

    def is_wanted(path: str) -> bool:
        if path in case.proposed:
            return path in unasked and unread.situation.is_preference(path)
        return _may_add(case, unread, path)

    return replace(
        found,
        unasked=unasked,
        named={path: mentions for path, mentions in found.named.items() if is_wanted(path)},
        rejected={
            path: values
            for path, values in found.rejected.items()
            if path in case.proposed or is_wanted(path)
        },
    )


def _may_add(case: Case, unread: Plan, path: str) -> bool:
    """May the gate add an argument that the call lacks? Only if it would fill it in or ask for it anyway."""
    is_asked = path in case.pending or (unread.question is not None and unread.question.argument == path)
    is_needed = case.tool.arguments[path].required and unread.situation.is_preference(path)
    return path in unread.sources or unread.may_fill(path) or is_asked or is_needed


def _is_protested(case: Case, unread: Plan, path: str) -> bool:
    """Might the user have spoken up since a habit had its way? The log and the transcript tell any worker."""
    if len(case.said or ()) < 2 or unread.sources.get(path) is not Basis.PREFERENCE:
        return False
    earlier = case.turns[: request_start(case.turns, case.tool.name)]
    calls = (call.arguments or {} for turn in earlier for call in turn.calls if call.name == case.tool.name)
    is_repeated = any(case.tool.flatten(call).get(path) == case.proposed[path] for call in calls)
    filled = (seen for seen in unread.situation.in_session(case.session) if seen.kind is Kind.UNREMARKED)
    return is_repeated or any(seen.slot.argument == path for seen in filled)
