"""The reader that needs no model. Start at ``reader``; ``matching`` does the work on one sentence."""
