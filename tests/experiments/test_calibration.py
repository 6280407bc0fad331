import math
import random
from datetime import UTC, datetime, timedelta
from itertools import groupby, takewhile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Engine, InvalidInput, Policy, Prior
from penchant.engine.risk import forecasts
from penchant.experiments import calibration
from penchant.experiments.calibration import scores
from penchant.experiments.calibration.replay import Replay
from penchant.logs.reading import read_log
from penchant.reasons.observing import observed_in_order

pytestmark = pytest.mark.usefixtures("few_draws")


def tool(name, **properties):
    return {"name": name, "input_schema": {"type": "object", "properties": properties}}


CABINS, ROOMS, EXTRAS = ["economy", "premium", "business"], ["budget", "standard", "luxury"], ["wifi", "meal"]
TOOLS = [
    tool(
        "book_flight",
        cabin={"enum": CABINS},
        airline={"type": "string"},
        extras={"type": "array", "items": {"enum": EXTRAS}},
        date={"type": "string", "format": "date"},
    ),
    tool("book_hotel", room={"enum": ROOMS}, amenities={"type": "array", "items": {"type": "string"}}),
]
POLICY = Policy(fill=["book_flight.airline", "book_flight.extras", "book_hotel.amenities"])


def row(user, day, name, **arguments):
    at = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=day)
    return {"user": user, "session": f"s{day}", "at": at.isoformat(), "tool": name, "arguments": arguments}


def log(users=4, days=6, prefix="u"):
    rng, rows = random.Random(prefix), []
    for user in (f"{prefix}{number}" for number in range(users)):
        usual = rng.choice([0, 2])
        for day in range(days):
            cabin, room = (tiers[usual if rng.random() < 0.8 else 1] for tiers in (CABINS, ROOMS))
            flight = {"airline": rng.choice(["TAP", "tap", "KLM"]), "extras": rng.sample(EXTRAS, day % 3)}
            rows.append(row(user, day, "book_flight", cabin=cabin, date="2025-03-01", **flight))
            rows.append(row(user, day, "book_hotel", room=room, amenities=[rng.choice(["pool", "gym"])]))
    return rows


def run(rows, **options):
    return calibration.run(TOOLS, rows, **{"policy": POLICY, "ablations": False} | options)


def figure(report, predictor, name="log loss"):
    return report["Scores"][predictor][name].value


def test_the_fast_path_agrees_with_an_engine_that_is_told_one_session_at_a_time():
    rows, slow = log(users=1, days=10), {}
    with Engine(TOOLS, policy=POLICY) as engine:
        for session, calls in groupby(rows, lambda call: call["session"]):
            calls = list(calls)
            for call in calls:
                for argument in call["arguments"].keys() - {"date"}:
                    slow[session, argument] = engine.belief("u0", call["tool"], argument, at=call["at"])
            for call in calls:
                engine.observe(**call)
        history = observed_in_order(engine.tools, read_log(rows))
        fast = {
            (o.session, o.slot.argument): belief for o, belief in forecasts(engine.model, POLICY, history)
        }
    assert fast.keys() == slow.keys()
    for key, belief in slow.items():
        assert dict(fast[key].probabilities) == pytest.approx(dict(belief.probabilities))
        assert fast[key].state is belief.state
    chosen = [(call["session"], call["arguments"]["room"]) for call in rows[1::2]]
    loss = np.mean([-math.log(slow[session, "room"].probabilities[room]) for session, room in chosen])
    assert run(rows)["Slots"]["book_hotel.room"]["log loss"].value == pytest.approx(loss)


def test_nothing_of_a_session_is_seen_before_it_is_predicted():
    def first_room(day):
        rows = [row("ana", 0, "book_flight", cabin="economy"), row("ana", day, "book_hotel", room="budget")]
        return run(rows)["First use"]["room"]["Penchant"].value

    alone = run([row("ana", 0, "book_hotel", room="budget")])["First use"]["room"]["Penchant"].value
    assert first_room(day=0) == pytest.approx(alone)
    assert first_room(day=1) < alone - 0.05


@pytest.mark.parametrize(
    ("argument", "values", "chances"),
    [
        ("cabin", ["economy", "Economy", "business"], [1 / 3, 1.5 / 2.5, 0.5 / 3.5]),
        ("airline", ["TAP", "tap", "KLM"], [1, 1 / 2, 1 / 3]),
        ("extras", [["wifi"], ["wifi", "meal"]], [0.5, 0.5, 0.75, 0.25]),
    ],
)
def test_flat_counts_by_hand(argument, values, chances):
    report = run([row("ana", day, "book_flight", **{argument: value}) for day, value in enumerate(values)])
    assert figure(report, "counts, flat prior") == pytest.approx(-np.log(chances).mean())
    assert report.settings["choices"] == len(values)


