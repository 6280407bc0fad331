import json
import math
from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest

import penchant
from penchant import Engine, InvalidInput, Prior
from penchant.engine.fitting import user_histories
from penchant.models.fitting import population
from penchant.models.fitting.panel import Column, choices
from penchant.models.prior import SlotPrior, Style
from penchant.tools import Slot
from penchant.vocabulary import Origin
from tests.models import abstract
from tests.models.generative import draw_users
from tests.models.reference import middle_of
from tests.travel import TEXT, day, one_of, tool

pytestmark = pytest.mark.xdist_group("fitting")  # One worker fits the prior that these share.

STYLES = (Style(0.5, 0.5, 0.05, 0.0, 0.0), Style(0.5, 3.0, 0.05, 0.0, 0.0))
POPULATION = np.array([[0.5, 0.3, 0.2], [0.2, 0.2, 0.6], [1 / 3] * 3, [0.6, 0.3, 0.1], [0.2, 0.5, 0.3]])
LOADINGS = np.array([[0.6, 0, -0.6], [0.6, 0, -0.6], [0, -0.6, 0.6], [0, 0, 0], [0, 0, 0]])
CONCENTRATION = [1.0, 1.0, 1.0, 0.4, 4.0]
EXTRAS = tool(
    "play",
    artist=TEXT,
    genre=TEXT,
    zorp=TEXT,
    payee=TEXT,
    moods={"type": "array", "items": one_of("calm", "loud", "odd")},
)
TOOLS = [*abstract.tools([3] * 5), EXTRAS]


