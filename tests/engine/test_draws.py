"""Draws from a user's posterior and from a fitted prior, and effects as data frames."""

import asyncio
import json
from dataclasses import replace

import numpy as np
import pytest

import penchant
from penchant import Engine, InvalidInput, Prior, StoreError
from penchant.engine import inspection
from penchant.engine.stored import stored_logs
from penchant.evidence import Status
from penchant.models import Samples, samples
from penchant.models import prior as prior_file
from penchant.tools import Slot
from tests.travel import TEXT, TOOLS, day, one_of, repeat, tool

pytestmark = pytest.mark.xdist_group("draws")  # One worker fits the prior that these share.

TRIPS = [
    tool("book_flight", cabin=one_of("economy", "business")),
    tool("book_train", ["journey_id"], journey_id=TEXT),
]
CABIN, JOURNEY = Slot("book_flight", "cabin"), Slot("book_train", "journey_id")


def travel(engine, user, times, seed=0):
    """Business for work, and trains by a utility of -0.2 for each euro and -0.05 for each minute."""
    rng = np.random.default_rng(seed)
    for t in range(times):
        is_work = rng.random() < 0.5
        cabin = "business" if is_work == (rng.random() < 0.9) else "economy"
        context = {"trip": "work" if is_work else "holiday"}
        engine.observe(user, "book_flight", {"cabin": cabin}, context=context, at=day(t))
        table = rng.integers([20, 60], [50, 180], (3, 2))
        offer = {f"j{seed}-{t}-{k}": {"price": p, "minutes": m} for k, (p, m) in enumerate(table.tolist())}
        chosen = list(offer)[np.argmax(table @ [-0.2, -0.05] + rng.gumbel(size=3))]
        engine.observe(user, "book_train", {"journey_id": chosen}, options={"journey_id": offer}, at=day(t))


@pytest.fixture(scope="module")
def prior():
    with Engine(TRIPS) as engine:
        for n in range(25):
            travel(engine, f"user-{n}", 10, seed=n)
        fitted = penchant.fit(TRIPS, store=engine.store, steps=400)
        assert engine.export("user-0")  # The store is still open.
    return fitted


@pytest.fixture(scope="module")
def traveller():
    engine = Engine(TRIPS)
    travel(engine, "ana", 40)
    return engine


def assert_means_agree(engine, user, *slots):
    posterior = engine.draws(user, 20_000, seed=0).posterior
    for name, argument in slots:
        belief, variable = engine.belief(user, name, argument), f"{name}.{argument}"
        expected = {str(value): chance for value, chance in belief.probabilities.items()}
        expected |= {"(unseen)": belief.unseen} if belief.unseen else {}
        means = posterior[variable].mean(("chain", "draw")).to_series().to_dict()
        assert means == pytest.approx(expected, abs=0.012), variable


@pytest.mark.parametrize("transfer", [True, False])
def test_the_mean_of_the_draws_is_the_belief(transfer):
    engine = Engine(TOOLS, transfer=transfer)
    repeat(engine, "book_flight", {"cabin": "economy", "passengers": 2}, 5)
    repeat(engine, "order_pizza", {"toppings": ["ham", "egg"], "crust": "thin"}, 3)
    repeat(engine, "find_restaurant", {"cuisine": "thai"}, 2)
    engine.tell("ana", "book_flight", "seat", "middle", stance="avoid")
    flight = [("book_flight", name) for name in ("cabin", "seat", "passengers")]
    others = [("book_hotel", "room"), ("order_pizza", "toppings"), ("find_restaurant", "cuisine")]
    assert_means_agree(engine, "ana", *flight, *others)


def test_the_mean_is_the_belief_under_deviations_and_effects(traveller, prior):
    assert traveller.belief("ana", *CABIN).depends_on == "trip"
    assert_means_agree(traveller, "ana", CABIN)
    tilted = prior.slots[CABIN].effects._replace(intercept=[1.0, -1.0])
    engine = Engine(TRIPS, prior=replace(prior, slots={CABIN: prior.slots[CABIN]._replace(effects=tilted)}))
    repeat(engine, "book_flight", {"cabin": "business"}, 3)
    assert_means_agree(engine, "ana", CABIN)


def test_the_draws_spread_as_the_interval_says():
    engine = Engine(TOOLS)
    for crust in ["thin", "deep", "thin"] * 5:
        engine.observe("ana", "order_pizza", {"crust": crust})
    thin = engine.draws("ana", 5000, seed=0).posterior["order_pizza.crust"].loc[0, :, "thin"]
    interval = engine.belief("ana", "order_pizza", "crust").interval("thin")
    assert np.quantile(thin, [0.05, 0.95]) == pytest.approx(interval, abs=0.04)


def test_slots_that_share_a_trait_are_correlated():
    posterior = Engine(TOOLS).draws("new", 4000, seed=0).posterior
    pairs = (("book_flight.cabin", "economy"), ("book_hotel.room", "standard"), ("order_pizza.crust", "thin"))
    cabin, room, crust = (posterior[name].loc[0, :, value] for name, value in pairs)
    with_room, with_thrift, with_crust = np.corrcoef([cabin, room, posterior["trait:thrift"][0], crust])[
        0, 1:
    ]
    assert with_room > 0.15 and with_thrift > 0.3 and abs(with_crust) < 0.05


