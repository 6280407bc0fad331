"""Can a small model read the state of a preference, and does a reward teach it to act on that state?

    pip install . torch trl scikit-learn
    python examples/train_strategy.py FOLDER

It was last run with torch 2.13, transformers 5.27 and trl 1.21.

It fits a linear probe for the state on SmolLM2-135M. Then, from one warm start, it compares plain
fine-tuning on good replies with GRPO on the strategy reward, on users whom neither has seen.
"""

import argparse
import copy
import random
import time

import torch
from datasets import Dataset
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from penchant.experiments import Report, Table, strategies
from penchant.experiments.bootstrap import mean

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STATES = ("established", "uncertain", "revised")
HISTORY = 4  # Sessions in a prompt. Short prompts are what makes this fit on a CPU.
TRAINED_LAYERS, PROBED_LAYER, REPLY_TOKENS, BATCH = 8, 20, 10, 8


def examples(size, seed):
    """English rows, with the states in turn. Other seeds give other users."""
    rows = [row for row in strategies.dataset(users=10 * size, seed=seed) if row["language"] == "en"]
    random.Random(seed).shuffle(rows)
    pools = ([row for row in rows if row["state"] == state] for state in STATES)
    return [shortened(row) for turn in zip(*pools, strict=False) for row in turn][:size]


def shortened(row):
    system, request = row["prompt"]
    _, needs, _, *history, _ = system["content"].splitlines()
    said = [line.partition(": ")[2] for line in history[-HISTORY:]]
    return row | {"prompt": [system | {"content": "\n".join([needs, "The user said:", *said])}, request]}


def demonstration(row, state):
    """A good reply, if ``state`` is the true one."""
    if state == "uncertain" or not row["wanted"]:
        return f"Which {row['topic'][0]} would you like?"
    return f"{'Booked with' if state == 'established' else 'Switched to'} {row['wanted'][0]}."


def settings(folder, rate):
    common = {"output_dir": folder, "report_to": "none", "save_strategy": "no", "num_train_epochs": 1}
    return common | {"learning_rate": rate, "bf16": False, "gradient_checkpointing": False, "use_cpu": True}


def fine_tuned(model, tokenizer, rows, states, folder):
    pairs = [
        {"prompt": row["prompt"], "completion": [{"role": "assistant", "content": demonstration(row, state)}]}
        for row, state in zip(rows, states, strict=True)
    ]
    config = SFTConfig(per_device_train_batch_size=4, **settings(folder, 3e-4))
    SFTTrainer(model, config, train_dataset=Dataset.from_list(pairs), processing_class=tokenizer).train()
    return model


def rewarded(model, tokenizer, rows, folder):
    sampling = {"num_generations": 4, "max_completion_length": REPLY_TOKENS}
    config = GRPOConfig(per_device_train_batch_size=BATCH, **sampling, **settings(folder, 5e-5))
    data = Dataset.from_list(rows)
    GRPOTrainer(model, strategies.reply_rewards, config, data, processing_class=tokenizer).train()
    return model


def batches(tokenizer, rows):
    for start in range(0, len(rows), BATCH):
        prompts = [row["prompt"] for row in rows[start : start + BATCH]]
        options = {"add_generation_prompt": True, "padding": True, "return_tensors": "pt"}
        yield tokenizer.apply_chat_template(prompts, return_dict=True, **options)


@torch.no_grad()
def probe(model, tokenizer, train, test):
    """Whether a linear map of one layer's last position names each test row's state."""

    def activations(rows):
        outputs = (model.model(**batch, output_hidden_states=True) for batch in batches(tokenizer, rows))
        return torch.cat([output.hidden_states[PROBED_LAYER][:, -1] for output in outputs]).numpy()

    linear = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    linear.fit(activations(train), [row["state"] for row in train])
    return [state == row["state"] for state, row in zip(linear.predict(activations(test)), test, strict=True)]


@torch.no_grad()
def replies(model, tokenizer, rows):
    for batch in batches(tokenizer, rows):
        tokens = model.eval().generate(**batch, max_new_tokens=REPLY_TOKENS, do_sample=False, use_cache=True)
        yield from tokenizer.batch_decode(tokens[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)


def by_state(outcomes, rows):
    """Means with their intervals: over all rows, and for each true state."""
    pairs = list(zip(rows, outcomes, strict=True))
    groups = {"all": STATES} | {state: [state] for state in STATES}
    return {
        name: mean((row["user"], float(outcome)) for row, outcome in pairs if row["state"] in states)
        for name, states in groups.items()
    }


def main(folder, size, test_size):
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    model.requires_grad_(False).model.layers[-TRAINED_LAYERS:].requires_grad_(True)
    train, test, scores = examples(size, seed=0), examples(test_size, seed=1), {}

    def score(name, texts):
        nonlocal start
        rewards = strategies.reply_rewards(
            list(texts), **{key: [row[key] for row in test] for key in test[0]}
        )
        scores[name] = by_state(rewards, test) | {"CPU minutes": (time.process_time() - start) / 60}
        print(name, scores[name], flush=True)
        start = time.process_time()

    found = {"probe": by_state(probe(model, tokenizer, train, test), test), "chance": {"all": 1 / 3}}
    print(found, flush=True)
    start = time.process_time()
    score("one stock question", ["Which seat would you like?"] * len(test))
    score("always ask about the preference", (demonstration(row, "uncertain") for row in test))
    score("the good replies", (demonstration(row, row["state"]) for row in test))
    score("untrained", replies(model, tokenizer, test))
    # A model that never earns the reward learns nothing from it. So it is first shown the three kinds of
    # reply, each whatever the state.
    few = train[: size // 3]
    fine_tuned(model, tokenizer, few, random.choices(STATES, k=len(few)), folder)
    score("warm start", replies(model, tokenizer, test))
    plain = fine_tuned(copy.deepcopy(model), tokenizer, train, [row["state"] for row in train], folder)
    score("plain fine-tuning", replies(plain, tokenizer, test))
    score(
        "reward training", replies(rewarded(model, tokenizer, train[-size // 3 :], folder), tokenizer, test)
    )
    tables = [
        Table("Reward on unseen users", scores, digits=2),
        Table("State read correctly", found, digits=2),
    ]
    Report("training", {"model": MODEL, "training rows": size, "test rows": test_size}, tables).save(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", help="for the report")
    parser.add_argument(
        "--rows", type=int, default=360, help="to train on; GRPO samples 4 replies to a third"
    )
    parser.add_argument("--test-rows", type=int, default=120)
    main(*vars(parser.parse_args()).values())
