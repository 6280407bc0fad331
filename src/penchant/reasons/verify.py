"""Verifying a proposed reason by computation. Each check yields what is wrong, in words for the proposer.

A reason must be supported by several occasions, general, able to steer future calls, and true of the
latest behaviour. It must keep the accepted rules. And its Bayes factor must pass the bar that
``search`` sets for a pattern that was searched for.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Protocol

from penchant.constraints import Undecided, spelled
from penchant.errors import InvalidInput
from penchant.models import Circumstances, Conjecture, Posterior
from penchant.reasons import search
from penchant.reasons.casebook import Casebook, PastChoice
from penchant.reasons.forms import Choice, Conditional, Cue, Leaning
from penchant.tools import Argument, Tool, Value

# The chance that a history with no pattern lets any trait, or any conditional preference, pass.
TRAIT_LEVEL = 0.03
CONDITIONAL_LEVEL = 0.015
MIN_OCCASIONS = 3
MAX_COUNTER_EXAMPLES = 4


class Referee(Protocol):
    """What only the engine knows: what its policy takes for settled, and what the user's rules allow."""

    def settled(self, argument: Argument, posterior: Posterior) -> Value | None:
        """The value that would be filled unasked, if any."""

    def conflict(self, tool: Tool, expression: str) -> Sequence[str] | None:
        """The rules that no call could keep together with an expression, or ``None`` if one could.

        Raises ``InvalidInput`` if the expression does not fit the tool, and ``Undecided``.
        """


