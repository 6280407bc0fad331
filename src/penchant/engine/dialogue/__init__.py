"""The verbs that read or write the user's words."""
