"""The ``penchant`` command: a thin layer on the library."""

from penchant.cli.app import main

__all__ = ["main"]
