"""What an engine remembers between decisions changes no result."""

from hypothesis import given, settings
from hypothesis import strategies as st

from penchant import Engine
from penchant.erasable import erase_caches
from penchant.stores import open_store
from tests.travel import day, one_of, tool

CABINS = ["economy", "business", "first"]
TOOLS = [
    tool(
        "fly",
        cabin=one_of(*CABINS),
        passengers={"enum": [1, 2, 3]},
        wifi={"enum": [True, False]},
        extras={"type": "array", "items": one_of("meal", "bag")},
    )
]
CALLS = st.fixed_dictionaries(
    {}, optional={"cabin": st.sampled_from(CABINS), "passengers": st.sampled_from([1, 1.0, True, 3])}
)
STEPS = st.one_of(
    st.tuples(st.just("observe"), CALLS),
    st.tuples(st.just("require"), st.sampled_from(["cabin != 'first'", "passengers <= 2"])),
    st.tuples(st.just("decide"), CALLS, st.sampled_from([1, 9, 2000])),
)


@settings(max_examples=40)
@given(st.lists(STEPS, max_size=12))
def test_a_warm_engine_decides_as_a_new_one_does(steps):
    store = open_store(None)
    engine, asked = Engine(TOOLS, store=store), ({}, 9)
    for n, (verb, *rest) in enumerate(steps):
        if verb == "decide":
            asked = rest
        else:
            getattr(engine, verb)("ana", "fly", *rest, **({"at": day(n)} if verb == "observe" else {}))
        call, when = asked[0], day(asked[1])
        warm = [engine.decide("ana", "fly", call, at=when).to_json() for _ in range(2)]
        erase_caches()
        assert warm == [Engine(TOOLS, store=store).decide("ana", "fly", call, at=when).to_json()] * 2


def test_changing_a_list_in_one_decision_leaves_the_next_alone():
    engine = Engine(TOOLS)
    engine.decide("ana", "fly", {"extras": ["meal"]}).arguments["extras"].append("bag")
    assert engine.decide("ana", "fly", {"extras": ["meal"]}).arguments == {"extras": ["meal"]}
