"""From responses to the report's tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from penchant.engine import State, Strategy
from penchant.experiments.bootstrap import Estimate, mean
from penchant.experiments.report import Cell, Chart, Series, Table
from penchant.experiments.strategies.agents import ERRORS, ERRORS_NOTE, Moment, Response
from penchant.experiments.strategies.judge import strategy_of
from penchant.experiments.strategies.replies import example
from penchant.experiments.strategies.rewards import Acceptable, reply_rewards
from penchant.experiments.strategies.users import KINDS, UNRULY
from penchant.experiments.strategies.world import LANGUAGES

PENCHANT, FITTED = ENGINES = ("Penchant", "Penchant, fitted policy")
Pairs = Sequence[tuple[Moment, Response]]


class FreeReply(NamedTuple):
    moment: Moment
    directive: str
    text: str

    @property
    def strategy(self) -> Strategy | None:
        columns = example(self.moment)
        return strategy_of(self.text, columns["topic"], columns["options"])

    def suits(self, acceptable: Acceptable) -> bool:
        columns = {name: [cell] for name, cell in example(self.moment).items()}
        return reply_rewards([self.text], acceptable=acceptable, **columns) == [1]


@dataclass(frozen=True)
class StrategyFigures:
    agents: Mapping[str, Pairs]
    acceptable: Mapping[State, frozenset[Strategy]]
    seed: int

    def calibration(self) -> Table:
        rows = {name: self._by_state(self._suitable(pairs)) for name, pairs in self.agents.items()}
        note = "The percent of responses whose strategy is acceptable for the true state."
        return Table("Strategy calibration", rows, "agent", note, digits=1)

    def tables(self) -> list[Table]:
        states = {
            name: self._by_state([(at, given.state == at.truth.state) for at, given in self.agents[name]])
            for name in ENGINES
        }
        errors = {
            name: {
                kind: self._percent((at, wrong(at.truth, given)) for at, given in pairs)
                for kind, wrong in ERRORS.items()
            }
            for name, pairs in self.agents.items()
        }
        situations = sorted({(at.truth.state, at.truth.situation) for at, _ in self.agents[PENCHANT]})
        return [
            Table(
                "State accuracy", states, "agent", "The percent of each true state that is named.", digits=1
            ),
            Table("Errors", errors, "agent", ERRORS_NOTE, digits=1),
            self._split(
                "situation",
                lambda at: f"{at.truth.state}: {at.truth.situation}",
                [f"{state}: {situation}" for state, situation in situations],
                "The first choice after a silent change looks just like an exception, and a run of random "
                "picks like a habit, so no agent can be right on all of these.",
            ),
            self._split(
                "kind of user",
                lambda at: at.user.kind,
                KINDS,
                f"These break the model's assumptions: {', '.join(UNRULY)}.",
            ),
            self._split(
                "language",
                lambda at: LANGUAGES[at.user.language],
                LANGUAGES.values(),
                "The engine is told what each user meant, so the languages differ here only by chance.",
            ),
        ]

    def replies(self, conditions: Mapping[str, Sequence[FreeReply]]) -> list[Table]:
        rows = {
            name: self._by_state([(reply.moment, reply.suits(self.acceptable)) for reply in replies])
            | {"with no strategy": sum(reply.strategy is None for reply in replies)}
            for name, replies in conditions.items()
        }
        texts = {
            f"{number}, {name}": {
                "state": reply.moment.truth.state.value,
                "directive": reply.directive,
                "read as": reply.strategy or "none",
                "reward": int(reply.suits(self.acceptable)),
                "reply": reply.text,
            }
            for number, replies in enumerate(zip(*conditions.values(), strict=True), 1)
            for name, reply in zip(conditions, replies, strict=True)
        }
        note = (
            "The percent of replies whose strategy is acceptable, and that use the true value if they go "
            "ahead. Word lists read each reply, and one that neither uses a value nor asks about the "
            "preference has no strategy."
        )
        return [Table("Free-form replies", rows, "prompt", note, digits=1), Table("Replies", texts, "case")]

    def _suitable(self, pairs: Pairs) -> list[tuple[Moment, bool]]:
        return [(at, given.strategy in self.acceptable[at.truth.state]) for at, given in pairs]

    def _percent(self, outcomes: Iterable[tuple[Moment, bool]]) -> Estimate:
        return mean(((at.user.name, 100 * outcome) for at, outcome in outcomes), seed=self.seed)

    def _by_state(self, outcomes: Sequence[tuple[Moment, bool]]) -> dict[str, Cell]:
        shares = {
            state.value: self._percent(o for o in outcomes if o[0].truth.state is state) for state in State
        }
        return {**shares, "all": self._percent(outcomes)}

    def _split(self, by: str, group: Callable[[Moment], str], labels: Iterable[str], note: str) -> Table:
        suitable = {name: self._suitable(self.agents[name]) for name in ENGINES}
        sizes = Counter(group(at) for at, _ in self.agents[PENCHANT])
        rows: dict[str, dict[str, Cell]] = {
            label: {
                "responses": sizes[label],
                **{
                    name: self._percent(o for o in suitable[name] if group(o[0]) == label) for name in ENGINES
                },
            }
            for label in labels
            if sizes[label]
        }
        return Table(f"Strategy calibration by {by}", rows, by, note, digits=1)


def bars(table: Table) -> Chart:
    series = [
        Series(name, [(column, cell) for column, cell in row.items() if isinstance(cell, Estimate)])
        for name, row in table.rows.items()
    ]
    return Chart(table.title, series, y="percent", kind="bars")
