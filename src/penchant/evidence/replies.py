"""Replies to a question that name no value: cancelling, hesitating, asking back and not minding.

The patterns are folded, and cover English, Spanish, Portuguese, Hindi and Indonesian.
"""

import re

from penchant.evidence.voice import is_inquiry
from penchant.evidence.words import fold, stems, vocabulary, words


def _either(phrases: str) -> str:
    return "(?:" + "|".join(sorted(fold(phrases).split(", "), key=len, reverse=True)) + ")"


# What may stand around an answer without being part of it.
_PADDING = _either(
    "h+m+, u+[hm]+, e+r+m*, a+h+, o+h+, m+h?m+, ugh, oops, huh, meh, lol, well, actually, sorry, wait, "
    "hold on, hang on, please, thanks, thank you, thx, cheers, ok, okay, yes, yeah, no, nope, nah, hi, "
    "hello, hey, just, maybe, perhaps, then, instead, i think, i guess, for now, "
    "por favor, gracias, espera, espere, bueno, pues, vale, perdón, mejor, hola, quizás, sí, "
    "obrigad[oa], peraí, desculpa, então, olá, talvez, sim, não, "
    "terima kasih, makasih, tolong, tunggu, sebentar, maaf, mungkin, saja, aja, deh, dulu, ya, tidak, "
    "धन्यवाद, शुक्रिया, कृपया, रुको, रुकिए, हम्म, शायद, जी, हाँ, नहीं, nahi, ruko"
)
_UNSURE = _either(
    "(?:i )?(?:really |still )?(?:don'?t|do not) (?:know|understand|remember)(?: yet)?, dunno, idk, "
    "(?:i'm |i am )?(?:not sure|unsure|undecided|thinking)(?: yet)?, (?:i have )?(?:no )?(?:idea|clue), "
    "let me (?:think|see|check)(?: about it)?, (?:give me )?(?:a|one) (?:sec|second|moment|minute), later, "
    "not yet, (?:i )?can't decide, (?:it )?depends, (?:neither|none)(?: one| of (?:them|those|these))?, "
    "nothing, nobody, what, why, why not, pardon, help, skip, pass, anyway, sounds \\w+, cool, "
    "great, good, fine, sure, "
    "(?:no )?(?:lo )?sé, (?:no )?estoy segur[oa], ni idea, un momento, ningun[oa], nadie, nada, "
    "(?:não )?sei(?: lá)?, (?:não )?tenho certeza, um momento, nenhuma?, ninguém, "
    "(?:saya )?(?:tidak |nggak |gak |belum |kurang )?(?:tahu|tau|yakin), entah(?:lah)?, "
    "(?:मुझे )?(?:नहीं )?(?:पता|मालूम)(?: नहीं)?, एक मिनट, कोई नहीं, कुछ नहीं, pata nahin?"
)
_INDIFFERENT = _either(
    "(?:i )?(?:don'?t|do not) (?:mind|care), (?:it )?doesn'?t matter, (?:no )?preference, whatever, "
    "whichever, any(?:thing)?, either, up to you, you (?:choose|pick|decide), me da igual, cualquiera, "
    "da igual, no me importa, lo que sea, tanto faz, não importa, qualquer(?: um)?, "
    "terserah, (?:apa|mana) saja, bebas, कोई भी, कुछ भी, कोई फ़र्क नहीं पड़ता, koi bhi, kuch bhi"
)
_HALT = _either(
    "cancel, stop, abort, halt, quit, exit, cancel[ae], cancelar, cancel[ae]l[oa], cancelarl[oa], "
    "anula, anular, "
    "detente, basta, para, parar, pare, batal, batalkan, dibatalkan, berhenti, hentikan, "
    "रद्द, कैंसल, कैंसिल, बंद, रोको, रोक"
)
_OBJECT = _either(
    "it, that, this, all, everything, anything, anyone, anybody, now, any ?more, after all, at all, "
    "eso, esto, todo, nada, a nadie, isso, tudo, ninguém, itu, ini, semua, semuanya, "
    "करो, करें, कर, दो, दें, दीजिए, कीजिए, karo, kar do"
)
_GIVING_UP = _either(
    r"never ?mind, nvm, forget (?:about )?(?:it|that), (?:leave|drop|scrap) (?:it|that), call it off, "
    r"not now, don'?t, forget the whole thing, "
    r"(?:don'?t|do not) (?:bother|proceed|continue|go ahead), (?:i'd )?rather not, "
    rf"(?:i )?(?:don'?t|do not|no longer) (?:want to )?(?!mind|care|know|like|understand)\w+ {_OBJECT}, "
    r"olvíd[ae]lo, olvida, déj[ae]lo, ya no, (?:ya )?no quiero, no lo \w+, no \w+ (?:nada|a nadie), "
    r"esque[cç][ea], deixa (?:pra|para) lá, desisto, não (?:faça|quero), não \w+ (?:nada|ninguém), "
    r"(?:tidak|nggak|enggak|gak|ga) jadi, lupakan, jangan (?:lanjut|lanjutkan|lakukan), "
    r"रहने द[^ ]+, छोड़[^ ]*, जाने दो, भूल जाओ, मत [^ ]+, rehne do, chhodo, mat karo"
)
_LEAD = _either(
    "i (?:want|need|would like) to, i'd like to, i said, let's, (?:can|could) (?:you|we), quiero, quero, "
    "pode, इसे"
)
_REGRET = _either("i(?:'ve| have)? changed my mind, cambié de (?:idea|opinión), mudei de ideia")
_TALK = vocabulary(
    "i i'm i'd i'll i've me my we you your it it's that that's this is are was do does did can could would "
    "should will let let's make use try send go want need why what how who no not never dont cant "
    "yo quiero prefiero eu quero prefiro nao saya aku mau tidak jangan bukan मैं मुझे नहीं मत क्यों क्या"
)
_PREPOSITIONS = vocabulary("to for in at from with para ke untuk")
_BREAK = re.compile(r"[,;!¡?¿।…—]+|[.:]+(?=\s|$)|\s-\s")


