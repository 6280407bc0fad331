"""Which rules bind a call, what a budget has left, and making new rules."""
