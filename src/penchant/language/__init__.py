"""Reading the user: one ``Reader`` protocol, three readers, and the wording of questions.

``LexicalReader`` needs no model, ``AgentReader`` reads what the agent's own model quotes, and
``ModelReader`` asks the engine's. A language is one file under ``data``.

Imports point one way: ``llm``, then ``lexical``, then the modules here, then ``text``.
"""

from penchant.language.lexical.acts import (
    act_of,
    asks_for_usual,
    is_talk,
    name_in,
    opens_with_no,
    pointed_at,
    polar,
)
from penchant.language.lexical.cues import standing_sentences
from penchant.language.lexical.periods import period_of
from penchant.language.lexical.reader import LexicalReader
from penchant.language.lexical.spelling import unit_after
from penchant.language.llm.quotes import QUOTES, AgentReader, quotes_schema, standing_claim, without_quotes
from penchant.language.llm.reader import ModelReader
from penchant.language.llm.training import shortlist_weights, weighed_claims
from penchant.language.mentions import LOOSE, SURE, TAKEN, Act, Interpretation, Mention, Polarity, Scope
from penchant.language.reader import Form, Query, Reader
from penchant.language.text.sentences import content_words
from penchant.language.text.tokens import fold, letters, spaced, stems
from penchant.language.text.voice import own_words
from penchant.language.topics import Topic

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
    "asks_for_usual",
    "content_words",
    "fold",
    "is_talk",
    "letters",
    "name_in",
    "opens_with_no",
    "own_words",
    "period_of",
    "phrasing",
    "pointed_at",
    "polar",
    "quotes_schema",
    "shortlist_weights",
    "spaced",
    "standing_claim",
    "standing_sentences",
    "stems",
    "unit_after",
    "weighed_claims",
    "without_quotes",
]
