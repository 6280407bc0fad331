"""Levels that are stated as numbers: prices, stars, gigabytes, days."""

import re
from statistics import fmean

from penchant.tools import Value
from penchant.vocabulary.lexicon import Levels, Scale, general, is_tier
from penchant.vocabulary.reading import Reading
from penchant.vocabulary.text import MAX_TEXT, grams, words

_SUM = r"(\d[\d,]{0,12}(?:\.\d{1,6})?)"
_MONEY = "usd|eur|gbp|chf|cad|aud|inr|jpy|dollars?|euros?|pounds|cents|credits?"
_RATE = r"(?:/ ?|per |a )(?:mo|month|yr|year|night|person|user|seat|head|hr|hour|day|week)"
_PRICE = re.compile(rf"[$€£¥₹]\s?{_SUM}|{_SUM}\s?(?:[$€£]|(?:{_MONEY}|{_RATE})\b)", re.I)
_CURRENCY = re.compile(
    rf"(?:\(|\bin )(?:{_MONEY})\b|\b(?:prices?|costs?|fees?|rates?|fares?)[^.:]{{0,20}}:", re.I
)
_BARE = re.compile(rf"[\s:=(]*{_SUM}()(?!\d| ?[a-z%])")
_SIGNS = re.compile(r"[$€£¥₹]{1,5}")
_NUMBERED = re.compile(r"(?i)\d|\bunlimited\b")
_REBATE = re.compile(r"(?i)\d ?(?:%|percent)? (?:off|discount|back|credit)\b|\bsaves? (?:up to )?[$€£]\d")
_QUANTITY = re.compile(r"(\d{1,12}(?:\.\d{1,6})?)[ -]?([a-z]*)")


def prices(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """Prices such as ``$$`` or ``"plus ($9 a month)"``, if nearly all of the values have one."""
    found: Levels = {}
    # "Splash 6, Shine 11 (GBP)": where the description names the currency once, every number is a price.
    pattern = _BARE if _CURRENCY.search(reading.argument.description) else _PRICE
    for value in options:
        text = f"{value} {reading.glosses.get(value, '')}"
        if _SIGNS.fullmatch(str(value)):
            found[value] = len(str(value))
        elif match := _PRICE.search(text) or pattern.match(reading.glosses.get(value, "")):
            # Bare sums, as on a gift card, are amounts; bands of prices are quantities.
            if (_PRICE.search(str(value)) and len(words(str(value))) < 2) or scale.has(
                "not_prices", grams(text)
            ):
                return {}
            found[value] = float((match[1] or match[2]).replace(",", ""))
        elif scale.has("gratis", grams(text)):
            found[value] = 0.0
    return found if len(found) >= max(0.75 * len(options), len(options) - 1) else {}


def quantities(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """Numbers that stand for a level: hotel stars, a price band, gigabytes."""
    for entry in scale.quantities:
        described = entry.has("said", reading.described) and not entry.has("never", reading.described)
        named = entry.has("names", reading.name) if entry["names"] or entry["said"] else len(options) > 1
        if not (described or named) or entry.has("never", reading.name):
            continue
        if (entry["about"] and not reading.about(entry["about"])) or reading.about(entry["never_about"]):
            continue
        domain, candidates = reading.argument.domain, options
        if domain.values is None and len(options) < 3:
            usual = map(domain.canonical, entry.table.get("usual", ()))
            candidates = [value for value in usual if value is not None]
        sign = -1 if entry.table.get("inverse") else 1
        for texts in ({v: str(v) for v in candidates}, {v: reading.glosses.get(v, "") for v in candidates}):
            spelt = [re.sub(r"\d+", " ", text) for text in texts.values()]
            if entry["units"] and not any(entry.has("units", words(text)) for text in spelt):
                continue
            amounts = {v: sign * amount for v, text in texts.items() if (amount := _amount(text)) is not None}
            if len(amounts) == len(candidates):
                return amounts
    return {}


def helpings(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """Tiers that differ only in a number, as "100 miles" and "300 miles" do: more costs more."""
    if not scale.table.get("priced") or not all(_NUMBERED.search(str(value)) for value in options):
        return {}
    forms = {re.sub(r"[\d. ]+", "", reading.spelt[value]) for value in options} - {"unlimited"}
    stated = scale.has("varies", reading.described)
    if len(forms) != 1 or not (
        stated or (is_tier(scale, reading) and forms.isdisjoint({"", *scale["ordinals"]}))
    ):
        return {}
    return {value: amount for value in options if (amount := _amount(str(value))) is not None}


def allowances(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """How much each tier is said to give: "Sprout has 3 projects, Oak 50"."""
    glosses = {value: reading.glosses.get(value, "") for value in options}
    offered = scale.has("names", reading.name) and scale.has("selling", reading.topic)
    if not all(map(_NUMBERED.search, glosses.values())) or not (offered or is_tier(scale, reading)):
        return {}
    return {value: amount for value, text in glosses.items() if (amount := _amount(text)) is not None}


def price_change(text: str) -> int:
    """-1 for "30% off" or "save $5", 1 for any other sum of money, and otherwise 0."""
    return -1 if _REBATE.search(text[:MAX_TEXT]) else int(_PRICE.search(text[:MAX_TEXT]) is not None)


def _amount(text: str) -> float | None:
    """The number in ``"512GB"``, ``"two_days"`` or ``"under 50"``; of a band, its middle."""
    numbers, units = general().numbered("numbers"), general().numbered("units")
    plain = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", text).lower().replace(",", "")
    plain = re.sub(r"(?:^|(?<=in )|(?<=few ))(?=minutes|hours|days|weeks)", "3 ", plain.strip())
    plain = re.sub(r"\b(?:an?|this|the) (?=hour|day|week|month)", "1 ", plain).replace("next week", "8 day")
    plain = re.sub(r"[a-z]+", lambda word: str(numbers.get(word[0], word[0])), plain)
    if not (found := _QUANTITY.findall(plain)):
        return None
    last = units.get("".join(words(found[-1][1])), 1)
    amount = fmean(float(number) * units.get("".join(words(unit)), last) for number, unit in found)
    return amount * (0.99 if "<" in text or general().has("below", words(text)) else 1)