def cancels(text: str, tool: str = "", *, only: bool = False) -> bool:
    """Does a reply call off the call of ``tool``? With ``only``, it must say nothing else.

    "Cancel it" is no such reply if cancelling is what the tool does.
    """
    name = stems(tool)
    forms = [
        _GIVING_UP,
        *(rf"(?:don'?t|do not) {re.escape(verb)}e?(?: him| her| them)?" for verb in name[:1]),
    ]
    if not any(re.fullmatch(_HALT, word) for word in name):
        rest = "" if only or _is_title(text) else "(?: .*)?"  # "Stop & Shop" is a name.
        forms.append(rf"(?:{_LEAD} )?(?:{_PADDING} )?{_HALT}{rest}")
    pattern = _padded(rf"(?:(?:{'|'.join(forms)})(?: {_OBJECT})*(?: |$)){{1,2}}")
    clauses = _clauses(text)
    # "Para Lisboa" and "para mi madre" are answers.
    found = [bool(pattern.fullmatch(c)) and not c.startswith("para ") for c in clauses]
    regrets = [bool(_padded(_REGRET).fullmatch(clause)) for clause in clauses]
    return (bool(clauses) and all(map(max, found, regrets))) or (any(found) and not only)


def is_indifferent(text: str) -> bool:
    pattern, clauses = _padded(rf"{_INDIFFERENT}(?: one| is fine| works)*"), _clauses(text)
    return bool(clauses) and all(map(pattern.fullmatch, clauses))


def is_empty(text: str) -> bool:
    """Is it only hesitation, politeness, a yes or no, or "I don't know"?"""
    return all(map(_padded(_UNSURE).fullmatch, _clauses(text)))


def asks_back(text: str) -> bool:
    """Is it a question of the user's own? "Lisbon?" and "How about Lisbon?" are answers."""
    opening = r"\W*(?:why|how come|por ?que|que|o que|kenapa|mengapa|apa)\b|.*(?:क्यों|क्या)"
    return is_inquiry(text) or ("?" in text and bool(re.match(opening, fold(text))))


def core(text: str, tool: str = "") -> str:
    """A reply without padding at its ends or the tool's verb: "No, pay Alice please" is "Alice"."""
    parts = text.split()
    for leading in (True, False):
        while size := next((n for n in (2, 1) if n < len(parts) and _pads(parts, n, leading)), 0):
            parts = parts[size:] if leading else parts[:-size]
    if parts[1:] and parts[0].isalpha() and stems(parts[0]) == stems(tool)[:1]:
        parts = parts[1:]
    return " ".join(parts).strip(" ,!?¡¿।").removesuffix(".")


def is_talk(text: str) -> bool:
    """Is it a sentence, in which a value must be looked for, rather than a value as it stands?"""
    parts = text.split()
    if len(parts) == 1 and not text.endswith("?") and re.search(r"\w[@/_.:\d]", text.rstrip(".")):
        return False
    if "?" in text or re.fullmatch(r"[\"“].*[\"”]", text):
        return True
    if parts[1:] and fold(parts[0]) in _PREPOSITIONS:
        return True
    return not _is_title(text) and any(w.text in _TALK or w.text.endswith("n't") for w in words(text))


def _is_title(text: str) -> bool:
    parts = text.split()
    return (
        len(parts) > 1
        and not any(part[0].islower() for part in parts)
        and not (text.isupper() or "," in text)
    )


def _pads(parts: list[str], size: int, leading: bool) -> bool:
    """At the start, padding needs punctuation after it, since "no Thai" and "Just Eat" mean something."""
    piece = " ".join(parts[:size] if leading else parts[-size:])
    apart = piece[-1] in ",.!…" if leading else piece.islower() or parts[-size - 1][-1] in ",.!"
    return apart and bool(re.fullmatch(_PADDING, fold(piece).strip(",.!?…")))


def _padded(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{_PADDING} ){{0,4}}{pattern}(?: ?{_PADDING}){{0,4}}")


def _clauses(text: str) -> list[str]:
    """Those that are more than padding."""
    found = (" ".join(clause.split()) for clause in _BREAK.split(fold(text)))
    padding = re.compile(rf"{_PADDING}(?: {_PADDING}){{0,5}}|\W*")
    return [clause[:200] for clause in found if not padding.fullmatch(clause)]
