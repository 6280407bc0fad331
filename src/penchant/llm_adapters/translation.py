"""The shortlist and the cues for polarity read English, so a small model first translates what is not."""

import re

from penchant.evidence.words import FILLERS, vocabulary, words
from penchant.llm_adapters.protocol import LLM
from penchant.llm_adapters.structured import ask_json, record

_FOREIGN = vocabulary(
    "yo mi mis el los las una unos por para con que quiero prefiero gusta gustan encanta odio siempre nunca "
    "soy eu meu minha uma nao com quero prefiro gosto adoro odeio sempre sou "
    "saya aku suka mau ingin selalu tidak lebih yang dengan untuk "
    "je j'aime j'adore les une pas veux toujours jamais avec deteste "
    "ich mag immer nicht mochte bitte gern lieber einen preferisco voglio piace"
)
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")

_INSTRUCTIONS = "Translate the text into English."
_EXAMPLES = [
    ({"text": "No me gusta el café"}, {"english": "I don't like coffee"}),
    ({"text": "要安静的房间"}, {"english": "I want a quiet room"}),
]


def is_foreign(text: str) -> bool:
    said = [word.text for word in words(text)]
    foreign = sum(word in _FOREIGN or bool(_OTHER_SCRIPT.match(word)) for word in said)
    english = sum(word in FILLERS and word not in ("a", "e", "me", "do", "as") for word in said)
    return foreign > 0 and english == 0 if len(said) < 5 else foreign > 2 * english


def in_english(llm: LLM, text: str) -> str:
    """``text`` as it is if it is English, and else the model's translation."""
    if not is_foreign(text):
        return text
    schema = record(english={"type": "string", "maxLength": 40 + 4 * len(text)})
    return str(
        ask_json(llm, _INSTRUCTIONS, {"text": text}, schema, examples=_EXAMPLES, max_tokens=1024)["english"]
    )
