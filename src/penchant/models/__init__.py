"""The preference model: the filter, the graph of traits, priors and their fitting."""
