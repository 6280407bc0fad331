"""From a request to a ``Decision``, and from the user's reaction to evidence."""
