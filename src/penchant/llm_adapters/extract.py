"""From a transcript to claims, by the method that suits the model."""

from collections.abc import Sequence

from penchant.evidence.qualifiers import Situations
from penchant.evidence.transcripts import Turn
from penchant.llm_adapters.calibration import Calibration
from penchant.llm_adapters.claims import Claim
from penchant.llm_adapters.interview import Interview
from penchant.llm_adapters.passages import passages
from penchant.llm_adapters.protocol import LLM
from penchant.llm_adapters.reading import read
from penchant.llm_adapters.shortlist import Shortlist


def extract(
    llm: LLM,
    calibration: Calibration,
    shortlist: Shortlist,
    turns: Sequence[Turn],
    *,
    start: int = 0,
    known: Situations | None = None,
) -> tuple[list[Claim], list[Claim]]:
    """The lasting claims in the turns from ``start`` on, and every claim that was weighed on the way."""
    said = [passage for passage in passages(turns) if passage.turn >= start]
    if not shortlist.topics:
        return [], []
    if calibration.method == "session":
        claims = [claim for claim in read(llm, shortlist, turns, said, known or {}) if claim.lasting]
        return claims, claims
    interview = Interview(llm, shortlist, calibration, known or {})
    return list(interview.claims(said)), interview.weighed
