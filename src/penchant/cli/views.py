"""How beliefs, decisions and verdicts look on a terminal."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from penchant.cli.terminal import Styled, Terminal
from penchant.constraints import Verdict, Violation, wording
from penchant.engine import Basis, Belief, Decision, Profile, State, likeliest, trade_off_text
from penchant.evidence import Rule
from penchant.tools import Tool, Value

BAR = 10
MAX_LISTED = 10

_COLOURS = {State.ESTABLISHED: "green", State.UNCERTAIN: "yellow", State.REVISED: "magenta"}


def shown(value: object) -> str:
    """A value as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def call(tool: str, arguments: Mapping[str, Any]) -> str:
    listed = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())
    return f"{tool}({', '.join(listed)})"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(chance: float) -> str:
    """A chance as a percentage, which is never rounded up to certainty."""
    return ">99%" if 0.995 <= chance < 1 else f"{chance:.0%}"


def state(belief: Belief) -> Styled:
    return Styled(belief.state.value, _COLOURS[belief.state])


def bar(chance: float) -> list[object]:
    full = int(BAR * chance)
    return [Styled("█" * full, "cyan"), Styled("░" * (BAR - full), "dim"), f" {percent(chance):>4}"]


def chances(probabilities: Mapping[Value, float], limit: int = 3) -> str:
    values = likeliest(probabilities, limit)
    return ", ".join(f"{shown(value)} {percent(probabilities[value])}" for value in values)


def beliefs(terminal: Terminal, held: Iterable[Belief]) -> None:
    def row(belief: Belief) -> list[object]:
        best = belief.best
        leader = ["", ""] if best is None else [shown(best), bar(belief.probabilities[best])]
        return [f"{belief.tool}.{belief.argument}", state(belief), *leader, _remarks(belief)]

    terminal.table(["Argument", "State", "Best", "Chance", "Evidence"], map(row, held))


def _remarks(belief: Belief) -> str:
    others = {v: p for v, p in belief.probabilities.items() if v != belief.best and p >= 0.2}
    remarks = [
        _evidence(belief),
        others and f"also {chances(others)}",
        belief.former is not None and f"was {shown(belief.former)}",
        belief.avoided and f"avoids {', '.join(map(shown, belief.avoided))}",
        belief.depends_on and f"depends on {belief.depends_on}",
    ]
    return "; ".join(str(remark) for remark in remarks if remark)


def _evidence(belief: Belief) -> str:
    if belief.evidence:
        return counted(len(belief.evidence), "item")
    return "other tools" if belief.transfer else "none"


def belief(terminal: Terminal, belief: Belief) -> None:
    def row(value: Value) -> list[object]:
        low, high = belief.interval(value)
        return [shown(value), bar(belief.probabilities[value]), f"{percent(low)} to {percent(high)}"]

    unseen: list[list[object]] = [["(any other)", bar(belief.unseen), ""]] if belief.unseen else []
    rows = [*map(row, likeliest(belief.probabilities, MAX_LISTED)), *unseen]
    terminal.table(["Value", "Chance", "90% interval"], rows)
    terminal.say()
    for line in belief.explain().split("\n"):
        terminal.say(line)


def profile(terminal: Terminal, profile: Profile) -> None:
    if profile.beliefs:
        beliefs(terminal, profile.beliefs)
    if profile.traits:
        terminal.say()
        terminal.table(["Trait", "Posterior"], ([name, chances(p)] for name, p in profile.traits.items()))
    if profile.trade_offs:
        terminal.say()
        weighed = ([str(slot), trade_off_text(t)] for slot, each in profile.trade_offs.items() for t in each)
        terminal.table(["Argument", "Trade-off, with its 90% interval"], weighed)
    if profile.rules or profile.expired:
        terminal.say()
        rows = [_rule(rule, profile.stale.get(rule.id)) for rule in profile.rules]
        rows += [_rule(rule, None, expired=True) for rule in profile.expired]
        terminal.table(["Applies to", "Rule", "Status", "Id"], rows)
    skipped(terminal, profile.skipped)


def _rule(rule: Rule, stale: str | None, expired: bool = False) -> list[object]:
    remarks = [
        "expired" if expired else rule.status.value,
        rule.user is None and "for everybody",
        rule.expires and f"until {rule.expires:%Y-%m-%d}",
        stale and f"stale: {stale}",
    ]
    text = [wording(rule), Styled(f" ({rule.reason})" if rule.reason else "", "dim")]
    status = Styled(", ".join(str(remark) for remark in remarks if remark), "red" if stale else "")
    return [rule.tool or f"trait {rule.trait}", text, status, rule.id]


def future(terminal: Terminal, count: int) -> None:
    if count:
        terminal.say(f"{counted(count, 'record')} dated in the future will not count until then.")


def skipped(terminal: Terminal, counts: Mapping[str, int]) -> None:
    if counts:
        commonest = sorted(counts, key=lambda name: -counts[name])[:MAX_LISTED]
        terminal.say()
        terminal.say("Skipped by the model, because today's schema lacks them:")
        terminal.table(["Name", "Times"], ([name, f"{counts[name]:,}"] for name in commonest), right=[1])
        if len(counts) > MAX_LISTED:
            terminal.say(f"And {len(counts) - MAX_LISTED:,} more, which --json lists.")


def decision(terminal: Terminal, tool: Tool, decision: Decision) -> None:
    terminal.say(f"{tool.name} is ", _readiness(decision), f" (strategy: {decision.strategy})")
    rows = [
        [path, shown(value), _source(decision, path)]
        for path, value in tool.flatten(decision.arguments).items()
    ]
    if rows:
        terminal.say()
        terminal.table(["Argument", "Value", "Source"], rows)
        terminal.say()
    for path, value in decision.overruled.items():
        terminal.say(f"Overruled: the suggestion {path}={shown(value)}")
    if decision.acknowledgement:
        terminal.say(decision.acknowledgement)
    _violations(terminal, decision.violations)
    if decision.question is not None:
        terminal.say(Styled("Question: ", "bold"), decision.question.text)
    if decision.best_guess not in (None, decision.arguments) and not decision.violations:
        terminal.say("Best guess: ", call(tool.name, decision.best_guess or {}))


def _readiness(decision: Decision) -> Styled:
    if decision.ready:
        return Styled("ready", "bold green")
    return Styled("blocked", "bold red") if decision.violations else Styled("not ready", "bold yellow")


def _source(decision: Decision, path: str) -> list[object]:
    """Where a value came from, and for a preference how sure it is."""
    basis, held = decision.sources.get(path), decision.beliefs.get(path)
    if basis is Basis.PREFERENCE and held is not None:
        return [basis.value, " (", state(held), f", {chances(held.probabilities, 1)})"]
    return ["the schema" if basis is None else basis.value]


def verdict(terminal: Terminal, tool: str, verdict: Verdict) -> None:
    if verdict.ok:
        terminal.say(Styled("ok", "bold green"), f": this call of {tool} keeps the schema and the rules.")
        return
    terminal.say(Styled("blocked", "bold red"), f": {counted(len(verdict.violations), 'violation')}")
    _violations(terminal, verdict.violations)
    if verdict.repair is not None:
        terminal.say("Nearest allowed call: ", call(tool, verdict.repair))


def _violations(terminal: Terminal, violations: Iterable[Violation]) -> None:
    for violation in violations:
        terminal.say(Styled(f"  {violation.outcome}: ", "red"), violation.message)