class Verifier:
    def __init__(self, book: Casebook, referee: Referee) -> None:
        self.book, self.reasons, self._referee = book, book.account.reasons, referee

    def problems(self, reason: Leaning | Conditional) -> list[str]:
        """Why the reason is rejected, with counter-examples; or nothing."""
        choices, cue = (
            (reason.choices, None) if isinstance(reason, Leaning) else ((reason.choice,), reason.cue)
        )
        cases = {choice: self._cases(choice, cue) for choice in choices}
        invalid = [
            *self._supported(cases),
            *self._general(cases, cue),
            *self._actionable(reason),
            *(problem for choice in choices for problem in self._current(choice, cases[choice], cue)),
            *(problem for choice in choices for problem in self._allowed(choice, cue)),
        ]
        if not invalid and not (evidence := self.evidence(reason)).enough:
            found, bar = (math.exp(min(log, 50)) for log in evidence)
            invalid = [f"It could be chance: its Bayes factor is {found:.2g}, and must pass {bar:.2g}."]
        against = [case for choice in choices for case in cases[choice] if case.seen.value != choice.value]
        latest = sorted(against, key=lambda case: case.seen.at)[-MAX_COUNTER_EXAMPLES:]
        return invalid and [*invalid, *(f"Counter-example: {case}." for case in latest)]

    def evidence(self, reason: Leaning | Conditional) -> search.Evidence:
        book = self.book
        if isinstance(reason, Conditional):
            slot, value = reason.choice
            scores = search.cue_scores(*book.cued(slot, [reason.cue]))
            return search.Evidence(float(scores[0, list(book.bases[slot]).index(value)]), self._cue_bar)
        edges = (
            search.edge_scores(*book.choices(slot))[list(book.bases[slot]).index(value)]
            for slot, value in reason.choices
            if slot in book.cases
        )
        return search.Evidence(float(sum(edges)), self._trait_bar)

    def could_pass(self, cue: Cue) -> bool:
        """Does some choice go with this cue by more than chance?"""
        slots = (slot for slot, cues in self.book.cues.items() if cue in cues)
        best = max(search.cue_scores(*self.book.cued(slot, [cue])).max() for slot in slots)
        return search.Evidence(float(best), self._cue_bar).enough

    @cached_property
    def _trait_bar(self) -> float:
        return search.trait_bar([self.book.choices(slot) for slot in self.book.cases], TRAIT_LEVEL)

    @cached_property
    def _cue_bar(self) -> float:
        slots = [self.book.cued(slot, cues) for slot, cues in self.book.cues.items()]
        return search.cue_bar(slots, CONDITIONAL_LEVEL)

    def _cases(self, choice: Choice, cue: Cue | None) -> list[PastChoice]:
        """Those in which the reason predicts the choice, and the choice was on offer."""
        return [
            case
            for case in self.book.cases.get(choice.slot, ())
            if (cue is None or case.shows(cue)) and choice.value in (case.seen.allowed or [choice.value])
        ]

    def _supported(self, cases: dict[Choice, list[PastChoice]]) -> Iterator[str]:
        agreeing = (c.seen for choice in cases for c in cases[choice] if c.seen.value == choice.value)
        if (occasions := len({seen.session or seen.id for seen in agreeing})) < MIN_OCCASIONS:
            yield f"It is backed by {occasions} of the {MIN_OCCASIONS} separate occasions that it needs."

    def _general(self, cases: dict[Choice, list[PastChoice]], cue: Cue | None) -> Iterator[str]:
        backed = {choice.slot for choice in cases if any(c.seen.value == choice.value for c in cases[choice])}
        if cue is None and len(backed) < 2:
            yield "A trait must explain past choices in at least two arguments."
        if cue is not None and cue not in self.book.cues.get(slot := next(iter(cases)).slot, ()):
            yield f"{slot} was not chosen often enough both with and without {cue}."

    def _actionable(self, reason: Leaning | Conditional) -> Iterator[str]:
        """It names one value for each argument, and adds to what is believed already."""
        if isinstance(reason, Conditional):
            if any(other.claim == reason.claim for other in self.reasons.conditionals.values()):
                yield "It is known already."
            return
        if len({choice.slot for choice in reason.choices}) < len(reason.choices):
            yield "It names two values for one argument."
        held = (other for id, other in self.reasons.leanings.items() if self.book.account.credence(id) >= 0.5)
        taken = {choice.slot for other in held for choice in other.choices}
        if shared := [str(choice.slot) for choice in reason.choices if choice.slot in taken]:
            yield f"A known trait explains {', '.join(shared)} already."
        links = (self.book.account.model.graph.link(choice.slot) for choice in reason.choices)
        linked = [link for link in links if link and not isinstance(link.trait, Conjecture)]
        if len(reason.choices) - len(linked) < 2:
            yield from (f"The trait {link.trait.name} explains {link.slot} already." for link in linked)

    def _current(self, choice: Choice, cases: Sequence[PastChoice], cue: Cue | None) -> Iterator[str]:
        book, (slot, value) = self.book, choice
        found = book.account.under(slot, Circumstances(book.now.toordinal()))
        settled = self._referee.settled(book.tools.argument(slot), found)
        latest = {case.seen.value for case in cases[-MIN_OCCASIONS:]}
        if value in found.reading.avoided:
            yield f"The user avoids {choice}."
        elif cue is None and settled is not None and settled != value:
            yield f"The user has settled on {Choice(slot, settled)}."
        elif len(cases) >= MIN_OCCASIONS and value not in latest:
            yield f"None of the last {MIN_OCCASIONS} choices was {choice}."

    def _allowed(self, choice: Choice, cue: Cue | None) -> Iterator[str]:
        """Could any call, in any context, follow the reason and keep the rules?"""
        tool = self.book.tools[choice.slot.tool]
        claim = f"{spelled(tool.arguments[choice.slot.argument].keys)} == {choice.value!r}"
        for expression in (*(f"{claim} and {test}" for test in self._tests(tool.name, cue)), claim):
            try:
                rules = self._referee.conflict(tool, expression)
            except InvalidInput:  # The cue has no form in today's schema, so the choice is judged alone.
                continue
            except Undecided:
                break
            if rules is not None:
                broken = " and ".join(rules)
                yield f"{choice} breaks the rule {broken}." if broken else f"No call allows {expression}."
            return
        yield f"It is unproven that the rules allow {choice}."

    def _tests(self, tool: str, cue: Cue | None) -> Iterator[str]:
        """The cue in the language of rules."""
        if cue is None:
            return
        if cue.in_context:
            yield f"context.{cue.name} {cue.relation} {cue.value!r}"
        elif argument := self.book.tools[tool].arguments.get(cue.name):
            value = argument.domain.canonical(cue.value) if cue.relation == "==" else cue.value
            yield f"{spelled(argument.keys)} {cue.relation} {value!r}"
