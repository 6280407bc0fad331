"""Generate, verify, refine: the language model proposes a reason, and computation decides."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from penchant.evidence import Note, current, digest, unexpired
from penchant.llm_adapters import LLM
from penchant.reasons import search
from penchant.reasons.account import Account
from penchant.reasons.casebook import Casebook
from penchant.reasons.forms import (
    TOPIC,
    Choice,
    Conditional,
    Cue,
    Leaning,
    Reason,
    Reasons,
    in_force,
    to_body,
)
from penchant.reasons.hypothesise import Brief, Proposal, hypothesise
from penchant.reasons.leaning import CREDIT, MAX_LOG_ODDS, logistic, logit, model_under
from penchant.reasons.observing import observed_in_order
from penchant.reasons.verify import MIN_OCCASIONS, Referee, Verifier

TRIES = 3
MAX_OPTIONS = 250
MAX_CONDITIONS = 12
PRECISION = 0.02  # Of a trait's prior log-odds, which are rounded down.


def reflect(
    book: Casebook, referee: Referee, llm: LLM, on_rejection: Callable[[str, list[str]], object] | None
) -> Note | None:
    """The note of the first proposal that passes, if any does."""
    if sum(map(len, book.cases.values())) < MIN_OCCASIONS:
        return None
    verifier, options, cues = Verifier(book, referee), _options(book), _conditions(book)
    brief, rejected = _brief(verifier, options, cues), list[tuple[Proposal, Sequence[str]]]()
    for _ in range(TRIES):
        proposal = hypothesise(llm, brief, rejected)
        name, choices = proposal.reason or "unnamed", [options[choice] for choice in proposal.choices]
        reason: Leaning | Conditional = Leaning(name, tuple(sorted(choices, key=str)))
        if proposal.when is not None:
            reason = Conditional(name, cues[proposal.when], choices[0])
        if not (problems := verifier.problems(reason)):
            weighed, identity = _weighed(verifier, reason), replace(reason, name="")
            # It is tried unsigned, so that a proposer that has lost its credit can still earn it back.
            if not (problems := _replay_problems(book, weighed, identity)):
                signed = replace(weighed, proposer=llm.name) if isinstance(weighed, Leaning) else weighed
                return note_of(book, signed, identity)
        rejected.append((proposal, problems))
        if on_rejection:
            on_rejection(name, problems)
    return None


def note_of(book: Casebook, reason: Reason, identity: Reason) -> Note:
    """Its id depends on what it claims, so the same claim is logged once under any name."""
    id = digest(TOPIC, to_body(identity))
    return Note(id=id, user=book.user, at=book.now, topic=TOPIC, body=to_body(reason))


def _weighed(verifier: Verifier, reason: Leaning | Conditional) -> Reason:
    """A trait with the prior odds that the choices so far turn into today's credence.

    Those choices inspired it, so they must not count for it a second time.
    """
    from scipy.optimize import brentq

    if isinstance(reason, Conditional):
        return reason
    evidence, book = verifier.evidence(reason), verifier.book
    # A Bayes factor just at the bar counts as odds of 19 to 1 that the pattern is real.
    credence = CREDIT * logistic(evidence.log_bayes_factor - evidence.bar + math.log(19))

    @cache
    def excess(log_odds: float) -> float:
        trait = replace(reason, prior_log_odds=log_odds)
        return logit(_posterior(book, note_of(book, trait, trait))) - logit(credence)

    if excess(0.0) <= 0:
        return reason
    if excess(-MAX_LOG_ODDS) >= 0:
        return replace(reason, prior_log_odds=-MAX_LOG_ODDS)
    return replace(reason, prior_log_odds=brentq(excess, -MAX_LOG_ODDS, 0.0, xtol=PRECISION) - PRECISION)


def _replay_problems(book: Casebook, reason: Reason, identity: Reason) -> list[str]:
    """Replay the log with the reason. The filter knows of changes over time, and the other checks do not."""
    if reason.claim in book.claims():
        return ["It was accepted before, and has faded or been retracted."]
    if (chance := _posterior(book, note_of(book, reason, identity))) < 0.5:
        return [f"Habit and change explain the choices better: its posterior is {chance:.0%}."]
    return []


def _posterior(book: Casebook, note: Note) -> float:
    """The chance of a note's reason, if the note were in the log."""
    items = unexpired(current([*book.records, note]), book.now)
    reasons = in_force(items, book.tools) or Reasons()
    model = model_under(book.account.model, reasons)
    trial = Account(model, model.replay(model.start, observed_in_order(book.tools, items)), reasons)
    return next(
        (found.posterior for found in trial.hypotheses(book.now.toordinal()) if found.id == note.id), 0.0
    )


def _options(book: Casebook) -> dict[str, Choice]:
    """The arguments with the most evidence first, so that a limit cuts unused ones."""
    slots = sorted(book.bases, key=lambda slot: -len(book.cases.get(slot, ())))
    choices = [Choice(slot, value) for slot in slots for value in book.bases[slot]]
    return {str(choice): choice for choice in choices[:MAX_OPTIONS]}


def _conditions(book: Casebook) -> dict[str, Cue]:
    """The most promising cues. The bar allows for a search of all of them."""
    scored = [
        (float(score), cue)
        for slot, cues in book.cues.items()
        if cues
        for score, cue in zip(search.cue_scores(*book.cued(slot, cues)).max(1), cues, strict=True)
    ]
    ranked = dict.fromkeys(cue for _, cue in sorted(scored, key=lambda pair: -pair[0]))
    return {str(cue): cue for cue in reversed(list(ranked)[:MAX_CONDITIONS])}


def _brief(verifier: Verifier, options: dict[str, Choice], cues: dict[str, Cue]) -> Brief:
    """It shows only the conditions that could pass, since a small model seizes on any that it sees."""
    book = verifier.book

    def under(cue: Cue) -> Counter[str]:
        cases = (case for slot in book.cases if cue in book.cues[slot] for case in book.cases[slot])
        return Counter(str(Choice(case.seen.slot, case.seen.value)) for case in cases if case.shows(cue))

    shown = {choice.slot for choice in options.values()}
    counts = {
        str(s): Counter(str(c.seen.value) for c in cases) for s, cases in book.cases.items() if s in shown
    }
    known = book.account.hypotheses(book.now.toordinal())
    promising = {label: under(cue) for label, cue in cues.items() if verifier.could_pass(cue)}
    unused = sorted(str(slot) for slot in shown if slot not in book.cases)
    return Brief(counts, unused, promising, list(options), list(cues), [reason.text for reason in known])
