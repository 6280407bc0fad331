"""How one user's choices deviate, in some circumstances, from what their habit and the population predict.

A *hypothesis* names the one or two features that matter to the user, or says that none does. Under it, each
past choice ``i`` bears on the present one with a weight ``w[i]``: its similarity in those features, faded by
the similar choices since. The base prediction ``b`` is then multiplied by a deviation,

    p(x) ∝ b[x] · (observed[x] + α · fresh[x]) / (expected[x] + α · b[x])

where ``observed`` sums the weights of the past choices of ``x``, ``expected`` sums what ``b`` would predict
in their circumstances, and ``fresh`` is what to expect in circumstances that the user was never in. That is
the posterior mean of a factor with a gamma prior, whose logarithm has heavy tails when α is small. Where
``b`` does not vary, it is a Pólya urn of the similar choices.

Each hypothesis comes in several *manners*, with their own α and fading. The posterior over all of them
follows from their one-step predictions, and the user may switch to another before any choice. So a feature
that does not predict loses its weight, and costs next to nothing.

Shapes: N past choices, F views of features, H hypotheses, M manners, K values, and E elements of an array,
each with K = 2. A single choice has E = 1.
"""

import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from penchant.erasable import erasable_cache
from penchant.models.circumstances import Feature, Features, FeatureSource, Scale
from penchant.models.filter import Array

MAX_CHOICES = 256
MAX_VIEWS = 64
PAIRED = 5  # Pairs are made of this many of the most probable views.
UNKNOWN = 0.1  # The similarity of a past choice that lacks the feature.
# For a number, in standard deviations of the user's own values; for an hour, in hours. A label is alike or
# not.
WIDTHS = {Scale.NUMBER: (0.5, 0.1), Scale.HOUR: (1.5,)}
NEIGHBOURS = (
    3  # Where a number has few past values nearby, its kernel widens up to threefold to reach this many.
)
FADED = 0.98  # What each choice leaves of a view's merit.
_EXACT = 1e-3


class Manner(NamedTuple):
    """One way in which circumstances can matter."""

    share: float
    concentration: float  # α
    fading: float  # The log of what each similar choice takes from the weight of earlier ones.
    novelty: float  # The chance that the habit says nothing about new circumstances.


STEADY, MILD, SHIFTING = range(3)


class Sensitivity(NamedTuple):
    """The prior over hypotheses."""

    manners: tuple[Manner, ...]
    odds: Mapping[str, float]  # Against no dependence: for all features of a ``FeatureSource`` together.
    pair_odds: float  # Times the geometric mean of the odds of its two features.
    switch: float  # The chance of drawing another hypothesis, before each choice.
    fitted: Mapping[Feature, float] = {}  # The odds of single features, where they have been learned.


class View(NamedTuple):
    feature: Feature
    width: float


class Recollection(NamedTuple):
    """A user's latest choices in one slot, and how well each hypothesis has predicted them."""

    views: tuple[View, ...] = ()
    places: Array = np.empty((0, 0))  # [N, F]  infinite where a feature was lacking
    chosen: Array = np.empty((0, 1))  # [N, elements]  the ``code`` of each value, or 0
    worth: Array = np.empty(0)  # [N]
    novelty: Array = np.empty(
        (0, 0)
    )  # [N, F]  1 for the first choice in its circumstances, then 1/2, 1/3 ...
    tilts: Array = None  # [N, K]  what the circumstances did to the base; None while they did nothing
    pairs: tuple[tuple[int, int], ...] = ()
    ratios: Array = None  # [H, M]  posterior over prior: each view, then each pair
    independent: float = 1.0  # The same for the hypothesis that no feature matters.
    merits: Array = None  # [F, M]  each view's log Bayes factor against that one, slowly faded


class Base(NamedTuple):
    """What is predicted of a choice before this user's deviations."""

    codes: Array  # [K] of the values, or [E] of the elements
    chances: Array  # [E, K]
    usual: Array  # [E, K]  without the user's habit
    untilted: Array = None  # [K]  without the circumstances, where they tilt it
    is_array: bool = False


