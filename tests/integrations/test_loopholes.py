"""Ways in which the values that a tool receives could differ from those that were checked."""

import logging
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_serializer, validate_call

from penchant import Decision, Engine, InvalidInput, RuleConflict
from penchant.integrations import Attempt, Gate, guard
from tests.integrations.runners import RUNNERS, run_through

everywhere = pytest.mark.parametrize("runner", RUNNERS)
Cents = Annotated[int, AfterValidator(lambda amount: amount * 100)]


class Opt(BaseModel):
    limit: int = 5
    dry_run: bool = False


class Order(BaseModel):
    model_config = ConfigDict(populate_by_name=True)
    max_price: int = Field(100, alias="maxPrice")


def ruled(tool, rule, **options):
    engine = Engine([tool], **options)
    engine.require("ana", next(iter(engine.tools)), rule)
    return engine


def outcome(schema, rule, call, context=None):
    engine = ruled({"name": "tool", "parameters": {"type": "object", "properties": schema}}, rule)
    verdict = engine.check("ana", "tool", call, context=context)
    return "ok" if verdict else verdict.violations[0].outcome


@everywhere
def test_an_objects_default_beats_its_fields_defaults(runner):
    ran = []

    def purge(table: str, opts: Opt = Opt(limit=1000)):  # noqa: B008
        """Purge a table."""
        ran.append(opts.limit)

    calls = [{"table": "a"}, {"table": "b", "opts": {"limit": 7, "dry_run": False}}]
    run_through(runner, purge, ["opts.limit <= 10"], calls)
    assert ran == [7]


@pytest.mark.parametrize("runner", [runner for runner in RUNNERS if runner != "guard"])
def test_a_validator_cannot_carry_a_value_past_a_rule(runner):
    ran = []

    def pay(amount: Cents):
        """Pay."""
        ran.append(amount)

    told = run_through(runner, pay, ["amount <= 500"], [{"amount": 9}, {"amount": 4}])
    assert ran == [400]
    assert "would receive as amount=900" in told[0]


def test_nor_can_one_behind_validate_call():
    @validate_call
    def pay(amount: Cents = Field(1)):  # noqa: B008
        return amount

    paying = guard(ruled(pay, "amount <= 500"), pay, user="ana")
    assert paying(4) == 400
    assert "not run" in paying(9)


@everywhere
def test_an_alias_names_the_same_field(runner):
    ran = []

    def buy(shop: str, o: Order):
        """Buy."""
        ran.append(o.max_price)

    fields = [{"maxPrice": 900}, {"max_price": 900}, {"maxPrice": 300}]
    run_through(runner, buy, ["o.maxPrice <= 400"], [{"shop": "a", "o": o} for o in fields])
    assert 900 not in ran and ran[-1] == 300


def test_a_serialiser_hides_nothing():
    class Masked(BaseModel):
        amount: int = 1
        fee: int = Field(0, exclude=True)

        @field_serializer("amount")
        def _masked(self, amount):
            return 1

    def pay(p: Masked):
        return "paid"

    paying = guard(ruled(pay, "p.amount + p.fee <= 10"), pay, user="ana")
    assert [paying(Masked(**p)) == "paid" for p in ({"amount": 99}, {"fee": 99}, {})] == [False, False, True]


@pytest.mark.parametrize("rule", ["amount <= 10", "not given(amount) or amount <= 10"])
def test_a_partial_is_checked_with_what_it_has_fixed(rule):
    def pay(amount: int = 5, to: str = "bo"):
        return amount

    engine = ruled(pay, rule)
    for fixed in (partial(pay, amount=999), partial(pay, 999)):
        assert "not run" in guard(engine, fixed, user="ana")(to="cy")
    assert guard(engine, partial(pay, 7), user="ana")(to="cy") == 7
    assert guard(engine, partial(pay, amount=999), user="ana")(amount=3) == 3


