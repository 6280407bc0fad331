import gc

from penchant import Engine, ScriptedLLM
from tests.llm_adapters.travel import TOOLS, sent, user

HALVES = "quorvel", "tashby"  # Joined only at run time, so that this file's own constants do not hold it.


def held():
    """Does any object of the process hold the word? Tuples and dicts of strings are not tracked."""
    gc.collect()
    word, waiting, seen = "".join(HALVES), gc.get_objects(), set()
    while waiting:
        for thing in gc.get_referents(waiting.pop()):
            if type(thing) is str:
                if thing is not word and word in thing.lower():
                    return True
            elif type(thing) in (tuple, dict) and not gc.is_tracked(thing) and id(thing) not in seen:
                seen.add(id(thing))
                waiting.extend([thing, list(thing)])
    return False


def converse(engine):
    city = "".join(HALVES).title()
    engine.ingest("ana", [user(f"I always take the aisle seat when I fly to {city}.")])
    engine.observe("ana", "book_flight", {"to": city, "seat": "aisle"})
    engine.require("ana", "book_flight", f"to != '{city} North'")
    assert engine.decide("ana", "book_flight", {"to": f"{city} North"}).violations


def test_no_cache_of_the_process_keeps_an_erased_users_words():
    engine = Engine(TOOLS, llm=ScriptedLLM(lambda r: {"answer": sent(r)["options"][0]}, name="x-1b"))
    converse(engine)
    engine.llm.requests.clear()
    assert held()
    engine.forget("ana")
    assert not held()
