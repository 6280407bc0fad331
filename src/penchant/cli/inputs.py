"""From the words of a command line to the library's arguments."""

import json
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from penchant.cli.terminal import Terminal
from penchant.engine import Engine, Policy, missing_file
from penchant.errors import InvalidInput, StoreError, brief, unknown
from penchant.logs import typed
from penchant.stores import Store, open_store
from penchant.tools import Argument, Catalogue, Domain, Tool, load_tools, read_documents


def setting(options: Namespace, name: str) -> str | None:
    """A flag's value, or else its environment variable's."""
    given = getattr(options, name)
    if given is None:
        return os.environ.get(f"PENCHANT_{name.upper()}") or None
    if not given.strip():  # An unset shell variable must not quietly become the default.
        raise InvalidInput(f"--{name} is empty.")
    return str(given)


def required(options: Namespace, name: str) -> str:
    value = setting(options, name)
    if value is None:
        raise InvalidInput(f"This command needs --{name}, or PENCHANT_{name.upper()} in the environment.")
    return value


def catalogue(options: Namespace) -> Catalogue:
    return load_tools(Path(required(options, "tools")))


def engine_options(options: Namespace) -> dict[str, Any]:
    """The keywords of ``Engine``, but for its store."""
    return {
        "prior": setting(options, "prior"),
        "policy": policy(options),
        "edges": setting(options, "edges") or (),
        "transfer": not options.no_transfer,
        "aliases": mapping(options.alias, "--alias"),
        "keep": setting(options, "keep") or "all",
    }


def policy(options: Namespace) -> Policy | None:
    text = setting(options, "policy")
    if text is None:
        return None
    given, names = document(text, "--policy"), [field.name for field in fields(Policy)]
    for name in given.keys() - names:
        raise unknown("field of Policy:", name, names)
    try:
        return Policy(**given)
    except TypeError as error:
        raise InvalidInput(f"--policy has a value of the wrong type: {error}.") from error


@contextmanager
def store(options: Namespace, *, create: bool = False) -> Iterator[Store]:
    """Open the store. It must exist, since an empty one would pass every call that the rules forbid."""
    target = required(options, "store")
    path = missing_file(target)
    if path and not create:
        raise StoreError(f"There is no store at {path}. `penchant import` or `penchant require` creates one.")
    with closing(open_store(target)) as opened:
        yield opened


@contextmanager
def engine(options: Namespace, tools: Catalogue, *, create: bool = False) -> Iterator[Engine]:
    with (
        store(options, create=create) as held,
        Engine(tools, store=held, **engine_options(options)) as opened,
    ):
        yield opened


def owner(options: Namespace) -> str | None:
    if (options.user is None) != options.everybody:
        raise InvalidInput("Give either a USER or --everybody.")
    return None if options.everybody else str(options.user)


def source(name: str) -> str:
    return "/dev/stdin" if name == "-" else name


def destination(name: str, *read: str | None) -> Path:
    """A path to write to, checked before the work so that none is wasted and no input is overwritten."""
    path = Path(os.path.expanduser(name))
    if path.is_dir() or not path.parent.is_dir():
        problem = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InvalidInput(f"Cannot write to {name}: {problem}.")
    if path.exists() and any(other and os.path.exists(other) and path.samefile(other) for other in read):
        raise InvalidInput(f"Cannot write to {name}: it is one of this command's inputs.")
    return path


def log_options(options: Namespace) -> dict[str, Any]:
    columns = dict(_pair(word, "--column", "FIELD=NAME") for word in options.column or ())
    return {"columns": columns or None, "day_first": options.day_first}


def document(text: str, what: str) -> dict[str, Any]:
    """A JSON object: written out, in a file (``@`` before its name is optional), or ``-`` for stdin."""
    if text.lstrip().startswith(("{", "[")):
        try:
            found = [json.loads(text)]
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{what} is not valid JSON: {error}. Did the shell eat its quotes?") from None
    else:
        found = read_documents(source(text.removeprefix("@")))
    if len(found) > 1:
        raise InvalidInput(f"{what} must be one JSON object, but there are {len(found)} values.")
    if not isinstance(found[0], dict):
        raise InvalidInput(f"{what} must be a JSON object, not {brief(found[0])}.")
    return found[0]


def mapping(words: Iterable[str] | None, what: str, tool: Tool | None = None) -> dict[str, Any]:
    """Any mix of JSON objects, ``@FILE``, ``-`` and ``NAME=VALUE``. The last word on a name stands."""
    merged: dict[str, Any] = {}
    for word in words or ():
        if word == "-" or word.lstrip().startswith(("{", "[", "@")):
            merged |= document(word, what)
            continue
        name, text = _pair(word, what, "a JSON object, @FILE or NAME=VALUE")
        if tool is None:
            merged[name] = value(text)
        else:
            merged = _overlaid(merged, tool.nest({name: value(text, tool.arguments.get(name))}))
    return merged


def offers(words: Iterable[str] | None) -> dict[str, Any]:
    """What ``--options`` says was on offer. ``NAME=a,b`` is short for a list of values."""
    found = mapping(words, "--options")
    return {
        path: offer if isinstance(offer, list | dict) else _listed(offer) for path, offer in found.items()
    }


def _listed(offer: Any) -> list[Any]:
    return [part.strip() for part in offer.split(",") if part.strip()] if isinstance(offer, str) else [offer]


def call_arguments(words: list[str] | None, what: str, tool: Tool, terminal: Terminal) -> dict[str, Any]:
    """Read a call's arguments, and warn of names that the schema does not list."""
    arguments = mapping(words, what, tool)
    listed = dict.fromkeys(argument.keys[0] for argument in tool.arguments.values())
    for name in arguments:
        if name not in listed:
            terminal.note(f"warning: {unknown(f'argument of {tool.name}:', name, listed)}")
    return arguments


def value(text: str, argument: Argument | None = None) -> Any:
    """Read a typed value as JSON, or else as a CSV cell. A postcode is not a number."""
    if argument is None or not argument.domain.is_countable:
        return _json_or_text(text)
    domain = argument.domain
    if not (domain.typed or domain.many):
        return _json_or_text(text)
    found = _in_domain(text, domain)
    return [found] if domain.many and not isinstance(found, list) else found


def _in_domain(text: str, domain: Domain) -> Any:
    is_list = domain.many and text.startswith("[")
    is_verbatim = domain.typed and domain.holds_strings and not is_list
    found = text if is_verbatim else _json_or_text(text)
    if found != text:
        return found
    cell = typed(text, domain, _decimal_comma)
    # A cell's word for nothing stays as it was typed, so that a check does not pass over it.
    return text if cell is None else cell


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _decimal_comma(text: str) -> bool:
    if "," in text:
        raise InvalidInput(f"{brief(text)} is ambiguous: its comma could separate decimals or thousands.")
    return False


def _overlaid(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    both = [name for name in above if isinstance(above[name], dict) and isinstance(below.get(name), dict)]
    return below | above | {name: _overlaid(below[name], above[name]) for name in both}


def _pair(word: str, what: str, form: str) -> tuple[str, str]:
    name, equals, text = word.partition("=")
    if not (name and equals):
        raise InvalidInput(f"{what} must be {form}, not {brief(word)}.")
    return name, text
