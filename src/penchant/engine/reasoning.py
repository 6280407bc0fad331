"""What the search for reasons needs of the engine: a user's casebook, a referee, and a place in the log."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from penchant.engine.beliefs import states
from penchant.engine.deciding.decider import Decider
from penchant.engine.dialogue.complete import request_words
from penchant.engine.replay.journal import Journal
from penchant.engine.rules import making
from penchant.evidence import Note, Turn
from penchant.models import REQUEST, Posterior
from penchant.reasons import MAX_REQUEST, Casebook, find_precedents, request_of
from penchant.tools import Argument, Tool, Value

EXAMPLES = 3  # Precedents that the model is shown.


class UsersReferee(NamedTuple):
    """The ``Referee`` for one user."""

    decider: Decider
    user: str

    def settled(self, argument: Argument, posterior: Posterior) -> Value | None:
        belief = states.belief_of(argument, posterior, self.decider.policy)
        return belief.best if states.firm(belief, self.decider.policy) else None

    def conflict(self, tool: Tool, expression: str) -> Sequence[str] | None:
        rulebook = self.decider.rulebook
        binding = rulebook.binding(self.user, tool.name)
        if not binding:
            return None
        rule = making.new_rule(
            rulebook.tools, rulebook.graph, None, tool.name, expression, at=rulebook.journal.now()
        )
        core = rulebook.checker.conflict(tool, binding, rule)
        return [other.expression for other in core if other is not rule] if core else None


def casebook(journal: Journal, user: str) -> Casebook:
    known, now = journal.history(user), journal.now()
    return Casebook(user, known.account(journal.state(user, known, now)), journal.records(user), now)


def log(journal: Journal, book: Casebook, notes: Sequence[Note]) -> None:
    """Store notes, unless the user was erased meanwhile: a model can take minutes."""
    if notes and any(record.id == book.records[0].id for record in journal.records(book.user)):
        journal.append(notes)


def guidance(
    journal: Journal, user: str, tool: str, turns: Sequence[Turn], context: Mapping[str, Any]
) -> tuple[Mapping[str, Any], list[str]]:
    """The context and the examples for ``complete``. Only a user with factors has any examples."""
    reasons = journal.history(user).reasons
    factors = reasons.factors.values() if reasons else ()
    if not any(slot.tool == tool for factor in factors for slot in factor.slots):
        return context, []
    text = request_of(context) or request_words(turns, tool)[-MAX_REQUEST:]
    found = find_precedents(casebook(journal, user), tool, text, EXAMPLES)
    return {REQUEST: text, **context}, [precedent.path for precedent in found]
