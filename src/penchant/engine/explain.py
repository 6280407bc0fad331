"""Beliefs and decisions in plain words."""

from penchant.engine.belief import Belief, Evidence, State
from penchant.engine.decision import Basis, Decision
from penchant.engine.display import chances

MAX_ITEMS = 12

_BASES = {
    Basis.USER: "the user asked for it",
    Basis.AGENT: "the agent suggested it, and nothing speaks against it",
    Basis.RULE: "the rules leave no other choice",
    Basis.LLM: "the language model filled it, within the rules",
}


def explain_belief(belief: Belief) -> str:
    shown = [chances(belief.probabilities), f"unseen {belief.unseen:.0%}" if belief.unseen else ""]
    lines = [f"{belief.tool}.{belief.argument} is {belief.state}: {', '.join(filter(None, shown))}."]
    if belief.state is State.REVISED:
        lines.append(f"It has changed from {belief.former} ({belief.change_probability:.0%} likely).")
    if belief.depends_on is not None:
        lines.append(f"It depends on the context's {belief.depends_on}.")
    if belief.avoided:
        lines.append(f"The user avoids {', '.join(map(str, belief.avoided))}.")
    if belief.staleness >= 0.25:
        lines.append(
            f"It is old: {belief.staleness:.0%} of habits would have changed since it was last seen."
        )
    if belief.transfer:
        lines.append(f"From other tools: {belief.transfer}.")
    if not belief.evidence:
        return "\n".join([*lines, "There is no evidence about this argument itself."])
    earlier = ", the latest" if len(belief.evidence) > MAX_ITEMS else ""
    return "\n".join([*lines, f"Evidence{earlier}:", *map(_item, belief.evidence[-MAX_ITEMS:])])


def _item(item: Evidence) -> str:
    value = ", ".join(map(str, item.value)) if isinstance(item.value, tuple) else item.value
    context = "".join(f" when {key} is {known}" for key, known in item.context.items())
    return (
        f"  {item.at:%Y-%m-%d} {item.kind} of {value}{context}: "
        f"weight {item.weight:.3g}, {item.expected:.0%} expected beforehand (id {item.id})"
    )


def explain_decision(decision: Decision) -> str:
    lines = [f"{decision.tool} is {'ready' if decision.ready else 'not ready'}: {decision.strategy}."]
    for path, basis in decision.sources.items():
        if basis is Basis.PREFERENCE:
            belief = decision.beliefs[path]
            reason = f"the user's {belief.state} preference ({chances(belief.probabilities, 1)})"
        lines.append(f"  {path}: {reason if basis is Basis.PREFERENCE else _BASES[basis]}")
    lines += [f"  {path}: the agent's {value!r} was overruled" for path, value in decision.overruled.items()]
    lines += [f"Blocked: {violation.message}" for violation in decision.violations]
    if decision.question is not None:
        lines.append(f"Question: {decision.question.text}")
        belief_asked = decision.beliefs.get(decision.question.argument)
        if belief_asked is not None and belief_asked.transfer:
            lines.append(f"  From other tools: {belief_asked.transfer}")
    return "\n".join(lines)