class Deviation(NamedTuple):
    """Each hypothesis, with its prediction for one choice."""

    features: tuple[tuple[Feature, Feature], ...]  # [H]  the same one twice, unless it is a pair
    prior: Array  # [H, M]  beside ``1 - prior.sum()`` for no dependence
    posterior: Array  # [H, M]  likewise
    weights: Array  # [H, M]  the same, without those that need an argument which is not given
    chances: Array  # [H, M, E, K]
    sizes: Array  # [H, M]  the weight of the similar choices, plus α
    similar: Array  # [H, N]
    is_blind: Array  # [H]  Does it need such an argument?

    def mean(self, base: Array) -> Array:
        mixed = self.weights.ravel() @ self.chances.reshape(self.weights.size, -1)
        return (1 - self.weights.sum()) * base + mixed.reshape(base.shape)


@erasable_cache(4096)
def code(text: str) -> float:
    """A label as a number that no other label is likely to have."""
    return 1.0 + zlib.crc32(text.encode(errors="surrogatepass"))


def predict(past: Recollection, sensitivity: Sensitivity, features: Features, base: Base) -> Deviation | None:
    """The prediction under each hypothesis, or ``None`` while no feature has ever varied."""
    if not len(past.worth) or not past.views:
        return None
    here = _place(past.views, features)
    is_known = np.isfinite(here)
    varies = (past.places != np.where(is_known, here, past.places[0])).any(0)
    if not varies.any():
        return None
    by_view = _similarity(past, here, is_known)
    first, second = _members(past)
    similar = by_view[first] * np.where((first == second)[:, None], 1.0, by_view[second])
    chances, sizes = _under_hypotheses(past, sensitivity.manners, similar, base)
    chances[~(varies[first] | varies[second])] = base.chances
    prior = _prior(past, sensitivity, varies)
    joint = prior * past.ratios
    posterior = joint / (joint.sum() + (1 - prior.sum()) * past.independent)
    # The habit is already the average over an argument that is not given. It is no average over contexts,
    # which come in runs that it takes for changes.
    is_lacking = ~is_known & [view.feature.origin is FeatureSource.ARGUMENT for view in past.views]
    is_blind = is_lacking[first] | is_lacking[second]
    own = [view.feature for view in past.views]
    named = (*zip(own, own, strict=True), *((own[f], own[g]) for f, g in past.pairs))
    weights = _second_best(past, prior, posterior, is_blind)
    return Deviation(named, prior, posterior, weights, chances, sizes, similar, is_blind)


def update(
    past: Recollection, sensitivity: Sensitivity, found: Deviation, likelihood: Array, base: float
) -> Recollection:
    """Weigh the hypotheses by the chance that each gave a choice, [H, M], and that the ``base`` gave it."""
    count, switch = len(past.views), sensitivity.switch
    gains = np.log(likelihood[:count] / base) * ~found.is_blind[:count, None]
    overall = (found.weights * likelihood).sum() + (1 - found.weights.sum()) * base
    ratios = past.ratios * np.where(found.is_blind[:, None], overall, likelihood)
    independent = past.independent * base
    stay = (1 - switch) / ((found.prior * ratios).sum() + (1 - found.prior.sum()) * independent)
    past = past._replace(
        ratios=stay * ratios + switch,
        independent=stay * independent + switch,
        merits=FADED * past.merits + gains,
    )
    return _with_best_pairs(past, found.prior)


def remember(
    past: Recollection,
    sensitivity: Sensitivity,
    features: Features,
    codes: Sequence[float],
    worth: float,
    tilt: Array,
) -> Recollection:
    """Add a choice, and a view of each feature that is new."""
    past = _with_views(past, len(sensitivity.manners), features)
    width = max(past.chosen.shape[1], len(codes))
    chosen = np.zeros((len(past.worth) + 1, width))
    chosen[:-1, : past.chosen.shape[1]], chosen[-1, : len(codes)] = past.chosen, codes
    tilts = past.tilts
    if tilt is not None or tilts is not None:
        tilts = np.ones((len(past.worth), len(tilt))) if tilts is None else tilts
        tilts = np.vstack([tilts, np.ones(tilts.shape[1]) if tilt is None else tilt])[-MAX_CHOICES:]
    here = _place(past.views, features)
    alike = _similarity(past, here, np.isfinite(here)).sum(1)
    return past._replace(
        places=np.vstack([past.places, here])[-MAX_CHOICES:],
        novelty=np.vstack([past.novelty, 1 / (1 + alike)])[-MAX_CHOICES:],
        chosen=chosen[-MAX_CHOICES:],
        worth=np.append(past.worth, worth)[-MAX_CHOICES:],
        tilts=tilts,
    )


