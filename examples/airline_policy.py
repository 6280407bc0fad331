"""An airline's written policy as rules, checked against what an agent really called.

    python examples/airline_policy.py DATA

DATA is the folder of public data sets, or its ``tau`` folder. The tools, the policy and the 200 GPT-4o
transcripts there are from tau-bench (Sierra, MIT licence).
"""

import json
import sys
from pathlib import Path

from penchant import Engine


def at_most(limit, kind):
    return f'sum(p.payment_id.startswith("{kind}") for p in payment_methods) <= {limit}'


# What the policy asks of a booking's arguments alone. The rest needs the airline's database: the
# allowance of free bags, for one, goes by the user's membership.
POLICY = {
    "One to five passengers": "1 <= len(passengers) <= 5",
    "Every passenger has a name and a birth date": (
        'all(p.first_name != "" and p.last_name != "" and given(p.dob) for p in passengers)'
    ),
    "One travel certificate at most": at_most(1, "certificate"),
    "One credit card at most": at_most(1, "credit_card"),
    "Three gift cards at most": at_most(3, "gift_card"),
    "Paid bags are among the checked bags": "0 <= nonfree_baggages <= total_baggages",
}


def bookings(transcripts):
    """The task and the arguments of each ``book_reservation`` call."""
    for transcript in transcripts:
        for message in transcript["traj"]:
            for call in message.get("tool_calls") or ():
                if call["function"]["name"] == "book_reservation":
                    yield transcript["task_id"], json.loads(call["function"]["arguments"])


def replay(data):
    """Each booking as its task, its arguments and the verdict on it."""
    folder = data / "tau" if (data / "tau").is_dir() else data
    transcripts = json.loads((folder / "gpt-4o-airline.json").read_text(encoding="utf-8"))
    with Engine(folder / "airline_tools.json") as engine:
        for reason, rule in POLICY.items():
            engine.require(None, "book_reservation", rule, reason=reason)
        return [
            (task, arguments, engine.check(arguments["user_id"], "book_reservation", arguments))
            for task, arguments in bookings(transcripts)
        ]


def main(data):
    results = replay(data)
    flagged = [(task, verdict) for task, _, verdict in results if not verdict.ok]
    for task, verdict in flagged:
        for violation in verdict.violations:
            print(f"Task {task}: {violation.message}")
    print(f"{len(flagged)} of {len(results)} bookings break the policy.")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
