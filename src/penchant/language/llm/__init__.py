"""The readers that rest on a language model, with their prompts.

``quotes`` reads what the agent's own model quotes. ``reader`` asks the engine's model, in one of four ways:

- ``listing``: a capable model lists every mention.
- ``forms``: any model fills in the open arguments of a call.
- ``choices``: a small model picks an option for each argument of a call.
- ``interview``: a small model reads a transcript, picking among a ``shortlist`` of ``candidates``.

``checks`` verifies what any of them claims.
"""
