import os
from collections import Counter

import pytest

from penchant import Engine, InvalidInput, LiteLLM, LLMError, Policy, ScriptedLLM, State
from penchant.experiments import strategies
from penchant.experiments.strategies import dataset, fit_policy, reply_rewards, reward, strategy_of
from penchant.experiments.strategies.agents import ERRORS, Response
from penchant.experiments.strategies.users import KINDS, Behaviour, UserStep, simulate
from penchant.experiments.strategies.world import LANGUAGES, TOOLS, TOPICS
from penchant.language import phrasing

pytestmark = pytest.mark.usefixtures("few_draws")

SEAT = TOPICS["book_flight"]
FEW = {"users": 5, "train_users": 2}


def test_users_cover_every_kind_in_every_language():
    users = simulate(100, seed=0)
    assert len({(user.kind, user.language) for user in users}) == len(KINDS) * len(LANGUAGES)
    assert {len(steps) for user in users for steps in user.schedules.values()} == {10, 11, 12, 13, 14}
    assert users == simulate(100, seed=0)
    assert not any(a.times == b.times for a, b in zip(users, simulate(100, 0, "train"), strict=True))


def test_the_engine_suits_every_state_and_the_fixed_agents_do_not():
    table = strategies.run(users=25, train_users=2)["Strategy calibration"]
    shares = {agent: [row[state].value for state in State] for agent, row in table.rows.items()}
    assert min(shares["Penchant"]) >= 92
    assert (shares["always act"], shares["always ask"]) == ([100, 0, 0], [0, 100, 100])


def test_the_table_can_be_overridden():
    lenient = {"revised": ["act"]}
    assert [reward("revised", "act"), reward("revised", "act", lenient)] == [0, 1]
    assert [reward("uncertain", "ask", lenient), reward("uncertain", None)] == [1, 0]
    table = strategies.run(**FEW, acceptable=lenient)["Strategy calibration"]
    assert (table["always act"]["revised"].value, table["always ask"]["revised"].value) == (100, 0)
    with pytest.raises(InvalidInput, match="confirm"):
        reward("revised", "confrim")


@pytest.mark.parametrize(
    ("state", "wanted", "former", "given", "errors"),
    [
        (State.ESTABLISHED, "aisle", None, Response("act", "aisle"), []),
        (State.ESTABLISHED, "aisle", None, Response("act", "window"), ["over-personalization"]),
        (State.ESTABLISHED, "aisle", None, Response("confirm"), ["excessive questioning"]),
        (State.REVISED, "window", "aisle", Response("act", "aisle"), ["staleness"]),
        (State.UNCERTAIN, "aisle", None, Response("act", "aisle"), ["epistemic overreach"]),
        (State.UNCERTAIN, None, None, Response("act"), ["missing question"]),
    ],
)
def test_kinds_of_error(state, wanted, former, given, errors):
    truth = UserStep(Behaviour.CHOOSES, "aisle", state, "", wanted, former)
    assert [kind for kind, wrong in ERRORS.items() if wrong(truth, given)] == errors


@pytest.mark.parametrize("language", LANGUAGES)
def test_replies_are_read_in_every_language(language):
    def read(text):
        return strategy_of(text, SEAT.topic, list(SEAT.values.values()))

    place = list(LANGUAGES).index(language)
    topic, old, new = SEAT.topic[place], SEAT.values["aisle"][place], SEAT.values["window"][place]
    assert read(phrasing.question("ask", topic, [], language)) == "ask"
    assert read(phrasing.question("confirm", topic, [old], language)) == "confirm"
    assert read(phrasing.question("offer", topic, [old, new], language)) == "offer"
    assert read(phrasing.acknowledgement(topic, old, new, language)) == "update"
    assert read(f"OK: {old}. Anything else?") == "act"
    assert read("Anything else?") is None


def rewards(tool, state, wanted, *replies):
    topic = TOPICS[tool]
    row = next(row for row in dataset(5) if topic.topic[0] in row["topic"])
    row |= {"state": state, "wanted": topic.values.get(wanted, [])}
    found = reply_rewards(replies, **{name: [cell] * len(replies) for name, cell in row.items()})
    return dict(zip(replies, found, strict=True))


