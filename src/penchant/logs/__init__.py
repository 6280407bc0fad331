"""Reading files of calls, and importing them into a store."""
