"""Text as words: folding, stems, numbers, and which words stand under a negation."""

import re
import unicodedata
from dataclasses import dataclass

from penchant.erasable import erasable_cache

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each character is a word.
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|\d+(?:[.,:/-]\d+)*|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963])+(?:'[a-z]+)?|[.,;:!?।。()—]"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[ap]\.m\.)(?<!\b[A-Z][a-z]\.)\s+|(?<=[।。！？])\s*|\n")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLERS = vocabulary(
    "a an the of to for in on at by with and or is are be it its this that i me my we us our you your can "
    "could would will please as from when while if so do some any has have should whether f e g"
)
# Words that say nothing about which argument is meant.
GENERIC = FILLERS | vocabulary(
    "prefer preferred preference favorite favourite desired type kind option include use enable allow want "
    "need willingness willing specific add user value"
)
_NEGATORS = vocabulary(
    "no not never none neither nor without except cannot dont cant wont doesnt hate dislike detest loathe "
    "despise avoid avoiding exclude excluding skip skipping stop remove ditch drop disable refuse allergic "
    "avoids excludes hated disregard hardly rarely seldom ignore regardless indifferent omit ban nunca jamas "
    "ni sin odio detesto evita evitar evito nao sem nem odeio evite tidak bukan jangan tanpa benci nggak "
    "hindari pas jamais sans nicht kein keine nie ohne 不 别 没 讨"
)
_NEGATING_PHRASES = re.compile(
    r"\b(?:(?:instead|tired|sick|enough|clear|rid|out love) of|(?:rather|other) than|(?:any|every)(?:thing"
    r"|where) but|(?:away|switch\w*|chang\w+|moved?) from|done with|fed up|(?:i'm|i am|so) over|(?:turn"
    r"|switch|me) off|(?:leave|filter|rule) out|forget (?:the|about)|(?:kind|sort) of over|gone off"
    r"|g[ai]ven? up|used to|en vez de|en lugar de|em vez de|daripada)\b"
)
_NOT_NEGATING = re.compile(
    r"\b(?:(?:no|not|never|\w+n't) (?:more than|less than|later than|earlier than|only|just|mind|forget"
    r"|problem|get enough|go wrong|wait|beat|resist|live without|do without|fail|miss|know|wonder)"
    r"|why not|no matter|why don't|nothing (?:but|beats)|non stop|(?:a|one|quick|usual|to) stop|stop (?:at"
    r"|by|for)|drop (?:me|off)|skip to)\b"
)
# These condemn what came before them in the clause.
_VERDICTS = re.compile(
    r"\b(?:(?:is|are|was|were|'s)(?: (?!not)\w+){0,2} (?:awful|terrible|horrible|the worst|disgusting"
    r"|too \w+|a no|overrated)|(?:isn't|aren't|is not|are not) (?:for me|my|good|an? \w+|important"
    r"|comfortable)|not (?:needed|necessary|required)|(?:doesn't|don't) (?:suit|work|agree|matter)|sucks?"
    r"|off$)|नहीं|नापसंद|(?<!\S)मत(?!\S)"
)
_BREAKS = vocabulary(
    ". , ; : ! ? । 。 ( ) — but so because though although however since pero mas tapi लेकिन 但"
)
_UNBROKEN = ("anything but", "everything but", "anywhere but", "nothing but")
_OPENERS = vocabulary(
    "i i'm i'd i'll i've we let's please just make find take use book give go get play set switch show can "
    "could always only keep put"
)
_INNER_SUBJECT = vocabulary("that think when if where what while")
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
)
_NUMBERS = {
    **{word: n for n, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())},
    **{
        word: 10 * n
        for n, word in enumerate(re.split(" ", "twenty thirty forty fifty sixty seventy eighty ninety"), 2)
    },
    **{
        word: n
        for line in (
            "uno dos tres cuatro cinco seis siete ocho nueve diez",
            "- dois tres quatro cinco seis sete oito nove dez",
            "satu dua tiga empat lima enam tujuh delapan sembilan sepuluh",
            "एक दो तीन चार पाँच छह सात आठ नौ दस",
            "一 两 三 四 五 六 七 八 九 十",
        )
        for n, word in enumerate(line.split(), 1)
    },
    "duas": 2,
}
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6}


@dataclass(frozen=True, slots=True)
class Word:
    """A folded word. A number, however it was spelled, is one word whose ``stem`` is its digits."""

    text: str
    stem: str
    negated: bool = False
    clause: int = 0
    number: float | None = None


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def fold(text: str) -> str:
    """Lower case, with plain apostrophes and no accents on Latin letters."""
    text = unicodedata.normalize("NFKD", text.replace("’", "'")).casefold()
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))


def stem(word: str) -> str:
    """A rough English stem: enough for plurals, "heated" for "heating" and "cheapest" for "cheap"."""
    word = word.removesuffix("'s")
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-3] + "y" if word.endswith("ies") else word[:-1]
    for suffix in ("ing", "est", "ed", "e"):
        if word.endswith(suffix) and len(word) - len(suffix) >= (3 if suffix == "e" else 4):
            return word.removesuffix(suffix)
    return word


