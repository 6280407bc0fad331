"""The engine's language model as a reader, asked in the way that suits its size and the query."""

from dataclasses import replace

from penchant.language.lexical.reader import LexicalReader
from penchant.language.llm.choices import read_choices
from penchant.language.llm.forms import read_form
from penchant.language.llm.interview import Interview
from penchant.language.llm.listing import read_listing
from penchant.language.mentions import Interpretation
from penchant.language.reader import Form, Query
from penchant.llm_adapters import LLM, calibration_for


class ModelReader:
    """Reads by asking a language model.

    A capable model lists mentions or fills a form, with quotes. A small one answers closed questions.
    """

    def __init__(self, llm: LLM) -> None:
        self._llm, self._calibration = llm, calibration_for(llm)
        self.is_small = self._calibration.method == "closed"

    def read(self, query: Query) -> Interpretation:
        if not query.topics:
            return Interpretation()
        if query.tool is not None and query.form is not None:
            filled = read_form(self._llm, query, query.tool, query.form, small=self.is_small)
            return filled.overlaid(self._paraphrases(query, query.form, filled)) if self.is_small else filled
        if not self.is_small:
            return read_listing(self._llm, self._calibration, query)
        if query.tool is not None:
            return read_choices(self._llm, self._calibration, query)
        return Interview(self._llm, self._calibration, query).read()

    def _paraphrases(self, query: Query, form: Form, filled: Interpretation) -> Interpretation:
        """Ask a closed question about contested choices, since a small model's form finds no paraphrase."""
        found = {mention.slot.argument: mention.value for mention in filled.mentions}
        after = replace(query, call={**query.call, **found}, form=None)
        exhausted = LexicalReader().read(after).exhausted
        left = [t for t in query.topics if t.argument.path in form.contested and t.slot not in exhausted]
        left = [topic for topic in left if topic.argument.path not in found and topic.domain.is_closed]
        return read_choices(self._llm, self._calibration, replace(after, topics=left))