def test_the_functions_own_default_counts_where_the_schema_has_another():
    def pay(amount=999, force=False, **more):
        return amount

    schema = {"type": "object", "properties": {"amount": {"default": 5}, "force": {"type": "boolean"}}}
    engine = ruled({"name": "pay", "parameters": schema}, "amount <= 10 and not given(force)")
    assert "amount=999" in guard(engine, pay, user="ana")()
    assert guard(engine, pay, user="ana")(amount=3) == 3


def test_a_value_with_no_exact_or_readable_form_passes_no_rule():
    def pay(amount: Decimal = Decimal(1), rows: int = object()):
        return "paid"

    paying = guard(ruled(pay, "amount <= 10"), pay, user="ana")
    assert paying(Decimal(10)) == "paid"
    assert "not run" in paying(Decimal("10.0000000000000000001"))
    assert "not run" in guard(ruled(pay, "not given(amount) or rows != 10"), pay, user="ana")(1)


LINE = {"type": "object", "properties": {"n": {"type": ["integer", "null"], "default": 1}}}
TEXTS = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}


@pytest.mark.parametrize(
    ("schema", "rule", "call", "expected"),
    [
        ({"to": TEXTS}, '"@rival.com" not in to', {"to": ["a@rival.com"]}, "unproven"),
        ({"to": TEXTS}, '"@rival.com" not in to', {"to": ["a@friend.com"]}, "ok"),
        ({"to": TEXTS}, 'to != "boss"', {"to": ["boss"]}, "unproven"),
        ({"to": TEXTS}, 'to != "boss"', {"to": '["boss"]'}, "unproven"),
        ({"force": {}}, "force != True", {"force": 1}, "unproven"),
        ({"force": {}}, "force != True", {"force": False}, "ok"),
        ({"n": {}}, "n not in [4, 13]", {"n": "13"}, "unproven"),
        ({"n": {}}, 'n != "all"', {"n": 13}, "ok"),
        ({"ids": {"type": "array"}}, "1 not in ids", {"ids": ["1"]}, "unproven"),
        ({"start": {"type": "string"}}, 'start <= "18:00"', {"start": "09:00-23:00"}, "unproven"),
        ({"start": {"type": "string"}}, 'start <= "10:00"', {"start": "09:00-11:00"}, "unproven"),
        ({"start": {"type": "string"}}, 'start <= "18:00"', {"start": "09:00:00-05:00"}, "ok"),
        ({"day": {"type": "string"}}, 'day != "2026-12-25"', {"day": "2026-12-25T10:00:00"}, "unproven"),
        ({"day": {"type": "string"}}, 'day not in ["2026-12-25"]', {"day": "25/12/2026"}, "unproven"),
        ({"day": {"type": "string"}}, 'day != "2026-12-25"', {"day": "2026-12-26T10:00:00"}, "ok"),
        ({"dry_run": {"default": True}}, "dry_run == True", {"dry_run": True, "DryRun": False}, "unproven"),
        ({"cap": {"default": 1}}, "cap <= 9", {"ceiling": 99}, "unproven"),
        ({"cap": {"default": 1}}, "cap <= 9", {"cap": 2, "colour": "red"}, "ok"),
        ({"line": LINE}, "line.n <= 9", {}, "unproven"),
        ({"line": LINE}, "line.n <= 9", {"line": {}}, "ok"),
        ({"line": LINE | {"default": {}}}, "line.n <= 9", {}, "ok"),
        ({"xs": {"type": "array", "items": LINE}}, "all(x.n <= 9 for x in xs)", {"xs": [{}]}, "ok"),
        (
            {"xs": {"type": "array", "items": LINE}},
            "all(x.n <= 9 for x in xs)",
            {"xs": [{"n": None}]},
            "unproven",
        ),
        ({"path": {"type": "string"}}, 'not within(path, "~/.ssh")', {"path": "~/.ssh/id"}, "violated"),
        ({"path": {"type": "string"}}, 'not within(path, "~/.ssh")', {"path": "~/notes"}, "ok"),
        (
            {"dish": {"type": "string"}},
            '"peanut" not in dish.lower()',
            {"dish": "Peanut Noodles"},
            "violated",
        ),
        ({"dish": {"type": "string"}}, '"peanut" not in dish.lower()', {"dish": "Pho"}, "ok"),
    ],
)
def test_a_value_that_a_tool_may_read_otherwise_is_no_pass(schema, rule, call, expected):
    assert outcome(schema, rule, call) == expected


