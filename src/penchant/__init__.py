"""A calibrated model of each user's preferences, for LLM agents that call tools."""
