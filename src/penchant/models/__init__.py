"""The probabilistic model of one user's choices. ``protocol`` says what it offers; ``user`` builds it."""

from penchant.models.circumstances import (
    GIVEN,
    REQUEST,
    Circumstances,
    Facts,
    clock_of,
    facts_of,
    given_of,
    offer_of,
    without,
)
from penchant.models.contrasts import Effect, TradeOff, interval
from penchant.models.filter import Array
from penchant.models.observations import (
    SAID,
    Kind,
    Observation,
    arguments_in,
    in_order,
    observations_of,
    rank,
    which_count,
)
from penchant.models.posterior import Posterior, Transfer
from penchant.models.prior import Prior
from penchant.models.protocol import PreferenceModel, UserState
from penchant.models.reading import Beta, Change
from penchant.models.samples import Samples
from penchant.models.slots import Item
from penchant.models.traits import Conjecture, Source
from penchant.models.user import STATE_TYPES, Model

__all__ = [
    "GIVEN",
    "REQUEST",
    "SAID",
    "STATE_TYPES",
    "Array",
    "Beta",
    "Change",
    "Circumstances",
    "Conjecture",
    "Effect",
    "Facts",
    "Item",
    "Kind",
    "Model",
    "Observation",
    "Posterior",
    "PreferenceModel",
    "Prior",
    "Samples",
    "Source",
    "TradeOff",
    "Transfer",
    "UserState",
    "arguments_in",
    "clock_of",
    "facts_of",
    "given_of",
    "in_order",
    "interval",
    "observations_of",
    "offer_of",
    "rank",
    "which_count",
    "without",
]
