"""Learning a prior from many users' logs. Importing this package loads JAX and NumPyro."""

from penchant.models.fitting.learning import learn

__all__ = ["learn"]
