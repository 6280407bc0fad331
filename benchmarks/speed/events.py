"""The turn after something that disturbs a user's history, with 50 calls behind it and with 500."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from benchmarks.speed.harness import populate, ratio, show, side_by_side
from benchmarks.speed.workload import CALLS, TOOLS, call, log, timed, turn
from penchant import Engine

SIZES = CALLS, 10 * CALLS
ROUNDS = 25


class Site:
    """A store whose users have one length of history. Each event returns the time of the turn after it.

    The time of a change to the history is counted in, since it may do the replay.
    """

    def __init__(self, path, calls):
        names = [f"{event.__name__}-{n}" for event in EVENTS.values() for n in range(ROUNDS)]
        self.path, self.calls = populate(path, names, calls, originals=2), calls
        self.engine = Engine(TOOLS, store=path)

    def nothing(self, user, back):
        turn(self.engine, user)
        return timed(turn, self.engine, user)

    def back_dated(self, user, back):
        at = datetime.now(UTC) - timedelta(hours=back)
        write = timed(lambda: self.engine.observe(user, "book_trip", call(random), at=at))
        return write + timed(turn, self.engine, user)

    def retracted(self, user, back):
        item = self.engine.export(user)[-back]["id"]
        return timed(self.engine.retract, user, item) + timed(turn, self.engine, user)

    def latest_retracted(self, user, back):
        return self.retracted(user, 1)

    def resumed(self, user, back):
        return timed(turn, self.engine, user, str(self.calls - back)) + timed(turn, self.engine, user)

    def future_dated(self, user, back):
        self.engine.observe(user, "book_trip", call(random), at=datetime.now(UTC) + timedelta(hours=back))
        return self.nothing(user, back)

    def restarted(self, user, back):
        for _ in range(back % 8 + 1):
            with Engine(TOOLS, store=self.path) as engine:
                taken = timed(turn, engine, user)
        return taken

    def read_in_parallel(self, user, back):
        with Engine(TOOLS, store=self.path) as engine, ThreadPoolExecutor(8) as pool:
            return timed(lambda: list(pool.map(engine.decide, [user] * 8, ["book_trip"] * 8)))

    def imported(self, user, back):
        with Engine(TOOLS, store=self.path) as engine:
            engine.import_log(log([f"new {user}"], self.calls), snapshots=True)
        return timed(turn, self.engine, f"new {user}")

    def after(self, event, n):
        """Each round takes another user, and reaches back between 1 and 49 calls."""
        user = f"{event.__name__}-{n}"
        self.engine.decide(user, "book_trip")
        return event(self, user, 1 + 2 * n)


EVENTS = {
    "nothing unusual": Site.nothing,
    "a back-dated write": Site.back_dated,
    "a retraction": Site.retracted,
    "retracting the latest item": Site.latest_retracted,
    "resuming an older session": Site.resumed,
    "a future-dated record": Site.future_dated,
    "several short-lived engines": Site.restarted,
    "a start, as eight reads at once": Site.read_in_parallel,
    "an import": Site.imported,
}


def measure(folder):
    sites = [Site(folder / f"events-{calls}.db", calls) for calls in SIZES]
    for name, event in EVENTS.items():
        work = {site.calls: lambda n, site=site, event=event: site.after(event, n) for site in sites}
        short, long = side_by_side(work, 5 if event is Site.imported else ROUNDS).values()
        show(f"After {name}", short)
        show("  with ten times the history", long, f"{ratio(long, short):.2f}x as long")