@given(
    st.lists(
        st.tuples(st.integers(0, scores.LEVELS - 1), st.booleans()), min_size=1, unique_by=lambda p: p[0]
    )
)
def test_binned_figures_match_sorting_the_forecasts(forecasts):
    levels = np.zeros((scores.LEVELS, 3))
    for level, right in forecasts:
        levels[level] += 1, level / scores.LEVELS, right
    ranked = sorted(forecasts, reverse=True)
    wrong = np.cumsum([not right for _, right in ranked])
    filled = max((n for n in range(1, len(ranked) + 1) if 10 * wrong[n - 1] <= n), default=0)
    assert filled - 1e-6 <= scores.acts(levels) * len(ranked) < filled + 1
    bins = groupby(ranked, lambda pair: 10 * pair[0] // scores.LEVELS)
    gaps = [abs(sum(level / scores.LEVELS - right for level, right in inside)) for _, inside in bins]
    assert scores.ece(levels) == pytest.approx(sum(gaps) / len(ranked))


def test_each_ablation_loses_where_its_part_matters():
    rows = [row("ana", day, "book_flight", cabin=CABINS[2 * (day < 10)]) for day in range(20)]
    report = run([*rows, row("ana", 20, "book_hotel", room="budget")], ablations=True)
    assert report["Ablations"]["no change detection"]["extra log loss"].value > 0.05
    assert report["Ablations"]["no prior"]["extra log loss"].value == 0
    assert report["First use"]["room"]["no transfer"].value == pytest.approx(math.log(3))


def test_the_baselines_are_kept_to_what_was_on_offer():
    rows = [row("ana", day, "book_flight", cabin="economy") for day in range(2)]
    rows[1]["options"] = {"cabin": CABINS[:2]}
    assert figure(run(rows), "counts, flat prior") == pytest.approx(-np.log([1 / 3, 1.5 / 2]).mean())


def test_an_id_is_scored_among_its_options():
    def journeys(user):
        for day in range(12):
            offer = {f"{user}-{day}-{k}": {"price": 20 + 10 * ((day + k) % 3)} for k in range(3)}
            cheapest = min(offer, key=lambda id: offer[id]["price"])
            yield row(user, day, "book_train", journey_id=cheapest) | {"options": {"journey_id": offer}}
        yield row(user, 12, "book_train", journey_id="not among any options")

    tools = [tool("book_train", journey_id={"type": "string"})]
    report = calibration.run(tools, journeys("ana"), train=journeys("bo"), prior=Prior())
    assert report.settings["choices"] == 12
    assert figure(report, "Penchant") < 0.7
    for baseline in ("counts, flat prior", "last value", "counts, fitted prior", "population only"):
        assert figure(report, baseline) == pytest.approx(math.log(3))


def test_given_conditions_each_belief_on_the_rest_of_the_call(tmp_path):
    trips = random.Random(0).choices([("TAP", "economy"), ("KLM", "business")], k=30)
    rows = [row("ana", day, "book_flight", airline=a, cabin=c) for day, (a, c) in enumerate(trips)]
    alone, together = (run(rows, given=given, out=tmp_path) for given in (False, True))
    assert figure(together, "Penchant") < figure(alone, "Penchant") - 0.2
    assert figure(together, "last value") == figure(alone, "last value")


def test_a_training_log_fits_the_baselines_and_overlap_is_called_out():
    report = run(log(), train=log(8, prefix="t") + log(1), prior=Prior())
    assert figure(report, "counts, fitted prior") < figure(report, "population only")
    assert any("1 of the test users" in note for note in report.notes)


def test_an_interrupted_run_resumes_to_the_same_report(tmp_path, monkeypatch):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    unbroken = run(log()).to_dict()
    with pytest.raises(KeyboardInterrupt):
        run(log(), out=tmp_path, on_progress=interrupt)
    scored, score = [], Replay.__call__
    monkeypatch.setattr(
        Replay, "__call__", lambda self, user, rows: scored.append(user) or score(self, user, rows)
    )
    assert run(log(), out=tmp_path).to_dict() == unbroken
    assert scored == ["u3"]
    assert "<svg" in (tmp_path / "calibration.html").read_text()
    run(log()[1:], out=tmp_path)
    assert scored == ["u3", "u0"]


def test_shards_and_row_order_change_nothing():
    from distributed import Client

    rows = log()
    with Client(processes=False, n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        assert run(rows[::-1], client=client).to_dict() == run(rows).to_dict()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "no choice to score"),
        ([row("ana", 0, "book_flight", date="2025-03-01")], {}, "no choice to score"),
        ([{**row("ana", 0, "book_hotel", room="budget"), "source": "agent"}], {}, "no choice to score"),
        (log(1), {"seed": -1}, "seed"),
        (log(1), {"prior": 3}, "must be a Prior"),
        (log(1), {"policy": "strict"}, "must be a Policy"),
    ],
)
def test_bad_input(rows, options, message):
    with pytest.raises(InvalidInput, match=message):
        run(rows, **options | {"ablations": True})