@erasable_cache(8192)
def stems(name: str) -> tuple[str, ...]:
    """The stems of a name, label or description, with ``camelCase`` taken apart."""
    return tuple(word.stem for word in words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


_GENERIC_STEMS = frozenset(map(stem, GENERIC))


def keywords(name: str) -> tuple[str, ...]:
    """The stems that say what a name is about."""
    return tuple(dict.fromkeys(s for s in stems(name) if s not in _GENERIC_STEMS))


def words(text: str) -> list[Word]:
    """The words of a text, each with its clause and whether a negation governs it."""
    found: list[Word] = []
    for index, (clause, negated) in enumerate(_clauses(_TOKEN.findall(fold(text).replace("\n", " . ")))):
        at = 0
        while at < len(clause):
            number, length = _number(clause, at)
            spelling = " ".join(clause[at : at + length])
            key = stem(spelling) if number is None else f"{number:.15g}"
            found.append(Word(spelling, key, negated[at], index, number))
            at += length
    return found


def _clauses(tokens: list[str]) -> list[tuple[list[str], list[bool]]]:
    parts: list[tuple[str, list[str]]] = [("", [])]
    for at, token in enumerate(tokens):
        before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
        if f"{before} {token}" in _UNBROKEN or (token, after) == ("mas", "de"):
            parts[-1][1].append(token)
        elif token in _BREAKS or (token == "and" and after in _OPENERS):
            parts.append((token, []))
        elif token in ("i", "i'm", "i'd") and len(parts[-1][1]) > 2 and before not in _INNER_SUBJECT:
            parts.append(("", [token]))  # Transcribed speech has no commas.
        else:
            parts[-1][1].append(token)
    clauses: list[tuple[list[str], list[bool]]] = []
    for at, (_, clause) in enumerate(parts):
        listed = bool(clauses) and len(clauses[-1][1]) > 1 and clauses[-1][1][-1] and _in_list(parts, at)
        clauses.append((clause, [True] * len(clause) if listed else _negations(clause)))
    return clauses


def _in_list(parts: list[tuple[str, list[str]]], start: int) -> bool:
    """Is this "Indian" in "no Thai, Indian or Greek", as opposed to "window" in "not aisle, window"?"""
    for mark, clause in parts[start : start + 8]:
        if mark == "," and clause[:1] in (["especially"], ["like"], ["such"]):
            return True
        if mark != "," or len(clause) > 5 or _OPENERS & set(clause):
            return False
        if {"or", "nor", "and"} & set(clause):
            return True
    return False


def _negations(clause: list[str]) -> list[bool]:
    """A negator governs the rest of its clause, and a second one cancels it: "don't avoid tolls"."""
    text = " ".join(clause)
    sincere = _NOT_NEGATING.sub(lambda match: re.sub(r"\S", "_", match[0]), text)
    masked = _NEGATING_PHRASES.sub(lambda match: re.sub(r"\S+", "_", match[0])[:-1] + "not", sincere).split()
    verdict = _VERDICTS.search(text)
    condemned = text.count(" ", 0, verdict.start()) if verdict else 0
    flags, negated, comparing, last = [], False, False, 0
    for at, token in enumerate(masked):
        flags.append(negated or at < condemned or (at > 0 and masked[at - 1] in ("too", "non")))
        if token in _NEGATORS or token.endswith("n't"):
            last = at
            chained = token in ("nor", "ni", "nem", "no") or masked[at - 1] in ("and", "or")
            negated = True if chained else not negated
        elif token in ("prefer", "choose", "pick", "take", "taking"):
            comparing = True
        elif (token == "over" and comparing) or (token == "to" and "from" in clause[:at]):
            negated = token == "over"  # "Aisle over window"; "switch from aisle to window".
        elif (token in ("unless", "when", "even", "instead", "only", "just") and at > last + 1) or (
            token == "than" and masked[at - 1] in ("more", "less", "later", "earlier")
        ):
            negated = False
    return flags


def _number(tokens: list[str], start: int) -> tuple[float | None, int]:
    """The number that starts here, and how many tokens spell it."""
    first, total, at = tokens[start], 0.0, start + 1
    if re.fullmatch(r"\d{1,3}(,\d{3}){1,4}(\.\d+)?", first):
        group = float(first.replace(",", ""))
    elif re.fullmatch(r"(0|[1-9]\d{0,14})([.,]\d+)?", first):
        group = float(first.replace(",", "."))
    elif first in _NUMBERS:
        group = _NUMBERS[first]
    elif first == "a" and tokens[at : at + 1] in (["dozen"], ["hundred"], ["thousand"], ["million"]):
        group = 1
    else:
        return None, 1
    while at < min(len(tokens), start + 12):
        token, after = tokens[at], tokens[at + 1] if at + 1 < len(tokens) else ""
        if token in _MULTIPLIERS:
            group *= _MULTIPLIERS[token]
            if _MULTIPLIERS[token] >= 1000:
                total, group = total + group, 0
        elif token == "and" and tokens[at - 1] in _MULTIPLIERS and after in _NUMBERS:
            pass
        elif token == "point" and _NUMBERS.get(after, 10) < 10:
            return total + group + _NUMBERS[after] / 10, at + 2 - start
        elif token in _NUMBERS and not tokens[at - 1][0].isdigit() and _fits(total + group, _NUMBERS[token]):
            group += _NUMBERS[token]
        else:
            break
        at += 1
    return total + group, at - start


def _fits(so_far: float, addend: int) -> bool:
    return so_far >= 20 and so_far % (10 if addend < 10 else 100) == 0