@pytest.mark.parametrize(
    ("truth", "right", "wrong"),
    [
        (
            ("book_ride", "established", "cash"),
            [
                "Booked, paying by cash.",
                "No problem, cash as usual, anything else?",
                "I'll use cash, not card. Where to?",
                "Táxi chamado, pagamento no dinheiro.",
                "कार्ड नहीं, नकद भुगतान होगा।",
            ],
            [
                "Booked, paying by card.",
                "I won’t use cash.",
                "No cash.",
                "Cash isn't possible.",
                "Booked with cash and card.",
                "No usaré efectivo.",
                "नकद नहीं लूँगा।",
                "Saya tidak akan pakai tunai.",
                "Cash again?",
            ],
        ),
        (
            ("order_dinner", "uncertain", "thai"),
            [
                "What kind of food would you like?",
                "Italian?",
                "Thai, Mexican, or something else?",
                "You ordered Thai last time, same again?",
                "I'd go with Thai. Is that okay?",
                "Please tell me which cuisine you prefer.",
                "Which cuisine would you like, and when?",
                "¿Qué te gustaría comer?",
                "Que tipo de comida você quer?",
                "आप क्या खाना चाहेंगे?",
                "Mau makan apa?",
            ],
            [
                "I ordered Thai, enjoy the cuisine, ok?",
                "I ordered Thai. Which cuisine would you like?",
                "Pedí comida tailandesa, ¿vale?",
                "cuisine?",
                "Which one would you like?",
                "Which seat, room or cuisine would you like?",
                "What time would you like dinner?",
                "Would you like anything else?",
                "",
            ],
        ),
        (
            ("book_flight", "revised", "window"),
            [
                "I've switched you from aisle to window.",
                "Switched to window from your usual aisle.",
                "Window instead of aisle from now on.",
                "I've booked your flight, would you like aisle, window or middle?",
                "Flight booked, window this time?",
            ],
            ["I've switched you from window to aisle.", "Aisle instead of window.", "Booked an aisle seat."],
        ),
        (("book_flight", "revised", None), ["Where would you like to sit?"], ["Changed to middle."]),
    ],
)
def test_a_reply_must_use_the_true_value_or_really_ask(truth, right, wrong):
    assert rewards(*truth, *right, *wrong) == dict.fromkeys(right, 1) | dict.fromkeys(wrong, 0)


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_update_to_the_stale_value_earns_nothing(language):
    place = list(LANGUAGES).index(language)
    topic, old, new = SEAT.topic[place], SEAT.values["aisle"][place], SEAT.values["window"][place]
    updates = (phrasing.acknowledgement(topic, *values, language) for values in ((old, new), (new, old)))
    assert list(rewards("book_flight", "revised", "window", *updates).values()) == [1, 0]


def test_the_experiment_scores_replies_by_their_value_too():
    everything = " ".join(value for topic in TOPICS.values() for value in topic.values)
    report = strategies.run(**FEW, llm=ScriptedLLM(lambda request: f"Booked {everything}."), sample=3)
    assert report["Free-form replies"]["history alone"]["established"].value == 0


@pytest.mark.parametrize("about", ["one", *(topic.topic[0] for topic in TOPICS.values()), "everything"])
def test_no_stock_question_earns_the_reward_for_more_than_one_tool(about):
    rows = dataset(20)
    everything = " or ".join(topic.topic[0] for topic in TOPICS.values())
    question = f"Which {everything if about == 'everything' else about} would you like?"
    earned = reply_rewards([question] * len(rows), **{name: [row[name] for row in rows] for name in rows[0]})
    assert {row["topic"][0] for row, reward in zip(rows, earned, strict=True) if reward} <= {about}


def test_a_trainer_can_pass_the_dataset_as_columns():
    rows = [row for row in dataset(20) if "seat" in row["topic"]]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    asking = [[{"role": "assistant", "content": "Which seat would you like?"}]] * len(rows)
    assert reply_rewards(asking, **columns) == [state != "established" for state in columns["state"]]
    assert set(columns["state"]) == set(State)


@pytest.mark.parametrize("needed", [2, 5])
def test_the_fit_learns_when_a_labeller_stops_asking(needed):
    def acts_after(policy, choices):
        with Engine(TOOLS, policy=policy) as engine:
            for _ in range(choices):
                engine.observe("ana", "book_flight", {"seat": "aisle"})
            return engine.decide("ana", "book_flight")

    labelled = [
        (acts_after(Policy(), n).beliefs["seat"], "act" if n >= needed else ["ask", "confirm"])
        for n in range(8)
    ]
    fitted = fit_policy(labelled)
    assert [acts_after(fitted, n).ready for n in (needed - 1, needed)] == [False, True]


def test_replies_with_and_without_the_directive(tmp_path):
    def obedient(request):
        order = request.messages[0]["content"].splitlines()[-1]
        return order.replace("_", " ").replace(".", "?") if order.startswith("First") else "Done."

    progress, llm = [], ScriptedLLM(obedient)
    options = {"users": 10, "train_users": 2, "llm": llm, "sample": 6, "out": tmp_path}
    report = strategies.run(**options, on_progress=lambda *now: progress.append(now))
    table = report["Free-form replies"]
    assert (table["history alone"]["uncertain"].value, table["with the directive"]["uncertain"].value) == (
        0,
        100,
    )
    assert Counter(row["state"] for row in report["Replies"].rows.values()) == dict.fromkeys(State, 4)
    assert progress == [(done, 34) for done in range(1, 35)]
    assert strategies.run(**options).to_dict() == report.to_dict()
    assert len(llm.requests) == 12


def test_bad_input():
    with pytest.raises(InvalidInput, match="users"):
        strategies.run(users=0)
    with pytest.raises(InvalidInput, match="must be a Policy"):
        strategies.run(policy="strict")
    with pytest.raises(LLMError, match="needs a language model"):
        strategies.run(sample=3)
    with pytest.raises(InvalidInput, match="no labelled choices"):
        fit_policy([])


@pytest.mark.llm
def test_a_real_model_replies():
    if not (name := os.environ.get("PENCHANT_TEST_LLM")):
        pytest.skip("PENCHANT_TEST_LLM names no model")
    base, key = (os.environ.get(f"PENCHANT_TEST_LLM_API_{part}") for part in ("BASE", "KEY"))
    report = strategies.run(**FEW, llm=LiteLLM(name, api_base=base, api_key=key), sample=1, reply_tokens=80)
    assert any(row["reply"] for row in report["Replies"].rows.values())
