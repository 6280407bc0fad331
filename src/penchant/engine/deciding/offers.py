"""What the options on offer say of a call."""

from collections.abc import Iterator, Mapping
from typing import Any

from penchant.tools import Tool, Value, listed


class Offers:
    """A request's ``options``. An option's attribute that is named like an argument stands for it."""

    def __init__(self, tool: Tool, options: Mapping[str, Any]) -> None:
        self._tool, self._options = tool, options
        self._attributes = {path: dict(self._by_key(path)) for path in options}

    def values(self, path: str) -> list[Value]:
        """An argument's options, as its schema spells them."""
        values = map(self._tool.arguments[path].domain.canonical, self._options[path])
        return [value for value in values if value is not None]

    def include(self, path: str, value: Any) -> bool:
        """Can this value be had? Any can, for an argument without options."""
        return path not in self._options or all(k in self._attributes[path] for k in self._keys(path, value))

    def implied(self, call: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        """For each option in a flat call: its argument, and the values that its attributes stand for."""
        for path in (path for path in self._options if path in call):
            for key in self._keys(path, call[path]):
                about = self._attributes[path].get(key)
                if about:
                    yield path, about

    def _keys(self, path: str, value: Any) -> list[str | None]:
        domain = self._tool.arguments[path].domain
        known = map(domain.canonical, listed(value) if domain.many else [value])
        return [None if element is None else domain.key(element) for element in known]

    def _by_key(self, path: str) -> Iterator[tuple[str | None, dict[str, Any]]]:
        offer, others = self._options[path], self._tool.arguments.keys() - {path}
        for option in offer:
            about = (offer[option] if isinstance(offer, Mapping) else None) or {}
            domains = {name: self._tool.arguments[name].domain for name in about if name in others}
            typed = {name: domain.coerce(about[name]) for name, domain in domains.items()}
            fitting = {name: value for name, value in typed.items() if domains[name].read(value) is not None}
            element = self._tool.arguments[path].domain.element
            value = element.canonical(option)
            if value is not None:
                yield element.key(value), fitting
