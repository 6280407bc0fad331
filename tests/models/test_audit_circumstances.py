"""Deviations and effects against enumeration, a formula, and users drawn from an independent story."""

import math
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
import pytest

from penchant import Engine, Prior
from penchant.models.circumstances import Feature, FeatureSource, Scale
from penchant.models.effects import Basis, Effects, Term
from penchant.models.hypotheses import Manner
from penchant.models.prior import SlotPrior, Style
from penchant.tools import Slot
from tests.models import abstract, generative
from tests.models.reference import normalised
from tests.models.reference_circumstances import deviating, habit

VARIETY = 1.5
PRIOR = Prior((Style(1.0, VARIETY, 0.0, 0.0, 0.0),), memory=0.0, odds={"time": 0})
RULES = {
    ("sky",): lambda c: c["sky"] == "wet",
    ("km",): lambda c: c["km"] > 20,
    ("sky", "km"): lambda c: (c["sky"] == "wet") != (c["km"] > 20),
}


def engine_after(history, prior):
    engine = Engine(abstract.tools([3]), prior=prior)
    for t, (context, x) in enumerate(history):
        abstract.chosen(engine, "u", t, x, context=context)
    return engine


def deviation_errors(keys, prior, users):
    for rng in map(Random, range(users)):
        skies = ["wet", "dry", *rng.choices(["wet", "dry"], k=13)]
        contexts = [{"sky": sky, "km": rng.choice([3, 60]) + rng.random()} for sky in skies]
        *past, now = [{key: context[key] for key in keys} for context in contexts]
        history = [(c, int(RULES[keys](c)) if rng.random() < 0.9 else 2) for c in past]
        belief = abstract.belief(engine_after(history, prior), context=now)
        yield abstract.distance(belief, deviating(history, now, PRIOR))


@pytest.mark.parametrize(("keys", "bound"), [(("sky",), 1e-9), (("km",), 1e-9), (("sky", "km"), 0.01)])
def test_deviations_equal_enumeration_of_hypotheses(keys, bound):
    """A pair is approximate, since it is taken up only once its two features have been weighed."""
    assert max(deviation_errors(keys, PRIOR, 6)) < bound
    assert max(deviation_errors(keys, replace(PRIOR, switch=0.3), 3)) > 0.05


USUAL, INTERCEPT, WET, FAR = [0.5, 0.3, 0.2], [0.2, 0.0, -0.2], [-1.0, 1.0, 0.0], [0.0, -0.5, 1.5]


def with_effects(power):
    sky = Basis(Feature(FeatureSource.CONTEXT, "sky", Scale.LABEL), ("dry", "wet"))
    km = Basis(Feature(FeatureSource.CONTEXT, "km", Scale.NUMBER), (1.0, 5.0))
    terms = Term((sky,), [0.7, 0.3], [[0.0] * 3, WET], -0.2), Term((km,), [0.5, 0.5], [[0.0] * 3, FAR])
    values = ("pa", "pb", "pc")
    slot = SlotPrior(dict(zip(values, USUAL, strict=True)), effects=Effects(values, INTERCEPT, power, terms))
    return replace(PRIOR, slots={Slot("t0", "flavour"): slot}, odds={"time": 0, "context": 0})


def by_formula(choices, context):
    """A feature that is missing, or a label that is new, adds nothing."""
    wet = {"wet": 0.7, "dry": -0.3}.get(context.get("sky"), 0.0)
    far = min(max((math.asinh(context["km"]) - 1) / 4, 0), 1) - 0.5 if "km" in context else 0.0
    power, own = 0.6 if wet else 0.8, habit(choices, VARIETY, USUAL)
    shifts = [INTERCEPT[x] + wet * WET[x] + far * FAR[x] for x in range(3)]
    return normalised([USUAL[x] * (own[x] / USUAL[x]) ** power * math.exp(shifts[x]) for x in range(3)])


def test_population_effects_follow_the_formula():
    def errors(choices, prior):
        engine = engine_after([({"sky": "dry"}, x) for x in choices], prior)
        for context in ({}, {"sky": "wet"}, {"sky": "fog", "km": 9}, {"sky": "dry", "km": 900}, {"km": 0}):
            yield abstract.distance(abstract.belief(engine, context=context), by_formula(choices, context))

    assert max(*errors([], with_effects(0.8)), *errors([2, 2, 1, 2], with_effects(0.8))) < 1e-9
    assert min(errors([2, 2, 1, 2], with_effects(1.0))) > 0.02


SKIES, LABELS = ("dry", "wet"), [0, 1, 1, 0, 1, 0, 0, 1, 0, 1]


# The nearest prior to the story, in which half of all users depend on the key.
MATCHED = replace(
    PRIOR, manners=(Manner(1 / 3, VARIETY, 0.0, 1.0),) * 3, switch=0.0, odds={"time": 0, "context": 2.0}
)


@cache
def users():
    return generative.draw(generative.situated, 120, 0.5, VARIETY, LABELS)


def calibration(prior, count):
    """The calibration error of beliefs, and the share of effects whose interval holds the truth."""
    engine, pairs, covered = Engine(abstract.tools([3]), prior=prior), [], []
    for user, (choices, taste) in enumerate(zip(users()["choice"][:count], users()["taste"], strict=False)):
        for t, (label, x) in enumerate(zip(LABELS, choices, strict=True)):
            abstract.chosen(engine, user, t, x, context={"sky": SKIES[label]})
        for label, sky in enumerate(SKIES):
            belief = abstract.belief(engine, user, context={"sky": sky})
            pairs += zip(belief.probabilities.values(), taste[label], strict=True)
        for effect in belief.effects:
            truth = taste[SKIES.index(effect.level), list(belief.probabilities).index(effect.value)]
            covered.append(effect.low <= truth <= effect.high)
    believed, true = np.array(pairs).T
    gaps = np.bincount((5 * believed).astype(int), believed - true)
    return np.abs(gaps).sum() / len(pairs), np.mean(covered)


def test_beliefs_in_a_context_are_calibrated_and_effects_cover_the_truth():
    error, coverage = calibration(MATCHED, 120)
    assert error < 0.02 and 0.83 < coverage < 0.97
    error, coverage = calibration(replace(MATCHED, weights={"choice": 6.0}), 40)
    assert error > 0.03 and coverage < 0.8


def test_the_default_prior_is_nearly_calibrated_on_users_that_it_does_not_describe():
    error, coverage = calibration(Prior(), 60)
    assert error < 0.05 and coverage > 0.75
