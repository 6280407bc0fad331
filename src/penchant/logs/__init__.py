"""Reading files of calls, and importing them into a store."""

from penchant.logs.cells import typed
from penchant.logs.conversations import Conversation
from penchant.logs.importing import ImportReport, Tally, import_log
from penchant.logs.reading import Log, read_log
from penchant.logs.rereading import Rereading

__all__ = ["Conversation", "ImportReport", "Log", "Rereading", "Tally", "import_log", "read_log", "typed"]