def fit_habits(log, **options):
    """A quick fit: in small batches, and with no second stage, since these users have no circumstances."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("penchant.models.fitting.learning.occasions", lambda *_: {})
        patch.setattr(population, "pack", partial(population.pack, size=1024))
        return penchant.fit(TOOLS, log, **options)


@pytest.fixture(scope="module")
def log():
    made, _ = draw_users(300, STYLES, POPULATION, LOADINGS, CONCENTRATION, 12)
    return [abstract.record(f"user-{u}", t, j, x) for (u, t, j), x in np.ndenumerate(made)]


@pytest.fixture(scope="module")
def music():
    """A prior for open arguments and an array. It is fitted apart, since they would widen every urn."""
    records = []
    for u, t in np.ndindex(30, 4):
        artist = f"secret band {u}" if u < 4 else ["Abba", "Björk"][u % 2]
        arguments = {
            "artist": artist,
            "genre": f"g{u}-{t}",
            "zorp": "xy"[u % 2],
            "payee": "Landlord",
            "moods": ["calm"],
        }
        records.append(
            {"user": f"user-{u}", "at": day(t).isoformat(), "tool": "play", "arguments": arguments}
        )
    return fit_habits(records, steps=200)


@pytest.fixture(scope="module")
def prior(log):
    """Fitted from two true links and a false one; the third true link is left to be found."""
    hints = abstract.links({0: ("x", [1.0, 0, -1.0]), 1: ("x", [1.0, 0, -1.0]), 3: ("x", [1.0, 0, -1.0])})
    return fit_habits(log, edges=[replace(link, origin=Origin.PROPOSED) for link in hints], steps=500)


def test_fitting_recovers_known_parameters(prior):
    fitted = [prior.slots[Slot(f"t{j}", "flavour")] for j in range(5)]
    assert np.array([list(slot.base.values()) for slot in fitted]) == pytest.approx(POPULATION, abs=0.07)
    assert fitted[4].concentration / fitted[3].concentration == pytest.approx(10, rel=0.4)
    share, variety, hazard, _, pull, _ = np.array(prior.styles).T
    assert share @ hazard == pytest.approx(0.05, abs=0.025)
    assert share @ pull < 0.05
    spread = math.sqrt(share @ (np.log(variety) - share @ np.log(variety)) ** 2)
    assert spread == pytest.approx(math.log(6) / 2, abs=0.3)
    assert prior.diagnostics["converged"]


def test_fitting_reweighs_cuts_and_discovers_links(prior):
    links = {link.slot.tool: link for link in prior.links}
    for j in range(3):
        link = links[f"t{j}"]
        assert link.trait.name == "x"
        assert [link.weight * score for score in link.scores.values()] == pytest.approx(LOADINGS[j], abs=0.2)
    assert links["t3"].weight == 0
    assert "t4" not in links


def test_a_prior_names_no_user_and_no_rare_value(music, tmp_path):
    music.save(tmp_path / "prior.json")
    text = (tmp_path / "prior.json").read_text()
    assert not any(secret in text for secret in ("user-", "secret band", "g1-1", "Landlord"))
    assert set(music.slots[Slot("play", "artist")].base) == {"Abba", "Björk"}
    assert Prior.load(tmp_path / "prior.json") == music


def test_data_refine_what_is_a_preference_but_never_promote_a_payee(music):
    call = {"artist": "Abba", "genre": "pop", "zorp": "x", "payee": "Landlord"}
    filled = []
    for engine in (Engine(TOOLS), Engine(TOOLS, prior=music)):
        for _ in range(12):
            engine.observe("new", "play", call)
        filled.append(set(engine.decide("new", "play").arguments))
    assert filled == [{"artist", "genre"}, {"artist", "zorp"}]


def test_a_prior_outlives_changes_to_the_tools(prior, music):
    engine = Engine([*abstract.tools([4, 2]), tool("new", colour=one_of("red", "blue"))], prior=prior)
    added = engine.belief("u", "t0", "flavour").probabilities
    assert sum(added.values()) == pytest.approx(1)
    assert added["pa"] > added["pd"] > 0.05
    assert engine.belief("u", "new", "colour").probabilities == pytest.approx({"red": 0.5, "blue": 0.5})
    assert Engine(TOOLS, prior=music).belief("u", "play", "moods").probabilities["calm"] > 0.9


def test_draws_open_in_arviz(prior):
    assert Prior.from_json(prior.to_json()) == prior
    posterior = prior.to_arviz().posterior
    assert posterior["concentration"].sel(slot="t4.flavour").std() > 0
    assert float(posterior["population"].sel(value="t1.flavour=qc").mean()) == pytest.approx(0.6, abs=0.1)
    assert all((draws.std(("chain", "draw")) > 0).all() for draws in posterior.values())
    assert float(posterior["memory"].median()) == pytest.approx(prior.memory, abs=0.03)
    with pytest.raises(InvalidInput, match="draws"):
        Prior().to_arviz()


@pytest.mark.filterwarnings("ignore:The fit may not")
def test_nuts_samples_the_same_posterior_and_reports_on_it(log):
    few = [r for r in log if r["tool"] == "t3" and int(r["user"][5:]) < 25]
    done = []
    sampled = penchant.fit(TOOLS, few, method="nuts", steps=200, on_progress=done.append)
    assert list(sampled.slots[Slot("t3", "flavour")].base.values()) == pytest.approx(POPULATION[3], abs=0.15)
    assert sampled.diagnostics["r_hat"] < 1.5
    data = Prior.from_json(sampled.to_json()).to_arviz()
    assert data.posterior.sizes["chain"] == 2
    stats = data.sample_stats
    assert stats["energy"].shape == (2, 50) and stats["diverging"].sum() == sampled.diagnostics["divergences"]
    assert 0.5 < stats["acceptance_rate"].mean() <= 1 and (stats["n_steps"] < 2 ** stats["tree_depth"]).all()
    assert done == sorted(done) and done[-1] == pytest.approx(1)


def test_the_jax_replay_equals_the_engine():
    """On an unlinked enum too large for the urn's columns, an ordered scale and two linked slots."""
    rng, slots = np.random.default_rng(0), {0: ("x", [1.0, 0.0, -1.0]), 1: ("x", [0.3, -0.5, 0.0])}
    tools = [
        *abstract.tools([3, 3, 15]),
        tool("t3", spice_level={"type": "integer", "minimum": 1, "maximum": 3}),
    ]
    names = [*(Slot(f"t{j}", "flavour") for j in range(3)), Slot("t3", "spice_level")]
    lean = [0.5, -0.5, 0.0, 1.0, 0.3, -0.2]
    prior = Prior(
        trait_hazard=0.0,
        odds={"time": 0},
        slots={names[1]: SlotPrior({"qa": 0.5, "qb": 0.3, "qc": 0.2}, 2.0, None, {"qa": lean})},
    )
    engine, log = Engine(tools, edges=abstract.links(slots), prior=prior), []
    for u, t in np.ndindex(6, 50):
        log.append(abstract.record(str(u), t, j := rng.integers(4), k := rng.integers(3), days=9 * t))
        if j == 3:
            log[-1]["arguments"] = {"spice_level": int(k) + 1}
    expected = np.zeros(6)
    for row in log:
        [(argument, value)] = row["arguments"].items()
        chance = engine.belief(row["user"], row["tool"], argument, at=row["at"]).probabilities[value]
        expected[int(row["user"])] += math.log(chance)
        engine.observe(**row)

    made = [choices(history) for history in user_histories(engine.tools, log)]
    columns = [
        Column(engine.tools.argument(s).domain, {u: own[s] for u, own in enumerate(made)}) for s in names
    ]
    layout, batches = population.layout(columns, [1, 1, 0, 0]), population.pack(columns, 100)
    bases, loadings = np.zeros((2, 4, 15))
    bases[[0, 3], :3], bases[1, :3], bases[2] = 1 / 3, (0.5, 0.3, 0.2), 1 / 15
    leanings = np.zeros((4, len(lean), 15))
    leanings[1, :, 0] = lean
    for j, (_, row) in slots.items():
        bases[j, :3], loadings[j, :3] = middle_of(tuple(bases[j, :3]), tuple(row)), row
    parameters = population.Parameters(
        bases, loadings, leanings, np.array([1, 2, 1, 1]), *np.array(prior.styles).T, prior.memory
    )
    replay = jax.jit(jax.vmap(lambda p, batch: population.log_likelihood(p, layout, batch), (None, 0)))
    replayed, real = np.asarray(replay(parameters, batches)), batches.users >= 0
    assert replayed[real] == pytest.approx(expected[batches.users[real]], abs=0.002)


