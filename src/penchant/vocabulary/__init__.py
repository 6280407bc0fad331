"""Reading roles and links from schemas, and the graph that the links make.

``roles`` says whether an argument can be a preference. ``built_in`` then links it to a common value
(``common``), a scale (``placing``) or its twin in another tool (``twins``), by the words in the TOML files.
``graph`` combines those links with the declared, learned and proposed ones.
"""

from penchant.vocabulary.built_in import known_meanings, known_traits
from penchant.vocabulary.declared import Edge
from penchant.vocabulary.graph import PreferenceGraph, build_graph, fit_to_schema
from penchant.vocabulary.limits import is_money, limit_sign
from penchant.vocabulary.links import Link, Origin, Trait, link_from_dict, link_to_dict
from penchant.vocabulary.proposals import propose
from penchant.vocabulary.roles import ArgumentRole, annotation, is_role_open, is_secret, role_of
from penchant.vocabulary.updates import is_update

__all__ = [
    "ArgumentRole",
    "Edge",
    "Link",
    "Origin",
    "PreferenceGraph",
    "Trait",
    "annotation",
    "build_graph",
    "fit_to_schema",
    "is_money",
    "is_role_open",
    "is_secret",
    "is_update",
    "known_meanings",
    "known_traits",
    "limit_sign",
    "link_from_dict",
    "link_to_dict",
    "propose",
    "role_of",
]
