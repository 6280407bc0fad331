from penchant.experiments import calibration

crust = {"enum": ["thin", "deep", "stuffed"]}
tools = [{"name": "order_pizza", "parameters": {"type": "object", "properties": {"crust": crust}}}]
log = [
    {
        "user": f"u{n}",
        "at": f"2026-03-{day:02}",
        "tool": "order_pizza",
        "arguments": {"crust": crust["enum"][n % 3]},
    }
    for n in range(9)
    for day in range(1, 9)
]

report = calibration.run(tools, log, out="results")  # Or paths. With train=LOG, a prior is fitted first.
scores = report.tables[0]
assert scores["Penchant"]["log loss"].high < 0.5  # An Estimate: value, low and high.

from penchant import Engine, Policy
from penchant.experiments import strategies

assert strategies.reward("uncertain", "confirm") == 1

row = strategies.dataset(users=1)[0]  # A prompt, and the columns that reply_rewards takes.
assert strategies.reply_rewards(["Done."], **{name: [cell] for name, cell in row.items()}) == [0]

engine, labelled = Engine(tools, policy=Policy(change_threshold=0)), []
for times in range(1, 9):
    engine.observe("ana", "order_pizza", {"crust": "thin"})
    labelled.append((engine.belief("ana", "order_pizza", "crust"), "confirm" if times < 6 else "act"))
policy = strategies.fit_policy(labelled)
assert policy != Policy()
