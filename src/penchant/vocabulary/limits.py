"""Which arguments are themselves a limit, as ``max_price`` is, and which attributes are a price."""

import re

from penchant.vocabulary.text import word_lists, words


def limit_sign(path: str) -> int:
    """1 if an argument's path names an upper limit, -1 if a lower one, and otherwise 0."""
    # Not ``words``, which drops plurals: ``budgets.food`` is no limit by its name.
    said = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path).lower())
    lists = word_lists("roles")
    return -1 if lists.has("lower_limits", said) else int(lists.has("upper_limits", said))


def is_money(name: str) -> bool:
    """Does the name of an option's attribute say that it is a price?"""
    return word_lists("roles").has("money", words(name))
