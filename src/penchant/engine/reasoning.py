"""The engine's verbs that look for the reasons behind a user's choices."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from penchant import validate
from penchant.engine.core import Core
from penchant.engine.profile import Hypothesis, hypotheses
from penchant.engine.threads import threaded
from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence import Note
from penchant.evidence.transcripts import read_turns, spoken_by
from penchant.models.observations import REQUEST
from penchant.reasons.forms import MAX_REQUEST, request_of

if TYPE_CHECKING:
    from penchant.reasons.casebook import Casebook
    from penchant.reasons.factors import Factor
    from penchant.reasons.precedents import Precedent

PRECEDENTS = 3


class Reasoning(Core):
    def reflect(
        self, user: str, *, on_rejection: Callable[[str, list[str]], object] | None = None
    ) -> list[Hypothesis]:
        """Have the LLM propose a reason behind the user's choices, and log it if the data bear it out.

        Returns what was accepted: one hypothesis or none. ``on_rejection`` gets each failed reason, of
        three at most, and its problems.
        """
        from penchant.engine.ingest import NO_LLM
        from penchant.reasons.reflect import reflect

        book = self._casebook(user)
        if self.llm is None:
            raise LLMError(f"reflect {NO_LLM}")
        if (note := reflect(book, self.llm, on_rejection)) is None:
            return []
        self._log(book, [note])
        return [found for found in hypotheses(self, book.user, self._now()) if found.id == note.id]

    def factors(self, user: str, *, learn: bool = False) -> list["Factor"]:
        """The factors that sway the user, from the text that calls have under ``context["request"]``.

        With ``learn``, it first looks for new ones, with the LLM if there is one, and logs them.
        """
        from penchant.reasons import factors

        if learn:
            book = self._casebook(user)
            self._log(book, factors.learn(book, self.llm))
        return factors.summaries(self._casebook(user))

    def precedents(self, user: str, tool: str, request: str, *, limit: int = PRECEDENTS) -> list["Precedent"]:
        """The user's past calls whose requests are most like this one, each with its reasoning path."""
        from penchant.reasons.precedents import precedents

        if not isinstance(request, str):
            raise InvalidInput(f"The request must be text, not {brief(request)}.")
        if not isinstance(limit, int) or limit < 0:
            raise InvalidInput(f"limit must be a whole number from 0, not {brief(limit)}.")
        return precedents(self._casebook(user), self.tools.tool(tool).name, request, limit)

    areflect, afactors, aprecedents = threaded(reflect), threaded(factors), threaded(precedents)

    def _guidance(
        self, user: str, tool: str, messages: Any, context: Mapping[str, Any] | None, speaker: str | None
    ) -> dict[str, Any]:
        """The ``context`` and ``examples`` for ``complete``. Only a user with factors has any."""
        from penchant.engine.complete import request_words

        reasons = self._history(validate.name(user, "user")).reasons
        if reasons is None or not any(s.tool == tool for f in reasons.factors.values() for s in f.slots):
            return {"context": context}
        context = validate.mapping(context, "context")
        text = (
            request_of(context)
            or request_words(spoken_by(read_turns(messages), user, speaker), tool)[-MAX_REQUEST:]
        )
        paths = [precedent.path for precedent in self.precedents(user, tool, text)]
        return {"context": {REQUEST: text, **context}, "examples": paths}

    def _casebook(self, user: str) -> "Casebook":
        from penchant.reasons.casebook import Casebook

        return Casebook(self, validate.name(user, "user"))

    def _log(self, book: "Casebook", notes: list[Note]) -> None:
        """A model can take minutes, and a user who was erased meanwhile must not come back."""
        if notes and any(
            record.id == book.page.records[0].id for record in self._store.read(book.user).records
        ):
            self._append(notes)