@pytest.mark.parametrize("shape", [{}, {"type": "object"}, {"type": "object", "properties": {"age": {}}}])
def test_only_the_host_supplies_the_context(shape):
    schema, call = {"context": shape, "safe": {"type": "boolean"}}, {"context": {"age": 30}, "safe": False}
    rule = "implies(context.age < 18, safe)"
    contexts = [{"age": 12}, {}, {"age": 40}]
    assert [outcome(schema, rule, call, c) for c in contexts] == ["violated", "unproven", "ok"]
    assert outcome(schema, 'arguments["context"].age == 30', call) == "ok"
    assert outcome(schema, "implies(context.minor == True, safe)", call, {"minor": "true"}) == "unproven"


@pytest.mark.parametrize(
    ("schema", "rule", "cause"),
    [
        ({"dish": {"type": "string"}}, '"Peanut" not in dish.lower()', "capitals"),
        ({"a": {}, "true": {}}, "a != true", "is both"),
        ({"line.n": {}, "line": LINE}, "line.n <= 1", "two things"),
    ],
)
def test_a_rule_that_would_not_mean_what_it_says_is_refused(schema, rule, cause):
    with pytest.raises(InvalidInput, match=cause):
        outcome(schema, rule, {})


def test_an_array_sent_as_text_is_decoded():
    def attach(files: list[str]): ...

    engine = ruled(attach, 'all(not f.endswith(".exe") for f in files)')
    gate = Gate(engine, user="ana")
    ruling = gate.admit(Attempt("attach", {"files": '["a.pdf", "b.pdf"]'}, "Attach them"))
    assert ruling.arguments["files"] == ["a.pdf", "b.pdf"] or not ruling.runs
    assert not gate.admit(Attempt("attach", {"files": '["a.exe"]'}, "Attach it")).runs
    decision = engine.decide("ana", "attach", suggested={"files": '["a.pdf", "b.pdf"]'})
    assert decision.arguments == {"files": ["a.pdf", "b.pdf"]}


def test_a_null_that_is_edited_in_does_not_displace_the_checked_default():
    def fetch(limit: int | None = 5): ...

    gate = Gate(ruled(fetch, "limit <= 10"), user="ana")
    assert gate.recheck(gate.admit(Attempt("fetch", {})), {"limit": None}).arguments == {}


def table(**properties):
    return {"name": "book_table", "parameters": {"type": "object", "properties": properties}}


def test_a_traits_rule_binds_without_transfer_and_blocks_when_its_argument_is_lost(tmp_path):
    number, store = {"type": "integer"}, tmp_path / "prefs.db"
    Engine([table(guests=number)], store=store).require("ana", None, "party_size <= 4", trait="party_size")

    def outcomes(name, **options):
        engine = Engine([table(**{name: number})], store=store, **options)
        return [v.outcome for v in engine.check("ana", "book_table", {name: 9}).violations]

    assert outcomes("guests", transfer=False) == outcomes("party_size") == ["violated"]
    assert outcomes("size_code") == ["stale"]


def test_a_renamed_tools_rule_is_named_in_a_warning_and_follows_an_alias(tmp_path, caplog):
    def send_money(amount: int, speed: Literal["slow", "fast"] = "slow"): ...
    def bank_send_money(sum_eur: int, pace: Literal["slow", "fast"] = "slow"): ...

    old = Engine([send_money], store=tmp_path / "prefs.db")
    id = old.require("ana", "send_money", "amount <= 100 and total(amount, days=1) <= 150")
    old.observe("ana", "send_money", {"amount": 90, "speed": "fast"})
    with caplog.at_level(logging.WARNING, "penchant"):
        for _ in range(2):
            Engine([bank_send_money], store=tmp_path / "prefs.db").check("ana", "bank_send_money", {})
    assert len(caplog.messages) == 2 and id in caplog.messages[0] and "send_money" in caplog.messages[0]
    aliases = {"send_money": "bank_send_money", "send_money.amount": "sum_eur", "send_money.speed": "pace"}
    new = Engine([bank_send_money], store=tmp_path / "prefs.db", aliases=aliases)
    assert [new.check("ana", "bank_send_money", {"sum_eur": n}).ok for n in (60, 61)] == [True, False]
    assert new.belief("ana", "bank_send_money", "pace").best == "fast"
    assert not new.profile("ana").stale


