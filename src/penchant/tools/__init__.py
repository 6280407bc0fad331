"""Tool definitions in every provider's shape, and the value domain of each argument."""

from penchant.tools.catalogue import Argument, Catalogue, Slot, Tool
from penchant.tools.domain import Domain
from penchant.tools.shapes import load_tools
from penchant.tools.values import Value

__all__ = ["Argument", "Catalogue", "Domain", "Slot", "Tool", "Value", "load_tools"]
