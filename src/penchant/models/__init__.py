"""The preference model: the filter, traits, priors and their fitting."""
