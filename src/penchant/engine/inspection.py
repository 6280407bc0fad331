"""Looking into a user's posterior: their profile, their hypotheses, draws, and a belief over time."""

from collections.abc import Iterator, Mapping
from datetime import UTC, timedelta, timezone
from numbers import Integral
from typing import Any

from penchant.engine.beliefs.believer import Believer, Premises
from penchant.engine.beliefs.profile import Profile, Step, Timeline
from penchant.engine.replay.journal import Journal
from penchant.engine.rules import binding
from penchant.engine.rules.rulebook import Rulebook
from penchant.errors import InvalidInput, brief
from penchant.evidence import Record, Status, unexpired
from penchant.models import Circumstances, Kind, Samples, clock_of
from penchant.reasons import Account, Hypothesis, observed_in_order
from penchant.results import FrozenDict
from penchant.tools import Argument, Catalogue

MAX_DRAWS = 100_000
MAX_NUMBERS = 50_000_000  # In all the draws together, which then take 400 MB.


def profile(believer: Believer, rulebook: Rulebook, user: str, when: object) -> Profile:
    journal, known = believer.journal, believer.journal.history(user)
    at = journal.local(known, when)
    account, now = known.account(journal.state(user, known, at)), journal.now()
    beliefs = (believer.belief(known, account.state, a, Premises(at)) for a in _touched(account))
    traits = {n: t for n, t in known.model.traits(account.state).items() if n not in account.added_traits}
    weighed = {
        a.slot: believer.belief(known, account.state, a, Premises(at)).trade_offs for a in _offered(account)
    }
    rules = [
        rule for rule in (*journal.history(None).rules, *known.rules) if rule.status is not Status.RETRACTED
    ]
    held = [rule for rule in rules if not binding.expired(rule, now)]
    return Profile(
        user,
        tuple(belief for belief in beliefs if belief.evidence or belief.transfer),
        FrozenDict({name: FrozenDict(trait.chances) for name, trait in traits.items() if trait.chances}),
        tuple(held),
        tuple(rule for rule in rules if rule not in held),
        FrozenDict(binding.stale(rulebook.tools, rulebook.graph, held)),
        FrozenDict(_skipped(rulebook.tools, journal.records(user))),
        FrozenDict({slot: trade_offs for slot, trade_offs in weighed.items() if trade_offs}),
    )


def draws(journal: Journal, user: str, n: int, seed: int | None) -> Samples:
    if isinstance(n, bool) or not isinstance(n, Integral) or not 1 <= n <= MAX_DRAWS:
        raise InvalidInput(f"n must be a whole number of draws from 1 to {MAX_DRAWS:,}, not {brief(n)}.")
    if seed is not None and (not isinstance(seed, Integral) or seed < 0):
        raise InvalidInput(f"seed must be a whole number from 0, or None, not {brief(seed)}.")
    known = journal.history(user)
    at = journal.local(known, None)
    now = Circumstances(at.astimezone(UTC).toordinal(), clock_of(at))
    found, size = Samples(), 0
    for part in known.model.sample(journal.state(user, known, at), now, int(n), seed):
        found, size = found | part if part else found, size + part.size
        if size > MAX_NUMBERS:
            raise InvalidInput(
                f"{n:,} draws for these tools are over {MAX_NUMBERS:,} numbers. Ask for fewer."
            )
    return found


def hypotheses(believer: Believer, user: str, when: object) -> list[Hypothesis]:
    """The user's logged reasons, traits and dependences on the context, the most probable first."""
    known = believer.journal.history(user)
    at = believer.journal.local(known, when)
    account, model = known.account(believer.journal.state(user, known, at)), known.model
    found = [*account.hypotheses(at.astimezone(UTC).toordinal()), *_traits(account)]
    for slot, key, chance, values in model.dependences(account.state):
        if model.is_preference(slot) and key not in account.added_keys:
            argument = model.catalogue.argument(slot)
            cases = (
                f"{believer.belief(known, account.state, argument, Premises(at, {key: v})).best} for {v}"
                for v in values
            )
            found.append(
                Hypothesis(
                    "conditional", f"{slot} depends on {key}: {', '.join(cases)}", chance, (str(slot),)
                )
            )
    return sorted(found, key=lambda hypothesis: -hypothesis.posterior)


def timeline(believer: Believer, user: str, argument: Argument, context: Mapping[str, Any]) -> Timeline:
    journal, known = believer.journal, believer.journal.history(user)
    items = unexpired(journal.items(user), journal.now())
    model, state, steps = known.model, known.model.start, []
    for seen in observed_in_order(model.catalogue, items):
        state = model.replay(state, [seen])
        if seen.slot == argument.slot and seen.kind is not Kind.UNREMARKED:
            local = seen.at.astimezone(timezone(timedelta(minutes=seen.utc_offset)))
            steps.append(
                Step(seen.at, seen.value, believer.belief(known, state, argument, Premises(local, context)))
            )
    return Timeline(tuple(steps))


def _touched(account: Account) -> list[Argument]:
    """The preferences that the user's evidence may bear on."""
    model = account.model
    slots = {link.slot for name in model.traits(account.state) for link in model.graph.links_to(name)}
    slots |= model.evidence(account.state).keys()
    return [a for a in model.catalogue.all_arguments() if a.slot in slots and model.is_preference(a.slot)]


def _offered(account: Account) -> list[Argument]:
    """The arguments that the user has lately chosen among options, be they preferences or ids."""
    evidence = account.model.evidence(account.state)
    offered = (slot for slot, items in evidence.items() if any(item.seen.offer for item in items))
    return list(map(account.model.catalogue.argument, offered))


def _traits(account: Account) -> Iterator[Hypothesis]:
    for name, (chances, slots) in account.model.traits(account.state).items():
        if chances and name not in account.added_traits:
            level = max(chances, key=chances.__getitem__)
            yield Hypothesis(
                "trait", f"{name} is {level}", chances[level], tuple(str(s) for s in slots if s.tool)
            )


def _skipped(catalogue: Catalogue, records: list[Record]) -> dict[str, int]:
    from penchant.logs import Tally

    tally = Tally(catalogue)
    for _ in tally.through(records):
        pass
    report = tally.report(0)
    return {**report.unknown_tools, **report.unknown_arguments, **report.unknown_values}
