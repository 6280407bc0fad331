"""Tool definitions in every provider's shape, and the value domain of each argument."""

from penchant.tools.aliases import extended, with_aliases
from penchant.tools.catalogue import Argument, Catalogue, Slot, Tool
from penchant.tools.documents import read_documents
from penchant.tools.domain import Domain
from penchant.tools.kinds import Enumerated, Flag, Text, domain_of
from penchant.tools.lines import Line, line_values, lines_of, places_of
from penchant.tools.patterns import translated
from penchant.tools.schema import resolve, simplify
from penchant.tools.shapes import MAX_WRAPPERS, SCHEMAS, WRAPPERS, load_tools
from penchant.tools.text import open_text
from penchant.tools.values import MAX_LABEL, Value, as_number, decoded, fold, listed, loose, position

__all__ = [
    "MAX_LABEL",
    "MAX_WRAPPERS",
    "SCHEMAS",
    "WRAPPERS",
    "Argument",
    "Catalogue",
    "Domain",
    "Enumerated",
    "Flag",
    "Line",
    "Slot",
    "Text",
    "Tool",
    "Value",
    "as_number",
    "decoded",
    "domain_of",
    "extended",
    "fold",
    "line_values",
    "lines_of",
    "listed",
    "load_tools",
    "loose",
    "open_text",
    "places_of",
    "position",
    "read_documents",
    "resolve",
    "simplify",
    "translated",
    "with_aliases",
]
