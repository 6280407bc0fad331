"""Levels that are stated as numbers: prices, stars, gigabytes, days."""

import re
from statistics import fmean

from penchant.tools import Value
from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.scales import Levels, Scale, is_tier
from penchant.vocabulary.text import MAX_TEXT, WordTable, general, grams, words

PRICE_COVERAGE = 0.75  # The share of the values that must have a price. Only one may lack it.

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


def prices(scale: Scale, arg: ArgumentText, options: list[Value]) -> Levels:
    """Prices such as ``$$`` or ``"plus ($9 a month)"``, if nearly all of the values have one."""
    found: Levels = {}
    # "Splash 6, Shine 11 (GBP)": where the description names the currency once, every number is a price.
    pattern = _BARE if _CURRENCY.search(arg.argument.description) else _PRICE
    for value in options:
        gloss = arg.glosses.get(value, "")
        text = f"{value} {gloss}"
        match = _PRICE.search(text) or pattern.match(gloss)
        if _SIGNS.fullmatch(str(value)):
            found[value] = len(str(value))
        elif match:
            if _is_bare_sum(str(value)) or scale.has("not_prices", grams(text)):
                return {}
            found[value] = float((match[1] or match[2]).replace(",", ""))
        elif scale.has("gratis", grams(text)):
            found[value] = 0.0
    return found if len(found) >= max(PRICE_COVERAGE * len(options), len(options) - 1) else {}


def _is_bare_sum(value: str) -> bool:
    """Is the value only a sum of money? "$50" on a gift card is an amount, not the price of a tier."""
    return bool(_PRICE.search(value)) and len(words(value)) < 2


def quantities(scale: Scale, arg: ArgumentText, options: list[Value]) -> Levels:
    """Numbers that stand for a level: hotel stars, a price band, gigabytes."""
    for quantity in scale.quantities:
        if not _is_quantity(quantity, arg, options):
            continue
        candidates = _candidates(quantity, arg, options)
        sign = -1 if quantity.table.get("inverse") else 1
        for texts in ({v: str(v) for v in candidates}, {v: arg.glosses.get(v, "") for v in candidates}):
            amounts = _amounts(texts)
            if _has_units(quantity, texts) and len(amounts) == len(candidates):
                return {value: sign * amount for value, amount in amounts.items()}
    return {}


def _is_quantity(quantity: WordTable, arg: ArgumentText, options: list[Value]) -> bool:
    """Do the argument's name or description, and its topic, fit this kind of quantity?"""
    if quantity.has("never", arg.name) or arg.about(quantity["never_about"]):
        return False
    if quantity["about"] and not arg.about(quantity["about"]):
        return False
    if not (quantity["names"] or quantity["said"]):  # It is known by its units alone.
        return len(options) > 1
    described = quantity.has("said", arg.described) and not quantity.has("never", arg.described)
    return described or quantity.has("names", arg.name)


def _candidates(quantity: WordTable, arg: ArgumentText, options: list[Value]) -> list[Value]:
    """The options, or the quantity's usual values for an open argument with few examples."""
    domain = arg.argument.domain
    if domain.is_closed or len(options) >= 3:
        return options
    usual = map(domain.canonical, quantity.table.get("usual", ()))
    return [value for value in usual if value is not None]


def _has_units(quantity: WordTable, texts: dict[Value, str]) -> bool:
    """Does some value name one of the quantity's units, if it has any?"""
    spelt = (words(re.sub(r"\d+", " ", text)) for text in texts.values())
    return not quantity["units"] or any(quantity.has("units", said) for said in spelt)


def _amounts(texts: dict[Value, str]) -> Levels:
    """The number in each text that has one."""
    amounts = {value: _amount(text) for value, text in texts.items()}
    return {value: amount for value, amount in amounts.items() if amount is not None}


def numbered_tiers(scale: Scale, arg: ArgumentText, options: list[Value]) -> Levels:
    """Tiers that differ only in a number, as "100 miles" and "300 miles" do: more costs more."""
    if not scale.is_priced or not all(_NUMBERED.search(str(value)) for value in options):
        return {}
    forms = {re.sub(r"[\d. ]+", "", arg.spelt[value]) for value in options} - {"unlimited"}
    if len(forms) != 1:
        return {}
    has_unit = forms.isdisjoint({"", *scale["ordinals"]})  # A bare or an ordinal number may run either way.
    if not (scale.has("varies", arg.described) or (has_unit and is_tier(scale, arg))):
        return {}
    return _amounts({value: str(value) for value in options})


def allowances(scale: Scale, arg: ArgumentText, options: list[Value]) -> Levels:
    """How much each tier is said to give: "Sprout has 3 projects, Oak 50"."""
    glosses = {value: arg.glosses.get(value, "") for value in options}
    offered = scale.has("names", arg.name) and scale.has("selling", arg.topic)
    if not all(map(_NUMBERED.search, glosses.values())) or not (offered or is_tier(scale, arg)):
        return {}
    return _amounts(glosses)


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
    found = _QUANTITY.findall(plain)
    if not found:
        return None
    last = units.get("".join(words(found[-1][1])), 1)
    amount = fmean(float(number) * units.get("".join(words(unit)), last) for number, unit in found)
    return amount * (0.99 if "<" in text or general().has("below", words(text)) else 1)
