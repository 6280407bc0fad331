"""One sentence against a query's topics: which spellings are plain, and which words are left over."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from penchant.language.lexical.acts import is_title
from penchant.language.lexical.polarity import PolarityCue, bound_on, polarity_of
from penchant.language.lexical.spelling import Spelling, spellings
from penchant.language.mentions import LOOSE, PLAIN, Mention, Polarity
from penchant.language.reader import Query
from penchant.language.text.sentences import Sentence, Span, Word
from penchant.language.text.tokens import stems
from penchant.language.topics import Topic
from penchant.tools import Value

_HARMLESS = ("filler", "polite", "addition", "contrast", "standing", "once", "self")


class SentenceMatcher:
    """One sentence matched against a query.

    ``spellings`` are the values that it spells, and ``passed`` those among them that the call has.
    """

    def __init__(self, sentence: Sentence, query: Query, turn: int) -> None:
        self.sentence, self._words, self._query, self._turn = sentence, sentence.words, query, turn
        self._tool = frozenset(stems(query.tool.name) if query.tool else ())
        found = list(self._all_spellings())
        self.passed = [s for s in found if self._is_passed(s) and self._may_count(s)]
        self.spellings = [s for s in found if s in self.passed or self._is_free(s)]

    def mentions(self) -> Iterator[tuple[Span, Mention]]:
        """Each mention, in order, with the words that spell it. Scope and owner are for the caller to add."""
        for found in sorted(self.spellings, key=lambda found: found.span.start):
            cue = self._polarity_cue(found)
            mention = self._mention(found, cue)
            if cue.polarity is Polarity.NEVER and found.topic.switch:
                banned = found.topic.switch[not found.topic.is_averse]
                yield found.span, replace(mention, value=banned, polarity=Polarity.NEVER)
            yield found.span, mention
            if not cue.clear or self.is_commented(found.span):  # It may as well be a complaint.
                yield found.span, self._opposite(found, mention)

    def is_commented(self, span: Span) -> bool:
        """Do unknown words say something of a value, as in "A3 never works" and "hot is too much"?"""
        for at in range(span.stop, self.sentence.clause_at(span.start).stop):
            word = self._words[at]
            if word.has("preposition", "condition"):
                return False
            is_unknown = not word.tags and word.number is None
            if at in self._left_over and (is_unknown or word.has("negation")):
                return True
        return False

    def unclaimed(self, topic: Topic) -> list[Word]:
        """The words that spell a value of another argument, which the call does not have."""
        others = (s for s in self.spellings if s.topic is not topic and s not in self.passed)
        return [self._words[at] for at in sorted({at for found in others for at in found.span})]

    @property
    def unaccounted(self) -> list[Word]:
        """The words that may ask for something which no mention holds."""
        left = set(self._left_over)
        has_label = any(found.topic.domain.is_closed for found in self.spellings)
        if not has_label:  # "As a treat" asks for something.
            left |= {at for at, word in enumerate(self._words) if word.has("once")}
        return [self._words[at] for at in sorted(left)]

    def _all_spellings(self) -> Iterator[Spelling]:
        for topic in self._query.topics:
            for found in spellings(self.sentence, topic, self._values(topic), self._query.today):
                if topic.domain.is_closed or not self._is_empty(found.span):
                    yield found

    def _mention(self, found: Spelling, cue: PolarityCue) -> Mention:
        topic, value, polarity = found.topic, found.value, cue.polarity
        if topic.switch:
            is_on = (polarity is Polarity.PREFER) != topic.is_averse
            value, polarity = topic.switch[is_on], Polarity.PREFER
        elif topic.is_averse and polarity in (Polarity.AVOID, Polarity.NEVER):
            polarity = Polarity.PREFER
        return Mention(
            slot=topic.slot,
            value=value,
            polarity=polarity,
            quote=self.sentence.written(self.sentence.clause_at(found.span.start)),
            sentence=self.sentence.text,
            probability=PLAIN if cue.clear and self._is_plain(found) else LOOSE,
            turn=self._turn,
            # "Tomorrow" implies a date, and does not spell one.
            spelled=not all(self._words[at].has("date") for at in found.span),
        )

    @staticmethod
    def _opposite(found: Spelling, mention: Mention) -> Mention:
        mention = replace(mention, probability=LOOSE)
        others = [value for value in found.topic.switch.values() if value != mention.value]
        if others:
            return replace(mention, value=others[0])
        return replace(mention, polarity=Polarity.AVOID)

    @cached_property
    def _left_over(self) -> list[int]:
        known: set[int] = set()
        for found in self.spellings:
            if self._explains_itself(found):
                known.update(found.span, self._polarity_cue(found).span, self._naming(found))
        return [
            at for at in range(len(self._words)) if at not in known and not self._is_empty(range(at, at + 1))
        ]

    def _is_empty(self, span: Span) -> bool:
        return all(self._words[at].stem in self._tool or self._is_harmless(at) for at in span)

    def _is_harmless(self, at: int) -> bool:
        """Does this word ask for nothing?

        A preposition that ends its clause says something ("lights on"), and so does a late "well".
        """
        word, clause = self._words[at], self.sentence.clause_at(at)
        is_particle = word.has("preposition") and at == clause.stop - 1 and not word.has("standing")
        if is_particle or word.has("negation"):
            return False
        if word.has("hesitation"):
            return all(self._words[before].has("hesitation", "polite") for before in range(clause.start, at))
        return word.has(*_HARMLESS)

    def _explains_itself(self, found: Spelling) -> bool:
        """Does a value account for all the words that spell it?

        A name does. Free text may hold a request inside it, as ``drink="skinny latte"`` does.
        """
        topic, written = found.topic, self.sentence.written(found.span)
        if topic.is_numeric:
            return found in self.passed or bool(self._naming(found))
        if topic.domain.is_closed or topic.domain.format or not written.replace(" ", "").isalpha():
            return not topic.is_content
        weighty = [at for at in found.span if not self._is_empty(range(at, at + 1))]
        return not topic.is_content and (len(weighty) == 1 or is_title(written))

    def _values(self, topic: Topic) -> list[Value]:
        """The call's value for a topic, as elements in the schema's spelling."""
        is_called = topic.tool is self._query.tool
        value: Any = self._query.call.get(topic.argument.path) if is_called else None
        elements = (topic.domain.canonical(e) for e in (value if isinstance(value, list) else [value]))
        return [element for element in elements if element is not None]

    def _is_passed(self, found: Spelling) -> bool:
        values = self._values(found.topic)
        return bool(values) if found.topic.switch else found.value in values

    def _is_asked(self, topic: Topic) -> bool:
        return topic.argument.path in self._query.asked and self._turn == self._query.latest

    def _may_count(self, found: Spelling) -> bool:
        """Could a number be this argument's? In "two nights" it says nothing of the passengers."""
        if not found.topic.is_numeric or self._naming(found):
            return True
        following = self._words[found.span.stop : self.sentence.clause_at(found.span.start).stop][:1]
        is_other = any(self.sentence.lexicon.unit(word.stem) and found.topic.unit for word in following)
        is_dated = any(
            word.has("date") for word in self._words[max(found.span.start - 1, 0) : found.span.stop + 1]
        )
        return not (is_other or is_dated)

    def _is_free(self, found: Spelling) -> bool:
        """Are the words free to spell a value that the call lacks?

        In "a ride to the pool", "pool" is the destination, so it does not select a pooled ride.
        """
        is_named = any(found.topic.is_numeric or at >= found.span.stop for at in self._naming(found))
        is_bare_number = found.topic.is_numeric and not is_named and not self._is_asked(found.topic)
        # In "half past 8", with a time in the call, the 8 is no head count.
        if is_bare_number and (self._has_unspelled_number or self._is_grammatical_one(found.span.start)):
            return False
        return self._may_count(found) and (is_named or not self._rivals(found))

    def _is_grammatical_one(self, at: int) -> bool:
        """Is it the "one" of "the one that" or "a one-way flight", which counts nothing?"""
        before = range(self.sentence.clause_at(at).start, at)[-1:]
        is_one = self._words[at].number == 1 and self._words[at].text.isalpha()
        return is_one and self.sentence.has(before, "possessive")

    @cached_property
    def _has_unspelled_number(self) -> bool:
        spelled = {found.topic for found in self.passed}
        numeric = (t for t in self._query.topics if t.is_numeric or t.domain.format == "time")
        return any(self._values(topic) and topic not in spelled for topic in numeric)

    def _rivals(self, found: Spelling) -> list[Spelling]:
        """The values of the call's other arguments that the same words spell."""
        others = (other for other in self.passed if other.topic is not found.topic)
        return [other for other in others if set(other.span) & set(found.span) and not other.topic.is_content]

    def _polarity_cue(self, found: Spelling) -> PolarityCue:
        bound = bound_on(self.sentence, found.span.start) if found.topic.is_numeric else None
        return bound or polarity_of(self.sentence, found.span, self._tool | found.topic.noun_stems)

    def _naming(self, found: Spelling) -> list[int]:
        """The words beside a value that name its argument: "business class", "3 nights", "fan on low"."""
        clause, words = self.sentence.clause_at(found.span.start), self._words
        earlier = range(clause.start, found.span.start)[::-1]
        before = [at for at in earlier[:3] if not words[at].has("filler")][:1]
        after = range(found.span.stop, clause.stop)[:1]
        named = [at for at in (*before, *after) if words[at].stem in found.topic.noun_stems]
        if found.topic.is_numeric:
            return self._counted(found, named, [*before, *after]) or self._party_marker(found)
        return named or [at for at in after if words[at].has("kind")]

    def _counted(self, found: Spelling, named: list[int], near: list[int]) -> list[int]:
        """The words that say what a number counts. A plural before the number does not."""
        unit, words = found.topic.unit, self._words
        units = [at for at in near if unit and self.sentence.lexicon.unit(words[at].stem) == unit]
        return [at for at in (*named, *units) if at >= found.span.stop or not words[at].text.endswith("s")]

    def _party_marker(self, found: Spelling) -> list[int]:
        """The "for" of "a table for two", if the argument counts people."""
        span, words = found.span, self._words
        is_last = span.stop == self.sentence.clause_at(span.start).stop
        is_bare = is_last or words[span.stop].has("filler", "date", "polite")
        is_party = found.topic.unit == "people" and is_bare and words[span.start - 1].has("beneficiary")
        return [span.start - 1] if is_party and span.start else []

    def _is_plain(self, found: Spelling) -> bool:
        """Is the value surely meant for this argument?

        The agent has read the same words, so a value that it left out needs more than a matching word.
        """
        if found in self.passed:
            return self._is_asked(found.topic) or self._is_plainly_passed(found)
        if not found.topic.is_numeric and self.is_commented(found.span):
            return False
        if self._is_asked(found.topic):
            return True
        if found.topic.domain.format == "time":
            return sum(topic.domain.format == "time" for topic in self._query.topics) == 1
        return self._is_plain_number(found) if found.topic.is_numeric else self._is_plain_label(found)

    def _is_plain_number(self, found: Spelling) -> bool:
        numbers = [s for s in self.spellings if s.topic is found.topic]
        is_limit = found.topic.is_limit and self._polarity_cue(found).polarity is not Polarity.PREFER
        return len(numbers) == 1 and (bool(self._naming(found)) or (is_limit and self._is_alone(found)))

    def _is_plain_label(self, found: Spelling) -> bool:
        clause = self.sentence.clause_at(found.span.start)
        if self._is_about_another_item(clause):
            return False
        if self._naming(found):
            return set(clause).isdisjoint(self._left_over) or len(self.sentence.clauses) == 1
        if self._has_another_sense(found):
            return False
        is_switched_off = (
            bool(found.topic.switch) and self._polarity_cue(found).polarity is not Polarity.PREFER
        )
        is_whole = all(
            self._words[at].has("light", "yes", "no", "relation", "third") for at in self._left_over
        )
        return is_switched_off or is_whole or self.sentence.has(clause, "standing", "once")

    def _has_another_sense(self, found: Spelling) -> bool:
        """Is it a reply or a mere noun, as in "Cool, thanks", "on business" and "print the letter"?"""
        clause = self.sentence.clause_at(found.span.start)
        before, after = range(clause.start, found.span.start), range(found.span.stop, clause.stop)
        is_object = (
            self.sentence.has(before[-1:], "possessive")
            and any(self._words[at].stem in self._tool for at in before[-2:-1])
            and all(self._is_harmless(at) for at in after[:1])
            and not self.sentence.has(clause, "standing", "once", "negation")
        )
        is_reply = self.sentence.has(found.span, "yes", "unsure", "hesitation")
        return is_object or is_reply or self.sentence.has(before[-1:], "relational")

    def _is_plainly_passed(self, found: Spelling) -> bool:
        word = self._words[found.span.start]
        if self._naming(found):
            return True
        if any(other.span == found.span and self._naming(other) for other in self.spellings):
            return False  # "3 baths" names another argument than the beds.
        if found.topic.is_numeric and word.number == 1 and word.text.isalpha():
            return self._is_empty(range(found.span.stop, len(self._words))) and not self._rivals(found)
        # Of two arguments that claim the same words, an open name has them before a label does.
        is_label = found.topic.domain.is_closed
        return not any(is_label or not other.topic.domain.is_closed for other in self._rivals(found))

    def _is_alone(self, found: Spelling) -> bool:
        """Could the number be a limit on no other argument?"""
        return not any(
            s.span == found.span and s.topic is not found.topic and s.topic.is_limit for s in self.spellings
        )

    def _is_about_another_item(self, clause: Span) -> bool:
        """Does the clause order something other than this call does?

        In "a latte, and a mocha with soy", the soy is not for the call whose drink is a latte.
        """
        rivals = (s for s in self.spellings if s.span.start in clause and s not in self.passed)
        called = {s.topic for s in self.passed}
        has_rival = any(s.topic in called and not s.topic.is_array for s in rivals)
        return has_rival and not any(s.span.start in clause for s in self.passed)