def overruled(past: Recollection, chance: float) -> Recollection:
    """The user has said, with this chance, what they want whatever the circumstances."""
    if past.ratios is None:
        return past
    return past._replace(
        ratios=(1 - chance) * past.ratios, independent=(1 - chance) * past.independent + chance
    )


def shifted(past: Recollection, manners: Sequence[Manner], chance: float) -> Recollection:
    """With this chance, what the user wants in the present circumstances has just changed."""
    if past.ratios is None or not chance:
        return past
    shares = np.array([manner.share for manner in manners])
    ratios = (1 - chance) * past.ratios
    ratios[:, SHIFTING] += chance * (past.ratios @ shares) / shares[SHIFTING]
    return past._replace(ratios=ratios)


def disowned(past: Recollection, value: float) -> Recollection:
    """The past choices of a value no longer speak for it."""
    return past._replace(chosen=np.where(past.chosen == value, 0.0, past.chosen))


def relevance(deviation: Deviation, weights: Array) -> dict[Feature, float]:
    """The chance that each feature matters, from weights on the hypotheses, [H, M]."""
    found: dict[Feature, float] = {}
    for features, weight in zip(deviation.features, weights.sum(1).tolist(), strict=True):
        for feature in dict.fromkeys(features):
            found[feature] = found.get(feature, 0.0) + weight
    return found


def indicators(past: Recollection, base: Base) -> Array:
    """[N, E, K]: what was chosen each time."""
    hits = (past.chosen[:, :, None] == base.codes).any(1)
    return (np.stack([~hits, hits], -1) if base.is_array else hits[:, None]).astype(float)


def _under_hypotheses(
    past: Recollection, manners: Sequence[Manner], similar: Array, base: Base
) -> tuple[Array, Array]:
    """The equation above, as [H, M, E, K], and the denominator of its urn."""
    _, concentration, fading, novelty = np.array(manners).T
    mass = similar * past.worth
    since = mass.sum(1, keepdims=True) - mass.cumsum(1)
    weights = mass[:, None] * np.exp(-fading[:, None] * since[:, None])  # [H, M, N]
    size, shape = weights.sum(-1), (*weights.shape[:2], *base.chances.shape)
    chosen = indicators(past, base).reshape(len(past.worth), -1)
    observed = (weights @ chosen).reshape(shape)
    debuts = _debuts(past, chosen, base) if base.untilted is None else base.usual
    alpha, novelty = concentration[:, None, None], novelty[:, None, None]
    odds = observed + alpha * ((1 - novelty) * base.chances + novelty * debuts)
    if base.untilted is None:
        odds *= base.chances > 0
    else:
        then = base.untilted * (np.ones((len(past.worth), 1)) if past.tilts is None else past.tilts)
        expected = (weights @ (then / then.sum(1, keepdims=True))).reshape(shape)
        odds *= base.chances / (expected + alpha * base.chances + 1e-300)
    return odds / odds.sum(-1, keepdims=True), size + concentration


def _debuts(past: Recollection, chosen: Array, base: Base) -> Array:
    """[H, 1, E, K]: what the user chose whenever circumstances were new to them, by hypothesis."""
    firsts = past.novelty.T[_members(past)].max(0) ** 2
    shares = (firsts @ chosen + base.usual.ravel()) / (firsts.sum(1, keepdims=True) + 1)
    return shares.reshape(-1, 1, *base.chances.shape)


def _second_best(past: Recollection, prior: Array, posterior: Array, is_blind: Array) -> Array:
    """The posterior with the weight of the blind hypotheses given to the single views that are not, by merit.

    The posterior itself cannot say which of those is second best: beside a far better one, all are at its
    floor.
    """
    lost = posterior[is_blind].sum()
    if not lost:
        return posterior
    weights, count = posterior * ~is_blind[:, None], len(past.views)
    with np.errstate(divide="ignore"):
        log_odds = np.log(prior[:count] * ~is_blind[:count, None] / (1 - prior.sum())) + past.merits
    weights[:count] += lost * np.exp(log_odds - np.logaddexp.reduce(log_odds.ravel(), initial=0.0))
    return weights


