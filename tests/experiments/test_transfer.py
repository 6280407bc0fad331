import json

import pytest

from penchant.errors import InvalidInput
from penchant.experiments import load
from penchant.experiments.transfer import run
from tests.vocabulary.schemas import tool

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
    report = measure(TIERS)
    headline = report["Best guess in a fourth tool"]["scales and party size"]
    assert (headline["trials"], headline["right"].value) == (20, 1)
    assert report["Unrelated arguments"]["all"] == {"arguments": 5, "moved": 0, "share": 0}
    assert list(report["By trait"].rows) == ["party_size", "thrift"]


def test_a_missed_link_and_a_wrong_one_are_told_apart():
    report = measure(TIERS | {"hire_yurt": ["herder", "khan"], "join": ["luxury", "budget"]})
    high = {t["target"]: (t["guess"], t["right"]) for t in report.details["trials"] if t["end"] == "high"}
    assert (high["hire_yurt.tier"], high["join.tier"]) == ((None, False), ("budget", False))
    thrift = report["By trait"]["thrift"]
    guesses = [t["guess"] for t in report.details["trials"] if t["trait"] == "thrift"]
    assert (thrift["no guess"], thrift["wrong"]) == (guesses.count(None) / 14, 2 / 14)
    assert dict(report.charts[0].series[0].points)["thrift"] == thrift["right"]


def test_an_unrelated_argument_that_moves_is_counted():
    assert measure(TIERS, unrelated=("cheap", "luxury"))["Unrelated arguments"]["all"]["moved"] == 5


def test_other_common_values_have_their_own_row_and_a_run_resumes(tmp_path):
    spellings = {"a": ["en", "es"], "b": ["English", "Spanish"], "c": ["en-GB", "es-MX"], "d": ["eng", "spa"]}
    labels = [
        {"tool": name, "argument": "language", "trait": "language", "values": {"english": en, "spanish": es}}
        for name, (en, es) in spellings.items()
    ]
    path = tmp_path / "set.json"
    tools = [tool(name, language=values) for name, values in spellings.items()]
    path.write_text(json.dumps({"tools": tools, "labels": labels}))
    report = load("transfer")(path, path, out=tmp_path)
    rows = report.tables[0].rows
    assert {name: (row["trials"], row["right"].value) for name, row in rows.items()} == {
        "other common values": (8, 1)
    }
    assert json.loads((tmp_path / "transfer.json").read_text()) == run(path, path, out=tmp_path).to_dict()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([], "nothing to try"),
        (7, "must be a list"),
        ([{"tool": "a"}], "needs a tool"),
        ([{"tool": "a", "argument": "teir", "trait": None}], "tier"),
        ([{"tool": "a", "argument": "tier", "trait": "thrift", "high": "free"}], "the high"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InvalidInput, match=message):
        run([tool("a", tier=["free", "pro"])], labels)
