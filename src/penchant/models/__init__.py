"""The preference model: the filter, traits, priors and their fitting."""

from penchant.models.draws import worth
from penchant.models.filter import Array
from penchant.models.observations import (
    REQUEST,
    SAID,
    Context,
    Kind,
    Observation,
    context_of,
    in_order,
    observations_of,
)
from penchant.models.posterior import Beta, Posterior, Reading, Transfer
from penchant.models.prior import Prior
from penchant.models.protocol import PreferenceModel, UserState
from penchant.models.slots import Item
from penchant.models.traits import Source
from penchant.models.user import STATE_TYPES, Model

__all__ = [
    "REQUEST",
    "SAID",
    "STATE_TYPES",
    "Array",
    "Beta",
    "Context",
    "Item",
    "Kind",
    "Model",
    "Observation",
    "Posterior",
    "PreferenceModel",
    "Prior",
    "Reading",
    "Source",
    "Transfer",
    "UserState",
    "context_of",
    "in_order",
    "observations_of",
    "worth",
]