def _similarity(past: Recollection, here: Array, is_known: Array) -> Array:
    """[F, N], by a Gaussian kernel. Every choice is like the present one in a feature that it lacks."""
    had = np.isfinite(past.places)
    distance = np.abs(np.where(had, past.places, 0.0) - np.where(is_known, here, 0.0))
    widths = np.array([view.width for view in past.views])
    for f, view in enumerate(past.views):
        if view.feature.scale is Scale.HOUR:
            distance[:, f] = np.minimum(distance[:, f], 24 - distance[:, f])
        elif view.feature.scale is Scale.NUMBER and is_known[f]:
            widths[f] *= np.append(past.places[had[:, f], f], here[f]).std() + 1e-12
            nearest = np.sort(distance[had[:, f], f])[:NEIGHBOURS].max(initial=0.0)
            widths[f] = min(max(widths[f], nearest), 3 * widths[f])
    kernel = np.exp(-0.5 * np.minimum(distance / widths, 10) ** 2)
    return np.where(is_known, np.where(had, kernel, UNKNOWN), 1.0).T


def _prior(past: Recollection, sensitivity: Sensitivity, varies: Array) -> Array:
    """[H, M]. The more features vary, the less likely each is to be one that matters."""
    features = [view.feature for view in past.views]
    varying = {feature for feature, flag in zip(features, varies, strict=True) if flag}
    origins = [feature.origin for feature in varying]

    def odds_of(feature: Feature) -> float:
        shared = sensitivity.odds[feature.origin] / (1 + origins.count(feature.origin))
        return sensitivity.fitted.get(feature, shared) / len(WIDTHS.get(feature.scale, "1"))

    single = varies * np.array(list(map(odds_of, features)))
    first, second = _members(past)
    odds = np.sqrt(single[first] * single[second]) * np.where(first == second, 1.0, sensitivity.pair_odds)
    return np.outer(odds / (1 + odds.sum()), [manner.share for manner in sensitivity.manners])


def _members(past: Recollection) -> Array:
    """[2, H]: the two views of each hypothesis, which are the same one unless it is a pair."""
    return _member_table(len(past.views), past.pairs)


@lru_cache(1024)
def _member_table(views: int, pairs: tuple[tuple[int, int], ...]) -> Array:
    return np.array([*((f, f) for f in range(views)), *pairs]).T


def _with_best_pairs(past: Recollection, prior: Array) -> Recollection:
    """Keep the pairs of the most probable views. A new pair starts level with the better of its two."""
    count, (first, second) = len(past.views), _members(past)
    mass = (prior * past.ratios).sum(1)
    by_view = np.bincount(first, mass, count) + np.bincount(second, mass * (first != second), count)
    best = sorted(int(f) for f in np.argsort(-by_view, kind="stable")[:PAIRED] if by_view[f] > 0)
    pairs = tuple((f, g) for f, g in combinations(best, 2) if past.views[f].feature != past.views[g].feature)
    if pairs == past.pairs:
        return past
    known = dict(zip(past.pairs, past.ratios[count:], strict=True))
    rows = [known.get(pair, past.ratios[list(pair)].max(0)) for pair in pairs]
    return past._replace(pairs=pairs, ratios=np.vstack([past.ratios[:count], *rows]))


def _with_views(past: Recollection, manners: int, features: Features) -> Recollection:
    """Until now a new feature has told nothing, so its hypotheses have predicted what no dependence has."""
    count, seen = len(past.views), {view.feature for view in past.views}
    new = [View(f, width) for f in features if f not in seen for width in WIDTHS.get(f.scale, (_EXACT,))]
    new = new[: MAX_VIEWS - count]
    if not new:
        return past
    ratios, merits = (np.empty((0, manners)) if x is None else x for x in (past.ratios, past.merits))
    all_alike = np.tile(1 / np.arange(1, len(past.worth) + 1)[:, None], len(new))
    return past._replace(
        views=(*past.views, *new),
        places=np.hstack([past.places, np.full((len(past.worth), len(new)), np.inf)]),
        novelty=np.hstack([past.novelty, all_alike]),
        merits=np.vstack([merits, np.zeros((len(new), manners))]),
        ratios=np.vstack([ratios[:count], np.full((len(new), manners), past.independent), ratios[count:]]),
    )


def _place(views: Sequence[View], features: Features) -> Array:
    values = (features.get(view.feature, np.inf) for view in views)
    return np.array([code(value) if isinstance(value, str) else value for value in values])
