"""The log, and each user's history as it is replayed and cached."""
