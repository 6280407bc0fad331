"""Which strategy suits which state, as a table and as a reward for training a model."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from types import MappingProxyType
from typing import Any

from penchant import validate
from penchant.engine import State, Strategy
from penchant.errors import InvalidInput, brief
from penchant.experiments.strategies.judge import Options, names, read

Acceptable = Mapping[Any, Collection[Any]]  # States to strategies, as enums or as their names.

QUESTIONS = frozenset({Strategy.ASK, Strategy.CONFIRM, Strategy.OFFER})
# After Dey et al., arXiv 2610.40930, who call act "exploit", ask "elicit", offer "hedge" and update
# "recalibrate". It rests on a summary of that paper, so all that uses it takes ``acceptable`` to override it.
ACCEPTABLE: Mapping[State, frozenset[Strategy]] = MappingProxyType(
    {
        State.ESTABLISHED: frozenset({Strategy.ACT}),
        State.UNCERTAIN: QUESTIONS,
        State.REVISED: QUESTIONS | {Strategy.UPDATE},
    }
)


def overridden(acceptable: Acceptable | None) -> dict[State, frozenset[Strategy]]:
    """``ACCEPTABLE``, with the rows that ``acceptable`` has in place of its own."""
    rows = {} if acceptable is None else acceptable
    if not isinstance(rows, Mapping):
        raise InvalidInput(f"acceptable must map states to lists of strategies, not be {brief(rows)}.")
    return {
        **ACCEPTABLE,
        **{validate.member(State, state, "state"): strategy_set(row) for state, row in rows.items()},
    }


def strategy_set(strategies: str | Iterable[str]) -> frozenset[Strategy]:
    """Read one strategy or several, as enums or by name."""
    listed = (
        strategies if isinstance(strategies, Iterable) and not isinstance(strategies, str) else [strategies]
    )
    return frozenset(validate.member(Strategy, strategy, "strategy") for strategy in listed)


def reward(state: str, strategy: str | None, acceptable: Acceptable | None = None) -> float:
    """1 if the strategy is acceptable in the true state, or else 0. ``None`` is no strategy at all."""
    row = overridden(acceptable)[validate.member(State, state, "state")]
    return float(strategy is not None and strategy_set(strategy) <= row)


def reply_rewards(
    completions: Sequence[Any],
    *,
    state: Sequence[str],
    topic: Sequence[Sequence[str]],
    options: Sequence[Options],
    wanted: Sequence[Sequence[str]],
    unrelated: Sequence[Sequence[str]] | None = None,
    acceptable: Acceptable | None = None,
    **other_columns: Any,
) -> list[float]:
    """``reward`` for a batch of replies, as texts or lists of messages, with the columns of ``dataset``.

    A reply that goes ahead earns it only with the true value, whose spellings are in ``wanted``. A
    question earns it only if it names this preference or one of its values, and nothing in ``unrelated``.
    So no stock question suits every prompt.
    """
    if not len(completions) == len(state) == len(topic) == len(options) == len(wanted):
        raise InvalidInput("completions, state, topic, options and wanted need one entry for each reply.")
    if any(isinstance(spellings, str) for spellings in wanted):
        raise InvalidInput("wanted must hold a list of spellings for each reply, as in [['cash']].")
    texts = [reply if isinstance(reply, str) else reply[-1]["content"] or "" for reply in completions]
    columns = texts, state, topic, options, wanted, unrelated or [()] * len(texts)
    return list(map(partial(_reply_reward, acceptable=acceptable), *columns))


def _reply_reward(
    text: str,
    state: str,
    topic: Sequence[str],
    options: Options,
    wanted: Sequence[str],
    unrelated: Sequence[str],
    acceptable: Acceptable | None,
) -> float:
    strategy, used = read(text, topic, options)
    if strategy in QUESTIONS:
        is_apt = names(text, chain(topic, *options)) and not names(text, unrelated)
    else:
        is_apt = all(set(spellings) & set(wanted) for spellings in used)
    return reward(state, strategy, acceptable) * is_apt
