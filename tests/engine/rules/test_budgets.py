"""Rules that span calls: what counts, what is reserved, and what is given back."""

from datetime import UTC, datetime, timedelta
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Engine, InvalidInput, Policy, RuleConflict, ScriptedLLM
from penchant.integrations import Attempt, Gate
from penchant.stores.memory import MemoryStore
from tests.integrations.runners import RUNNERS, host_of

WEEKLY = "total(amount, days=7) <= 500"


def pay(to: str, amount: float | None = None, currency: Literal["EUR", "USD"] = "EUR"): ...
def pay_bill(amount: float): ...
def rent_car(price_per_day: float): ...


TOOLS = [pay, pay_bill, rent_car]


def budgeted(rule=WEEKLY, tool="pay", **options):
    engine = Engine(TOOLS, **options)
    engine.require("ana", tool, rule)
    return engine


def left(engine):
    return engine.check("ana", "pay", {"to": "bo", "amount": 10**6}).violations[0].left


def admit(engine, amount, id=None, session="s", messages="Settle up with Bo"):
    return Gate(engine, user="ana").admit(
        Attempt("pay", {"to": "bo", "amount": amount}, messages, id, session)
    )


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def test_every_call_in_the_window_counts_whoever_chose_its_values():
    engine = budgeted()
    engine.observe("ana", "pay", {"amount": 400}, at=ago(days=7, minutes=1))
    engine.observe("ana", "pay", {"amount": 0.1}, at=ago(days=6), source="agent")
    engine.retract("ana", engine.observe("ana", "pay", {"amount": 100.2}, session="s"))
    engine.observe("ana", "pay", {"amount": "50"}, session="s", at=ago(seconds=-5))
    for arguments in ({"amount": -300}, {"currency": "USD"}):
        engine.observe("ana", "pay", arguments)
    engine.observe("ana", "pay_bill", {"amount": 400})
    engine.observe("bo", "pay", {"amount": 400})
    assert left(engine) == 349.7
    assert engine.check("ana", "pay", {"to": "bo", "amount": 349.7})
    assert engine.check("ana", "pay", {"to": "bo", "amount": 349.71}).repair["amount"] == 349.7


@pytest.mark.parametrize("amount", [-1, None])
def test_a_negative_or_missing_amount_is_unproven(amount):
    [violation] = budgeted().check("ana", "pay", {"to": "bo", "amount": amount}).violations
    assert violation.outcome == "unproven"


def test_an_earlier_amount_that_is_no_number_leaves_the_budget_unproven():
    engine = budgeted()
    engine.observe("ana", "pay", {"amount": "a fortune"})
    assert "earlier amount" in engine.check("ana", "pay", {"to": "bo", "amount": 1}).violations[0].message


def test_a_budget_counts_what_the_gate_let_run_before_it_was_made():
    engine = Engine(TOOLS)
    Gate(engine, user="ana").learn(admit(engine, 400))
    assert not any(item["kind"] == "note" for item in engine.export("ana"))
    engine.require(None, "pay", WEEKLY)
    assert left(engine) == 100
    [tally] = [item for item in engine.export("ana") if item["kind"] == "note"]
    assert tally["body"]["arguments"] == {"amount": 400}  # No free text.
    copy = budgeted()
    copy.import_log(engine.export("ana"))
    assert left(copy) == 100


def test_a_pattern_shares_one_budget_and_calls_are_counted():
    engine = budgeted("calls(hours=1) <= 2 and total(amount, days=1) < 100", "pay*")
    engine.observe("ana", "pay_bill", {"amount": 70})
    assert [engine.check("ana", "pay", {"to": "bo", "amount": n}).ok for n in (29, 30)] == [True, False]
    assert admit(engine, 1).runs
    assert "Of those calls, 0 are left" in admit(engine, 1).message


def test_questions_and_refusals_say_how_much_is_left():
    engine = budgeted(policy=Policy(language="es"))
    engine.observe("ana", "pay", {"amount": 380})
    for arguments in ({"to": "bo"}, {"to": "bo", "amount": 200}):
        assert "quedan 120" in engine.decide("ana", "pay", arguments).question.text
    assert "120 is left" in (message := admit(engine, 200).message) and '"amount": 120' in message


