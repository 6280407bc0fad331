from penchant.experiments.transfer import run
from penchant.tools import Slot
from tests.models.schemas import tool

TIERS = {
    "book_flight": ["economy", "business", "first"],
    "book_hotel": ["standard", "deluxe", "suite"],
    "find_restaurant": ["cheap", "moderate", "expensive"],
    "subscribe": ["free", "plus", "pro"],
    "rent_car": ["compact", "standard", "luxury"],
}


def measure(tiers, unrelated=("red", "blue")):
    tools = [
        tool(name, tier=values, guests="integer", extra=list(unrelated)) for name, values in tiers.items()
    ]
    labels = [
        label | {"tool": name}
        for name, values in tiers.items()
        for label in (
            {"argument": "tier", "trait": "thrift", "high": values[:1], "low": values[-1:]},
            {"argument": "guests", "trait": "party_size"},
            {"argument": "extra", "trait": None},
        )
    ]
    return run(tools, labels, seed=1)


def test_both_ends_and_head_counts_transfer_and_nothing_else_moves():
    result = measure(TIERS).to_dict()
    assert (result["trials"], result["right"], result["unrelated"], result["moved"]) == (20, 1, 5, 0)
    assert list(result["by_trait"]) == ["party_size 2", "party_size 3", "thrift high", "thrift low"]


def test_a_missed_link_and_a_wrong_one_are_told_apart():
    result = measure(TIERS | {"hire_yurt": ["herder", "khan"], "join": ["luxury", "budget"]})
    high = {t.target.tool: (t.guess, t.right) for t in result.trials if t.end == "high"}
    assert (high["hire_yurt"], high["join"]) == ((None, False), ("budget", False))


def test_an_unrelated_argument_that_moves_is_counted():
    assert measure(TIERS, unrelated=("cheap", "luxury")).moved == tuple(
        sorted(Slot(n, "extra") for n in TIERS)
    )