def test_common_values_are_discovered_and_worthless_ones_cut():
    from penchant.models.fitting.discovery import value_links

    rng, colours = np.random.default_rng(0), ["red", "green", "blue"]
    tools = [
        tool("a", tint=one_of(*colours), guests={"type": "integer"}),
        tool("b", shade=one_of(*colours), passengers={"type": "integer"}),
    ]
    engine, log = Engine(tools), []
    for u in range(80):
        for name, (colour, count) in (("a", ("tint", "guests")), ("b", ("shade", "passengers"))):
            arguments = {colour: colours[u % 3], count: int(rng.integers(1, 5))}
            log.append({"user": u, "at": "2025-01-01", "tool": name, "arguments": arguments})
    made = [choices(history) for history in user_histories(engine.tools, log)]
    columns = {
        a.slot: Column(a.domain, dict(enumerate(own[a.slot] for own in made)))
        for a in engine.tools.arguments()
    }
    known = {link.slot: link for link in engine.model.graph.links if link.trait.name == "party_size"}
    weights = {
        k.slot.argument: k.weight for k in value_links(columns, known, [s for s in columns if s not in known])
    }
    assert weights == {"guests": 0, "passengers": 0, "tint": 1, "shade": 1}


def test_bad_input_to_fit_is_named():
    with pytest.raises(InvalidInput, match="'svi'"):
        penchant.fit(TOOLS, [], method="svy")
    with pytest.raises(InvalidInput, match="Nothing to fit"):
        penchant.fit(TOOLS, [abstract.record("alone", 0, 0, 0)])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"format": 3}, "format 3"),
        ({"kind": None}, "not a prior"),
        ({"memory": math.nan}, "memory"),
        ({"styles": 3}, ""),
    ],
)
def test_a_bad_prior_file_is_refused(tmp_path, change, named):
    (tmp_path / "prior.json").write_text(json.dumps(Prior().to_dict() | change))
    with pytest.raises(InvalidInput, match=f"prior.json.*{named}"):
        Prior.load(tmp_path / "prior.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_prior_opens_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "prior.json").write_bytes(
        json.dumps(Prior().to_dict(), indent=1).replace("\n", "\r\n").encode(encoding)
    )
    assert Prior.load(tmp_path / "prior.json") == Prior()


def test_a_prior_that_cannot_be_written_says_so(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InvalidInput, match="Cannot write the prior"):
        Prior().save(tmp_path / "file" / "prior.json")