def test_tastes_are_drawn_for_a_user_and_for_a_newcomer(traveller, prior):
    for engine in (traveller, Engine(TRIPS, prior=prior)):
        tastes = engine.draws("ana", seed=0).posterior[f"taste:{JOURNEY}"]
        price, minutes = (tastes.loc[0, :, name] for name in ("price", "minutes"))
        assert np.median(minutes / price) == pytest.approx(0.25, abs=0.1)


def test_a_seed_repeats_the_draws(traveller):
    first = traveller.draws("ana", 5, seed=1).posterior
    assert first.equals(asyncio.run(traveller.adraws("ana", 5, seed=1)).posterior)
    assert not first.equals(traveller.draws("ana", 5, seed=2).posterior)


def test_bad_input_to_draws_is_named(traveller, monkeypatch):
    for n in (0, 2.5, True, "9", 100_001):
        with pytest.raises(InvalidInput, match="from 1 to 100,000"):
            traveller.draws("ana", n)
    with pytest.raises(InvalidInput, match="seed"):
        traveller.draws("ana", seed=-1)
    monkeypatch.setattr(inspection, "MAX_NUMBERS", 100)
    with pytest.raises(InvalidInput, match="fewer"):
        traveller.draws("ana", 50)


def test_effects_and_trade_offs_have_intervals_in_frames(traveller):
    profile, cabin = traveller.profile("ana"), traveller.belief("ana", *CABIN)
    assert cabin.to_frame().equals(profile.to_frame())
    frame = profile.effects_frame()
    assert ((frame.low <= frame.estimate) & (frame.estimate <= frame.high)).all()
    work = frame.set_index("level").loc["work"]
    assert (work.kind, work.feature, work.value) == ("effect", "trip", "business")
    minute = frame.set_index("feature").loc["minutes"]
    assert (minute.kind, minute.unit) == ("trade_off", "price") and minute.low < -0.25 < minute.high
    assert len(cabin.effects_frame()) + len(traveller.belief("ana", *JOURNEY).effects_frame()) == len(frame)
    assert list(traveller.profile("new").effects_frame()) == list(frame)


def test_a_saved_prior_gives_the_draws_of_both_stages(prior, tmp_path):
    prior.save(tmp_path / "prior.json")
    assert "user-" not in (tmp_path / "prior.json").read_text()
    loaded = Prior.load(tmp_path / "prior.json")
    assert loaded == prior and loaded.to_json() == prior.to_json()
    data = loaded.to_arviz()
    for name, draws in prior.to_arviz().posterior.items():
        np.testing.assert_allclose(data.posterior[name], draws, rtol=1e-6)
    means, fitted = data.posterior.mean(("chain", "draw")), prior.slots[CABIN].effects
    assert means[f"{JOURNEY}:taste_mean"].values == pytest.approx(prior.slots[JOURNEY].tastes.mean, rel=0.05)
    assert (means[f"{JOURNEY}:taste_spread"] > 0).all()
    assert float(means[f"{CABIN}:power"]) == pytest.approx(fitted.power, abs=0.05)
    work = means[f"{CABIN}:effect"].loc["context.trip=work"]
    assert work.loc["business"] - work.loc["economy"] > 1
    assert data.sample_stats["loss"].size == 400
    losses = data.sample_stats[f"{JOURNEY}:loss"]
    assert losses[-20:].mean() < losses[:5].mean()


def test_draws_never_make_a_prior_too_large_to_load(prior, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAVED", prior.draws.size // 4)
    assert Prior.from_json(prior.to_json()).to_arviz().posterior.sizes["draw"] == 50
    prior.save(path := tmp_path / "prior.json")
    monkeypatch.setattr(prior_file, "MAX_BYTES", path.stat().st_size - 1)
    prior.save(path)
    assert Prior.load(path) == prior and not Prior.load(path).draws


def test_draws_are_no_part_of_the_snapshot_key(prior):
    whole, bare = (Engine(TRIPS, prior=p).model for p in (prior, replace(prior, draws=Samples())))
    assert whole.parameters == bare.parameters


@pytest.mark.parametrize(
    "damage", [{"data": "AAAAAA=="}, {"kind": "O"}, {"sizes": [["draw", 1], ["chain", 200]]}]
)
def test_damaged_draws_are_refused(prior, damage):
    data = prior.to_dict()
    data["draws"]["posterior"]["memory"] |= damage
    with pytest.raises(InvalidInput, match=r"axes|not a Prior"):
        Prior.from_json(json.dumps(data))


def test_a_fit_on_a_store_leaves_out_what_is_retracted_or_expired(tmp_path):
    with Engine(TRIPS, store=tmp_path / "prefs.db") as engine:
        kept, undone = repeat(engine, "book_flight", {"cabin": "economy"}, 2)
        engine.retract("ana", undone)
        engine.tell("ana", *CABIN, "business", at=day(0), expires=day(1))
    for store in (tmp_path / "prefs.db", f"sqlite:///{tmp_path}/prefs.db"):
        [items] = stored_logs(store)
        assert [item.id for item in items if item.status is Status.ACCEPTED] == [kept]


def test_a_fit_needs_one_source_that_exists(tmp_path):
    for sources in ({}, {"log": [], "store": ":memory:"}):
        with pytest.raises(InvalidInput, match="either a log or a store"):
            penchant.fit(TRIPS, **sources)
    with pytest.raises(InvalidInput, match="do not apply to a store"):
        penchant.fit(TRIPS, store=":memory:", day_first=False)
    with pytest.raises(StoreError, match="no store at"):
        penchant.fit(TRIPS, store=tmp_path / "missing.db")
    assert not list(tmp_path.iterdir())