def test_brands_unfitted(data):
    folder = data / "panels" / "brands"
    tools, test, train = (folder / name for name in ("tools.json", "test.jsonl.gz", "train.jsonl.gz"))
    report = calibration.run(tools, test, train=train, prior=Prior(), ablations=False)
    assert figure(report, "Penchant") <= 0.60
    assert figure(report, "counts, flat prior") == pytest.approx(0.6206, abs=5e-5)
    assert figure(report, "population only") == pytest.approx(1.2165, abs=5e-5)
    assert figure(report, "counts, fitted prior") == pytest.approx(0.5934, abs=1e-3)


def test_a_slice_of_grocery(data):
    folder = data / "panels" / "grocery"
    users = set()
    rows = takewhile(lambda r: users.add(r.user) or len(users) <= 5, read_log(folder / "test.jsonl.gz"))
    report = calibration.run(folder / "tools.json", rows, ablations=False)
    assert figure(report, "Penchant") < figure(report, "last value")
    assert report["First use"]["brand"]["counts, flat prior"].value == pytest.approx(math.log(2))


def test_what_the_tools_lack_is_reported_with_near_names():
    strange = [
        row("u0", 9, "fligt_book", cabin="economy"),
        row("u0", 9, "book_flight", cabn="x", cabin="econmy"),
    ]
    report = run([*log(), *strange])
    near = {
        name: (cells["times"], cells["near"].split()[0]) for name, cells in report["Skipped"].rows.items()
    }
    assert near == {
        "fligt_book": (1, "book_flight"),
        "book_flight.cabn": (1, "cabin"),
        "book_flight.cabin='econmy'": (1, "economy"),
    }
    assert "skipped: 3" in report.summary
    assert "Skipped" not in [table.title for table in run(log()).tables]
    with pytest.raises(InvalidInput, match=r"fligt_book .did you mean book_flight"):
        run(strange[:1])


def by_purpose(users, prefix="u"):
    """Everybody flies business for work, and only then."""
    rng = random.Random(prefix)
    trips = [(f"{prefix}{n}", day, rng.random() < 0.5) for n in range(users) for day in range(12)]
    return [
        row(user, day, "book_flight", cabin=CABINS[2 * work])
        | {"context": {"purpose": "work" if work else "fun"}}
        for user, day, work in trips
    ]


def test_the_context_helps_its_baselines_and_its_ablation_loses_it():
    report = calibration.run(TOOLS, by_purpose(3), train=by_purpose(8, "t"), prior=Prior())
    assert figure(report, "logistic regression") < 0.2 < figure(report, "counts, fitted prior")
    assert figure(report, "counts in context") < figure(report, "counts, fitted prior")
    assert report["Ablations"]["no context"]["extra log loss"].value > 0.1


def test_ones_own_predictor_is_scored_like_the_rest_and_is_in_the_frame():
    def counts(occasion, past):
        assert all(earlier.at < occasion.at and earlier.user == occasion.user for earlier, _ in past)
        assert occasion.context["purpose"] and not occasion.given
        values = [value for _, value in past]
        return {cabin: (values.count(cabin) + 0.5) / (len(values) + 1.5) for cabin in occasion.options}

    report = calibration.run(TOOLS, by_purpose(2), predictors={"mine": counts}, ablations=False)
    assert figure(report, "mine") == pytest.approx(figure(report, "counts, flat prior"))
    frame = report.to_frame()
    assert set(frame.groupby("predictor").size()) == {24} and "by_user" not in report.to_dict()
    for name, loss in frame.groupby("predictor")["log_loss"].mean().items():
        assert loss == pytest.approx(figure(report, name))


@pytest.mark.parametrize(
    "answer", ["economy", {"economy": 0.9, "business": 0.9}, {"coach": 1}, {"economy": math.nan}]
)
def test_a_predictor_must_give_probabilities_of_real_values(answer):
    with pytest.raises(InvalidInput, match="'mine' gave"):
        calibration.run(TOOLS, by_purpose(1), predictors={"mine": lambda occasion, past: answer})


def test_the_ablation_of_context_does_not_see_what_the_options_are_like():
    def cheapest(day):
        offer = {f"cheap {day}": {"price": 20}, f"dear {day}": {"price": 60}}
        return row("ana", day, "book_train", journey_id=f"cheap {day}") | {"options": {"journey_id": offer}}

    report = calibration.run([tool("book_train", journey_id={"type": "string"})], map(cheapest, range(12)))
    assert report["Ablations"]["no context"]["log loss"].value == pytest.approx(math.log(2))
    assert figure(report, "Penchant") < 0.6
