"""Reading the user: one ``Reader`` protocol, three readers, and the wording of questions.

``LexicalReader`` needs no model, ``AgentReader`` reads what the agent's own model quotes, and
``ModelReader`` asks the engine's. Every word list is a file under ``data``.
"""

from penchant.language.acts import act_of, is_talk, name_in, opens_with_no, pointed_at, polar
from penchant.language.cues import standing_sentences
from penchant.language.lexical import LexicalReader
from penchant.language.mentions import LOOSE, SURE, TAKEN, Act, Interpretation, Mention, Polarity, Scope
from penchant.language.model import ModelReader
from penchant.language.periods import period_of
from penchant.language.quotes import QUOTES, AgentReader, quotes_schema, standing_claim, without_quotes
from penchant.language.reader import Form, Query, Reader
from penchant.language.sentences import content_words
from penchant.language.spelling import unit_after
from penchant.language.tokens import fold, letters, spaced, stems
from penchant.language.topics import Topic
from penchant.language.voice import own_words

__all__ = [
    "LOOSE",
    "QUOTES",
    "SURE",
    "TAKEN",
    "Act",
    "AgentReader",
    "Form",
    "Interpretation",
    "LexicalReader",
    "Mention",
    "ModelReader",
    "Polarity",
    "Query",
    "Reader",
    "Scope",
    "Topic",
    "act_of",
    "content_words",
    "fold",
    "is_talk",
    "letters",
    "name_in",
    "opens_with_no",
    "own_words",
    "period_of",
    "pointed_at",
    "polar",
    "quotes_schema",
    "spaced",
    "standing_claim",
    "standing_sentences",
    "stems",
    "unit_after",
    "without_quotes",
]
