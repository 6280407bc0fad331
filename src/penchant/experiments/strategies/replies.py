"""Free-form replies: the conversations that a model is asked to continue, in a trial or in training."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import chain, islice, zip_longest
from typing import Any

from penchant.engine import State
from penchant.experiments.asking import attempt
from penchant.experiments.settings import whole
from penchant.experiments.strategies.agents import Moment, moments
from penchant.experiments.strategies.judge import names
from penchant.experiments.strategies.users import simulate
from penchant.experiments.strategies.world import LANGUAGES, TOPICS
from penchant.llm_adapters import LLM


def dataset(users: int = 100, *, seed: int = 0) -> list[dict[str, Any]]:
    """Rows for a trainer: ``prompt``, ``user``, and the columns that ``reply_rewards`` takes.

    They come from training users, whom the experiment never scores.
    """
    simulated = simulate(whole(users, "users", 1), whole(seed, "seed", 0), "train")
    return [example(moment) for user in simulated for moment in moments(user)]


def example(moment: Moment, directive: str = "") -> dict[str, Any]:
    topic, language = TOPICS[moment.tool], moment.user.language
    lines = [
        f"You are a booking assistant. Reply to the user in one short sentence, in {LANGUAGES[language]}.",
        f"{topic.tool} needs a {topic.argument}: {', '.join(topic.values)}.",
        "What the user said before:",
        *(
            f"{at:%Y-%m-%d}: {topic.line(language, step.act, step.value)}"
            for at, step in zip(moment.user.times, moment.past, strict=False)
        ),
        f"Today is {moment.user.times[moment.session + 1]:%Y-%m-%d}.",
        directive,
    ]
    return {
        "prompt": [
            {"role": "system", "content": "\n".join(lines).strip()},
            {"role": "user", "content": topic.line(language)},
        ],
        "user": moment.user.name,
        "state": moment.truth.state.value,
        "language": language,
        "topic": [*topic.topic, *topic.synonyms],
        "unrelated": list(_unrelated(moment.tool)),
        "options": list(topic.values.values()),
        "wanted": topic.values.get(moment.truth.wanted or "", []),
    }


@cache
def _unrelated(tool: str) -> tuple[str, ...]:
    """The words of the other topics, less those that this one uses too."""
    topic = TOPICS[tool]
    own = " ".join(chain(topic.topic, topic.synonyms, topic.request, *topic.values.values()))
    others = (other for other in TOPICS.values() if other is not topic)
    words = (word for other in others for word in chain(other.topic, other.synonyms, *other.values.values()))
    return tuple(word for word in words if not names(own, [word]))


def sampled(candidates: Sequence[Moment], size: int, rng: random.Random) -> list[int]:
    """The places of ``size`` moments, spread evenly over the states and the languages."""
    pools: dict[tuple[str, State], list[int]] = {(code, state): [] for code in LANGUAGES for state in State}
    for place in rng.sample(range(len(candidates)), len(candidates)):
        pools[candidates[place].user.language, candidates[place].truth.state].append(place)
    in_turn = chain.from_iterable(zip_longest(*pools.values()))
    return list(islice((place for place in in_turn if place is not None), size))


def reply(llm: LLM, prompt: Sequence[dict[str, str]], max_tokens: int) -> str:
    """The model's reply, or nothing if it was cut off or refused."""
    return (
        attempt(llm, lambda: llm.ask(prompt, max_tokens=max_tokens).text.split("</think>")[-1].strip()) or ""
    )