def test_an_answer_and_its_call_count_once():
    engine = budgeted()
    decision = engine.answer(engine.decide("ana", "pay", {"to": "bo"}), 200)
    engine.feedback(decision, decision.arguments)
    gate = Gate(engine, user="ana", ask=lambda question: 100)
    gate.learn(gate.admit(Attempt("pay", {"to": "bo"}, "Pay bo")))
    assert left(engine) == 200


def test_a_repeated_hook_reserves_once_and_a_reused_id_does_not():
    engine = budgeted()
    assert all(admit(engine, 300, "c1").runs for _ in range(3))
    assert left(engine) == 200
    assert admit(engine, 50, "c1").runs and admit(engine, 50, "c1", session="t").runs
    assert admit(engine, 10).runs and admit(engine, 10).runs
    assert left(engine) == 80
    call = {
        "role": "assistant",
        "tool_calls": [{"id": "c1", "name": "pay", "args": {"to": "bo", "amount": 300}}],
    }
    assert not admit(engine, 300, "c1", messages=[call, {"role": "user", "content": "Again"}, call]).runs


def test_recheck_replaces_its_own_reservation_and_release_gives_it_back():
    engine = budgeted()
    gate, ruling = Gate(engine, user="ana"), admit(engine, 400)
    edited = gate.recheck(ruling, {"to": "bo", "amount": 450})
    assert edited.runs
    assert not gate.recheck(edited, {"to": "bo", "amount": 501}).runs
    assert left(engine) == 50
    gate.release(edited)
    gate.release(edited)
    assert left(engine) == 500


def test_what_has_run_cannot_be_released_or_retracted():
    engine = budgeted()
    gate, ruling = Gate(engine, user="ana"), admit(engine, 400, "c1", messages="Pay 400 to bo")
    gate.learn(ruling)
    gate.learn(ruling)
    gate.release(ruling)
    for item in engine.export("ana")[1:]:
        engine.retract("ana", item["id"])
    assert left(engine) == 100


def test_shadow_mode_and_checks_reserve_nothing():
    engine = budgeted()
    Gate(engine, user="ana", shadow=[]).admit(Attempt("pay", {"to": "bo", "amount": 9}))
    engine.decide("ana", "pay", {"to": "bo", "amount": 9})
    assert left(engine) == 500


def test_a_worker_that_loses_the_race_checks_again():
    class Raced(MemoryStore):
        def append(self, records, after=None):
            if after is not None and rivals:
                assert admit(rivals.pop(), 300).runs
            return super().append(records, after)

    rivals, store = [], Raced()
    engine = budgeted(store=store)
    rivals.append(Engine(TOOLS, store=store))
    assert "200 is left" in admit(engine, 300).message


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_tool_that_fails_may_have_paid(runner):
    def pay(to: str, amount: float):
        """Pay."""
        raise TimeoutError("The bank did not answer")

    host = host_of(runner, pay)
    host.engine.require("ana", "pay", WEEKLY)
    with pytest.raises(TimeoutError) if runner != "openai-agents" else pytest.MonkeyPatch.context():
        host.say("Settle up", ("pay", {"to": "bo", "amount": 300}))
    assert left(host.engine) == 200


def test_ingest_does_not_count_again_what_the_gate_counted_or_stopped():
    engine, chat = budgeted(), [{"role": "user", "content": "Settle up with Bo"}]
    for id, amount, is_gated in (("a", 100, True), ("b", 900, True), ("c", 30, False)):
        call = {"id": id, "name": "pay", "args": {"to": "bo", "amount": amount}}
        chat.append({"role": "assistant", "tool_calls": [call]})
        ruling = is_gated and admit(engine, amount, id, messages=chat)
        chat.append({"role": "tool", "content": (ruling and ruling.message) or "Paid"})
        engine.ingest("ana", chat, session="s")
    assert left(engine) == 370


