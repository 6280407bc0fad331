"""The shortlist and the cues for polarity read English, so for a small model other text is translated."""

from penchant.evidence.glossary import gloss, is_foreign
from penchant.llm_adapters.protocol import LLM
from penchant.llm_adapters.structured import ask_json, record

_INSTRUCTIONS = "Translate the text into English."
_EXAMPLES = [
    ({"text": "No me gusta el café"}, {"english": "I don't like coffee"}),
    ({"text": "要安静的房间"}, {"english": "I want a quiet room"}),
]


def in_english(llm: LLM, text: str) -> str:
    """English as it is; other text by the glossary if that finds a value in it, and else by the model."""
    if not is_foreign(text):
        return text
    if glossed := gloss(text):
        return glossed
    schema = record(english={"type": "string", "maxLength": 40 + 4 * len(text)})
    answer = ask_json(llm, _INSTRUCTIONS, {"text": text}, schema, examples=_EXAMPLES, max_tokens=1024)
    return str(answer["english"])
