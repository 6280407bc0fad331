"""Posterior draws with named axes, as ArviZ data and as JSON."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from penchant.errors import InvalidInput, brief, optional
from penchant.models.filter import Array

MAX_SAVED = 2_000_000  # Numbers, which take about 11 MB as text.
_TYPES = {"f": "<f4", "i": "<i4", "b": "|b1"}  # What each kind of number is saved as.


class Variable(NamedTuple):
    dims: tuple[str, ...]
    data: Array


def drawn(data: Array, *dims: str) -> Variable:
    """An array whose axes are the chain, the draw, and then ``dims``."""
    return Variable(("chain", "draw", *dims), np.asarray(data))


def labels(values: Sequence[Any]) -> list[str]:
    """An argument's values as the coordinates of an axis."""
    return ["(unseen)" if value is None else str(value) for value in values]


@dataclass(frozen=True, eq=False)
class Samples:
    """Two of ArviZ's groups, and the labels along their axes. ``a | b`` has the variables of both."""

    posterior: Mapping[str, Variable] = field(default_factory=dict)
    coords: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sample_stats: Mapping[str, Variable] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.posterior)

    def __or__(self, other: "Samples") -> "Samples":
        return Samples(
            {**self.posterior, **other.posterior},
            {**self.coords, **other.coords},
            {**self.sample_stats, **other.sample_stats},
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of chains and of draws in each."""
        chains, draws = next(iter(self.posterior.values())).data.shape[:2]
        return chains, draws

    @property
    def size(self) -> int:
        return sum(variable.data.size for variable in self.posterior.values())

    def to_arviz(self) -> Any:
        arviz, xarray = optional("arviz", "analysis"), optional("xarray", "analysis")

        def dataset(variables: Mapping[str, Variable]) -> Any:
            found = xarray.Dataset({name: (dims, data.copy()) for name, (dims, data) in variables.items()})
            return found.assign_coords(
                {dim: list(self.coords.get(dim, range(size))) for dim, size in found.sizes.items()}
            )

        groups = {"posterior": self.posterior, "sample_stats": self.sample_stats}
        datasets = {name: dataset(variables) for name, variables in groups.items() if variables}
        if int(arviz.__version__.split(".")[0]) >= 1:
            return xarray.DataTree.from_dict(datasets)
        return arviz.InferenceData(**datasets)

    def thinned(self, limit: int) -> Self:
        """Every so many draws, so that the posterior has about ``limit`` numbers at most."""
        step = max(math.ceil(self.size / limit), 1)

        def thin(variables: Mapping[str, Variable]) -> dict[str, Variable]:
            return {
                name: Variable(dims, data[:, ::step] if "draw" in dims else data)
                for name, (dims, data) in variables.items()
            }

        return replace(self, posterior=thin(self.posterior), sample_stats=thin(self.sample_stats))

    def to_dict(self) -> dict[str, Any]:
        """Arrays are written in single precision and Base64, and thinned to ``MAX_SAVED`` numbers."""
        kept = self.thinned(MAX_SAVED)
        return {
            "posterior": {name: _encoded(variable) for name, variable in kept.posterior.items()},
            "coords": {dim: list(names) for dim, names in kept.coords.items()},
            "sample_stats": {name: _encoded(variable) for name, variable in kept.sample_stats.items()},
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        sizes = {dim: len(names) for dim, names in data["coords"].items()}
        posterior, sample_stats = (
            {name: _decoded(name, saved, sizes) for name, saved in data[group].items()}
            for group in ("posterior", "sample_stats")
        )
        return cls(posterior, data["coords"], sample_stats)


def _encoded(variable: Variable) -> dict[str, Any]:
    data = variable.data.astype(_TYPES[variable.data.dtype.kind])
    return {
        "sizes": [[dim, size] for dim, size in zip(variable.dims, data.shape, strict=True)],
        "kind": data.dtype.kind,
        "data": base64.b64encode(data.tobytes()).decode(),
    }


def _decoded(name: str, saved: Mapping[str, Any], sizes: dict[str, int]) -> Variable:
    """One saved array. Its axes are checked against ``sizes``, and added to them."""
    shape = dict(saved["sizes"])
    flat = np.frombuffer(base64.b64decode(saved["data"]), _TYPES[saved["kind"]])
    is_aligned = all(sizes.setdefault(dim, size) == size for dim, size in shape.items())
    if not is_aligned or flat.size != math.prod(shape.values()):
        raise InvalidInput(f"The draws of {brief(name)} do not have the size of their axes.")
    return Variable(tuple(shape), flat.reshape(tuple(shape.values())))