@pytest.mark.parametrize(
    ("words", "about", "when", "expected"),
    [
        ("Never more than 500 a week", "pay.amount", "", WEEKLY),
        ("Per month, keep it under 500", "pay.amount", "", "total(amount, days=30) <= 500"),
        ("At most 500 every 2 hours", "pay.amount", "", "total(amount, hours=2) <= 500"),
        ("At most 500 at once and 900 a week", "pay.amount", "", "amount <= 500"),
        ("Nunca más de 500 por semana", "pay.amount", "", WEEKLY),
        ("Jamais plus de 500 par semaine", "pay.amount", "per week", WEEKLY),
        ("Never over 500 a day", "rent_car.price_per_day", "", "price_per_day <= 500"),
    ],
)
def test_ingest_proposes_a_budget(words, about, when, expected):
    item = {"quote": words, "about": about, "value": "500", "attitude": "at_most", "whose": "user"}
    engine = Engine(TOOLS, llm=ScriptedLLM([{"items": [item | {"scope": "standing", "when": when}]}]))
    [rule] = engine.ingest("ana", words)
    assert (rule.expression, rule.status) == (expected, "proposed")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("total(amount) <= 5", "days=7"),
        ("total(amount, dayz=7) <= 5", "days"),
        ("calls(hours=0) <= 5", "above zero"),
        ("calls(days=9999) <= 5", "at most"),
        ("total(to, days=1) <= 5", "number"),
        ("total(context.x, days=1) <= 5", "context"),
        ("total(amount, days=1) = 5", "=="),
    ],
)
def test_a_malformed_budget_is_refused(rule, cause):
    with pytest.raises(InvalidInput, match=cause):
        budgeted(rule)


def test_a_budget_conflicts_only_if_a_fresh_one_would():
    engine = budgeted()
    engine.observe("ana", "pay", {"amount": 500})
    engine.require("ana", "pay", "amount >= 10")
    with pytest.raises(RuleConflict):
        engine.require("ana", "pay", "amount >= 501")


def test_calls_outside_the_window_are_not_kept_for_a_check(tmp_path):
    with budgeted(store=tmp_path / "prefs.db") as engine:
        for day in range(1, 60):
            engine.observe("ana", "pay", {"amount": 1}, at=ago(days=60 - day, hours=-1))
            left(engine)
    reopened = Engine(TOOLS, store=tmp_path / "prefs.db")
    assert len(reopened._journal.history("ana").spending.entries) == 7  # From the snapshot.
    reopened.require("ana", "pay", "total(amount, days=30) <= 31")
    assert not reopened.check("ana", "pay", {"to": "bo", "amount": 2})


STEPS = st.tuples(st.sampled_from(["admit", "learn", "release", "recheck", "restart"]), st.integers(0, 300))


@given(st.lists(STEPS, max_size=14))
def test_any_order_of_steps_leaves_what_a_plain_list_does(steps):
    engine, held, spent = budgeted(), [], 0
    for step, amount in steps:
        gate, room = Gate(engine, user="ana"), 500 - spent - sum(r.arguments["amount"] for r in held)
        assert left(engine) == room
        if step == "restart":
            engine = Engine(TOOLS, store=engine.store)
        elif step == "admit":
            ruling = admit(engine, amount)
            assert ruling.runs == (amount <= room)
            held += [ruling] * ruling.runs
        elif held and step == "recheck":
            ruling = gate.recheck(held[0], {"to": "bo", "amount": amount})
            assert ruling.runs == (amount <= room + held[0].arguments["amount"])
            held[0] = ruling if ruling.runs else held[0]
        elif held:
            getattr(gate, step)(ruling := held.pop(0))
            spent += ruling.arguments["amount"] * (step == "learn")


def test_a_call_that_has_run_counts_again_when_its_id_comes_back():
    engine = budgeted()
    for spent in (200, 400):
        rulings = [admit(engine, 200, "call_0") for _ in range(2)]  # Its hook fires twice.
        Gate(engine, user="ana").learn(rulings[-1])
        assert left(engine) == 500 - spent
    assert not admit(engine, 200, "call_0").runs


def test_a_patterns_tool_without_the_amount_spends_nothing():
    engine = budgeted("amount is None or total(amount, days=7) <= 100", "*")
    assert Gate(engine, user="ana").admit(Attempt("rent_car", {"price_per_day": 900}, "Go on")).runs
    assert admit(engine, 60).runs
    message = admit(engine, "60").message
    assert "40 is left" in message and "type" not in message


@pytest.mark.parametrize("limit", ["amount <= 100", "total(amount, days=7) <= 100"])
def test_a_default_that_given_spares_is_warned_of(limit, caplog):
    def tip(amount: float = 900): ...

    engine = Engine([tip])
    engine.require("ana", "*", f"amount is None or {limit}")
    engine.require("bo", "*", "not given(amount) or amount <= 900")
    assert not engine.check("ana", "tip", {}) and not caplog.text
    engine.require("cy", "*", f"not given(amount) or {limit}")
    assert "default amount=900" in caplog.text