@pytest.mark.parametrize(
    ("aliases", "cause"),
    [({"old": "book_tabel"}, "book_table"), ({"book_table.n": "n"}, "still exists"), (["old"], "must map")],
)
def test_a_bad_alias_is_refused(aliases, cause):
    with pytest.raises(InvalidInput, match=cause):
        Engine([table(n={})], aliases=aliases)


def test_the_best_guess_keeps_the_rules():
    def clean(folder: str = "/", tip: int = 99, mode: Literal["wipe", "move", "zip"] = "wipe"): ...

    assert ruled(clean, 'within(folder, "/tmp")').decide("ana", "clean").best_guess is None
    assert ruled(clean, 'mode != "wipe"').decide("ana", "clean").best_guess == {"mode": "move"}
    assert ruled(clean, 'folder != "/x"').decide("ana", "clean", {"folder": "/x"}).best_guess == {}
    decision = ruled(clean, "tip <= 5").decide("ana", "clean")
    assert decision.best_guess is None
    assert Decision.from_json(decision.to_json()).best_guess is None


def github_delete(owner: str, repo: str): ...
def github_star(owner: str): ...
def github_me(): ...
def slack_post(text: Any): ...


@pytest.fixture
def hub():
    return Engine([github_delete, github_star, github_me, slack_post])


def test_a_denied_tool_never_runs_and_asks_nothing(hub):
    id = hub.deny("ana", "github_delete", reason="Nothing gets deleted")
    hub.require("ana", "github_delete", 'owner == "ana"')
    gate, attempt = Gate(hub, user="ana"), Attempt("github_delete", {"owner": "ana", "repo": "a"}, "Do it")
    ruling = gate.admit(attempt)
    assert ruling.action == "block" and "Nothing gets deleted" in ruling.message
    assert hub.decide("ana", "github_delete").question is None
    assert Gate(hub, user="bo").admit(attempt).runs
    hub.retract("ana", id)
    assert gate.admit(attempt).runs


def test_a_pattern_also_denies_tools_that_the_engine_does_not_know(hub):
    hub.deny(None, "github_*")
    gate = Gate(hub, user="ana")
    names = ["github_me", "github_new", "slack_post", "weather"]
    assert [gate.admit(Attempt(n, {"text": 1} if n == "slack_post" else {})).runs for n in names] == [
        0,
        0,
        1,
        1,
    ]


def test_a_patterns_rule_says_what_to_do_about_a_tool_without_its_argument(hub):
    with pytest.raises(RuleConflict, match=r"github_me.*is None"):
        hub.require("ana", "github_*", 'owner == "ana"')
    with pytest.raises(InvalidInput, match="ownr"):
        hub.require("ana", "github_*", 'not given(ownr) or ownr == "ana"')
    hub.require("ana", "github_*", 'not given(owner) or owner == "ana"')
    assert hub.check("ana", "github_me", {}) and hub.check("ana", "github_star", {"owner": "ana"})
    assert not hub.check("ana", "github_star", {"owner": "bo"})
    renamed = Engine([{"name": "github_star", "parameters": {"properties": {"org": {}}}}], store=hub.store)
    assert renamed.check("ana", "github_star", {"org": "bo"}).violations[0].outcome == "stale"


def test_a_pattern_that_matches_nothing_yet_is_kept_with_a_warning(hub, caplog):
    hub.deny("ana", "gitlab_*")
    assert "No tool matches" in caplog.text
    with pytest.raises(InvalidInput, match="github_delete"):
        hub.deny("ana", "github_delet")
