"""The parser that every command starts from, with the flags that they share."""

import argparse
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from penchant.cli.terminal import Terminal
from penchant.errors import InvalidInput, brief, unknown


class Parser(argparse.ArgumentParser):
    """Takes the shared flags, and reports a mistake as ``InvalidInput`` with near names."""

    def __init__(self, prog: str, description: str, **more: Any) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, description=description, formatter_class=layout, allow_abbrev=False, **more)
        add = self.add_argument_group("shared options, before or after the command").add_argument
        add("--tools", metavar="FILE", help="tool definitions in JSON or YAML (default: $PENCHANT_TOOLS)")
        add("--store", metavar="STORE", help="a SQLite file or postgresql:// URL (default: $PENCHANT_STORE)")
        add("--prior", metavar="FILE", help="what `penchant fit` wrote (default: $PENCHANT_PRIOR)")
        add("--edges", metavar="FILE", help="more links from arguments to traits (default: $PENCHANT_EDGES)")
        add("--policy", metavar="JSON", help="fields of a Policy, or a file (default: $PENCHANT_POLICY)")
        add("--alias", action="append", metavar="OLD=NEW", help="a renamed tool or tool.argument")
        add(
            "--keep",
            choices=("all", "used"),
            help="what to store of a call (default: $PENCHANT_KEEP, or all)",
        )
        add("--no-transfer", action="store_true", help="keep every argument's evidence to itself")
        add("--json", action="store_true", help="print one JSON document and nothing else")

    @property
    def flags(self) -> list[str]:
        return [flag for action in self._actions for flag in action.option_strings]

    def hide(self, *names: str) -> None:
        """Leave shared options that do not apply out of the help."""
        for action in self._actions:
            if action.dest in names:
                action.help = argparse.SUPPRESS

    def parse(
        self, words: Sequence[str], known: Namespace | None = None, *, in_order: bool = True
    ) -> Namespace:
        """Add to the options already ``known``. Unless ``in_order``, flags may come between operands."""
        read = self.parse_known_args if in_order or "--" in words else self.parse_known_intermixed_args
        options, extra = read(words, known or Namespace())
        strangers = [word for word in extra if word.startswith("-")]
        if strangers:
            raise unknown(f"option of {self.prog}:", strangers[0].partition("=")[0], self.flags)
        if extra:
            self.error(f"it does not take {brief(extra[0])}")
        return options

    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"{self.prog}: {message}. See `{self.prog} --help`.")


class Command(NamedTuple):
    name: str
    run: Callable[[Namespace, Terminal], int | None]  # Its docstring is the command's help.
    flags: Callable[[Parser], None]
    passes_on: bool = False  # Whatever follows its first operand is for somebody else to parse.

    @property
    def summary(self) -> str:
        return (self.run.__doc__ or "").partition("\n")[0]

    def parser(self) -> Parser:
        parser = Parser(f"penchant {self.name}", self.summary)
        self.flags(parser)
        return parser


def log_flags(parser: Parser, *, or_store: bool = False) -> None:
    about = "JSON Lines, JSON, CSV, Parquet or xlsx; - for stdin" + "; without it, the store" * or_store
    parser.add_argument("log", nargs="?" if or_store else None, metavar="LOG", help=about)
    reading_flags(parser)


def reading_flags(parser: Parser) -> None:
    parser.add_argument(
        "--column", action="append", metavar="FIELD=NAME", help="the column that holds a field or an argument"
    )
    order = parser.add_mutually_exclusive_group().add_argument
    order("--day-first", action="store_const", const=True, help="read 01/02 as 1 February")
    order("--month-first", action="store_const", const=False, dest="day_first", help="read it as 2 January")


def context_flag(parser: Parser) -> None:
    parser.add_argument("--context", action="append", metavar="KEY=VALUE", help="or a JSON object")


def options_flag(parser: Parser) -> None:
    about = "what is on offer, or a JSON object with each option's attributes"
    parser.add_argument("--options", action="append", dest="offers", metavar="NAME=A,B", help=about)


def at_flag(parser: Parser) -> None:
    parser.add_argument("--at", metavar="TIME", help="use the evidence up to this ISO date or time")


def owner_flags(parser: Parser) -> None:
    parser.add_argument("user", nargs="?", metavar="USER")
    parser.add_argument(
        "--everybody", action="store_true", help="in place of USER: rules that bind all users"
    )


def out_flag(parser: Parser, help: str, default: str | None = None, metavar: str = "FILE") -> None:
    parser.add_argument("-o", "--out", "--output", metavar=metavar, default=default, help=help)
