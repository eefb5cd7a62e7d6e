"""Measures how much of a model's forgetting `mix.replay` prevents, with the batches of a real `up`, read by `Feed`.

    python python-client/benchmarks/replay.py intents TRAIN.csv TEST.csv
    python python-client/benchmarks/replay.py languages --first EN.conllu... --then DE.txt...
    python python-client/benchmarks/replay_report.py --plot replay.png

Each run adds a line to the results as it ends, and a run that is already there is not repeated.
"""

import argparse
import functools
import itertools
import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from local_stack import BATCHFEED, Stack, local_stack
from replay_report import RESULTS, Run, load
from tokenizers import Tokenizer
from torch.nn.functional import cross_entropy
from transformers import BertForSequenceClassification, GPT2Config, GPT2LMHeadModel, logging

from batchfeed import Feed, post, set_mix

Record = dict[str, Any]
BERT = "google/bert_uncased_L-2_H-128_A-2"
TOKENIZER = "google-bert/bert-base-uncased"  # The same vocabulary, which BERT above has only as a vocab.txt.
BYTE_LEVEL = Path(__file__).resolve().parents[2] / "examples/tokenizers/byte-level/tokenizer.json"
STAGES = 7
MAX_LENGTH = 128
RATES = {"linear": [0.003, 0.01, 0.03, 0.1, 0.3], "bert": [1e-4, 3e-4, 1e-3, 3e-3], "lm": [3e-4, 1e-3, 3e-3]}
INTENT_MIXES: dict[str, Record] = {"shuffled": {}, "no replay": {}, "50% replay": {"replay": {"share": "50%"}}}
LANGUAGE_SHARES = {"no replay": 0.0, "25% replay": 0.25}


class Step(NamedTuple):
    ids: torch.Tensor
    mask: torch.Tensor
    labels: torch.Tensor
    fresh: torch.Tensor


def read(path: Path, *options: str) -> list[Record]:
    command = [str(BATCHFEED), "post", str(path), *options, "--dry-run"]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def through_feed(stack: Stack, name: str, config: Record, send: Callable[[str], int]) -> list[Step]:
    """Starts a feed, has `send` post to it, and keeps its batches, so that several models can train on them."""
    name = name.replace("%", "").replace(" ", "-")
    # With min-sentences, a busy machine closes no window early, so a seed always gives the same batches.
    window = {"sentences": 256, "min-sentences": 256}
    tensors = ["input_ids", "attention_mask", "labels"]
    with stack.running({"name": name, "tensors": tensors, "max-length": MAX_LENGTH, "window": window, **config}):
        posted = send(name)
        with Feed(name, idle_timeout=120, **stack.address) as feed:
            steps = [
                Step(batch["input_ids"], batch["attention_mask"], batch["labels"], ~torch.tensor(batch.drawn))
                for batch in feed
            ]
    fresh = sum(int(step.fresh.sum()) for step in steps)
    if fresh != posted:
        raise SystemExit(f"{name}: {posted} sentences went in, but {fresh} fresh rows came out")
    return steps


def test_steps(tokenizer: Tokenizer, texts: list[str], labels: list[int] | None = None) -> list[Step]:
    """Batches that the feed had no part in. Without labels, the tokens are the labels."""
    tokenizer.enable_padding()
    tokenizer.enable_truncation(MAX_LENGTH)
    steps = []
    for rows in torch.split(torch.tensor([len(text) for text in texts]).argsort(stable=True), 64):
        encoded = tokenizer.encode_batch([texts[row] for row in rows])
        ids, mask = torch.tensor([row.ids for row in encoded]), torch.tensor([row.attention_mask for row in encoded])
        targets = torch.tensor(labels)[rows] if labels else ids.masked_fill(mask == 0, -100)
        steps.append(Step(ids, mask, targets, torch.ones(len(rows), dtype=torch.bool)))
    return steps


def train(model: torch.nn.Module, rate: float, steps: list[Step], stages: list[int], score: Callable[[], Any]) -> Run:
    """One pass at a constant rate, as on a stream that has no end. It scores the model as each stage is finished."""
    optimizer = torch.optim.Adam(model.parameters(), lr=rate, fused=True)
    ends, seen, losses = list(itertools.accumulate(stages)), 0, []
    curve: list[Any] = []
    for number, step in enumerate(steps, 1):
        loss = cross_entropy(*model.train()(step))
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
        seen += int(step.fresh.sum())
        # The last stage lasts through any batches of drawn rows alone.
        if number == len(steps) or (len(curve) < len(ends) - 1 and seen >= ends[len(curve)]):
            with torch.no_grad():
                model.eval()
                curve.append(score())
    return {
        "steps": len(steps),
        "tokens": sum(int(step.mask.sum()) for step in steps),
        "drawn_tokens": sum(int(step.mask[~step.fresh].sum()) for step in steps),
        "late_loss": statistics.mean(losses[-len(losses) // 5 :]),
        "curve": curve,
    }


class Classifier(torch.nn.Module):
    """It has weights only for the token ids in `used`. No other is ever read or changed, yet Adam would sweep them."""

    def __init__(self, kind: str, used: torch.Tensor, labels: int) -> None:
        super().__init__()
        self.used = used
        self.bert: Any = None
        if kind == "bert":
            self.bert = BertForSequenceClassification.from_pretrained(BERT, num_labels=labels)
            embeddings = self.bert.get_input_embeddings()
            embeddings.weight = torch.nn.Parameter(embeddings.weight[used].detach())
        else:
            self.weights = torch.nn.Parameter(torch.zeros(len(used), labels))
            self.bias = torch.nn.Parameter(torch.zeros(labels))

    def forward(self, step: Step) -> tuple[torch.Tensor, torch.Tensor]:
        ids = torch.searchsorted(self.used, step.ids)
        if self.bert:
            return self.bert(ids, step.mask).logits, step.labels
        return (torch.nn.functional.embedding(ids, self.weights) * step.mask[..., None]).sum(1) + self.bias, step.labels


class LanguageModel(torch.nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        sizes: Record = {"vocab_size": vocabulary, "n_positions": MAX_LENGTH, "n_embd": 64, "n_layer": 2, "n_head": 2}
        off: Record = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0, "use_cache": False}
        config = GPT2Config(**sizes, **off, activation_function="gelu", bos_token_id=None, eos_token_id=None)
        self.gpt = GPT2LMHeadModel(config)

    def forward(self, step: Step) -> tuple[torch.Tensor, torch.Tensor]:
        return self.gpt(step.ids).logits[:, :-1].flatten(0, 1), step.labels[:, 1:].flatten()


def once(results: Path, key: Run, measure: Callable[[], Run]) -> Run:
    for run in load(results):
        if key.items() <= run.items():
            return run
    run = {**key, **measure()}
    with results.open("a", encoding="utf-8") as file:
        print(json.dumps(run), file=file)
    print(json.dumps(run), flush=True)
    return run


def best_rate(results: Path, kind: str, trial: Callable[[float], Run]) -> float:
    """Chosen on the training loss of a run with no change of topic, so neither replay nor the test set has a say."""
    trials = [once(results, {"search": kind, "rate": rate}, functools.partial(trial, rate)) for rate in RATES[kind]]
    return float(min(trials, key=lambda run: run["late_loss"])["rate"])


def intents(arguments: argparse.Namespace, stack: Stack) -> None:
    rows, test_rows = (read(path, "--field", f"label={arguments.label}") for path in arguments.files)
    labels = sorted({row["label"] for row in rows})
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    tokenizer.save(str(stack.folder / "tokenizer.json"))
    test = test_steps(tokenizer, [row["text"] for row in test_rows], [labels.index(row["label"]) for row in test_rows])

    @functools.cache
    def stream(arm: str, seed: int) -> tuple[list[Step], list[int]]:
        chance = random.Random(seed)
        stage = {label: i * STAGES // len(labels) for i, label in enumerate(chance.sample(labels, len(labels)))}
        order = chance.sample(rows, len(rows))
        if arm != "shuffled":
            order.sort(key=lambda row: stage[row["label"]])
        sizes = [sum(stage[row["label"]] == each for row in rows) for each in range(STAGES)]
        config = {
            "task": "classification",
            "tokenizer": {"path": "tokenizer.json"},
            "labels": labels,
            "batch": {"max-sentences": 32, "seed": seed},
            "mix": INTENT_MIXES[arm],
        }
        steps = through_feed(stack, f"{arm}-{seed}", config, lambda name: post(name, order, end=True, **stack.address))
        return steps, sizes

    def measure(kind: str, arm: str, seed: int, rate: float, is_scored: bool = True) -> Run:
        steps, sizes = stream(arm, seed)
        torch.manual_seed(seed)
        model = Classifier(kind, torch.unique(torch.cat([step.ids.flatten() for step in steps + test])), len(labels))

        def accuracy() -> float:
            return sum(int((model(step)[0].argmax(1) == step.labels).sum()) for step in test) / len(test_rows)

        return train(model, rate, steps, sizes, accuracy if is_scored else lambda: None)

    for kind in arguments.models:
        rate = best_rate(arguments.results, kind, functools.partial(measure, kind, "shuffled", 0, is_scored=False))
        for seed, arm in itertools.product(arguments.seeds, INTENT_MIXES):
            key = {"model": kind, "arm": arm, "seed": seed, "rate": rate}
            once(arguments.results, key, functools.partial(measure, kind, arm, seed, rate))


def languages(arguments: argparse.Namespace, stack: Stack) -> None:
    tokenizer = Tokenizer.from_file(str(BYTE_LEVEL))
    corpora, tests = [], []
    for paths in arguments.first, arguments.then:
        rows = [row for path in paths for row in read(path)]
        texts = list(dict.fromkeys(" ".join(row["words"]) if "words" in row else row["text"] for row in rows))
        corpora.append([text for i, text in enumerate(texts) if i % 10])
        tests.append(test_steps(tokenizer, texts[::10]))

    sizes = [len(corpus) for corpus in corpora]

    @functools.cache
    def stream(arm: str, seed: int) -> list[Step]:
        def send(name: str) -> int:
            chance = random.Random(seed)
            first, second = (chance.sample(corpus, len(corpus)) for corpus in corpora)
            posted = post(name, first, flush=True, **stack.address)
            # Replay begins with the second language, so both arms go into it with the same model.
            set_mix(name, replay=LANGUAGE_SHARES[arm], **stack.address)
            return posted + post(name, second, end=True, **stack.address)

        config = {
            "task": "causal-lm",
            "tokenizer": {"path": str(BYTE_LEVEL)},
            "batch": {"max-tokens": 512, "seed": seed},
            "mix": {"replay": {"share": 0}},
        }
        return through_feed(stack, f"{arm}-{seed}", config, send)

    def trial(rate: float) -> Run:
        steps = stream("no replay", 0)
        first = list(itertools.accumulate(len(step.ids) for step in steps)).index(sizes[0]) + 1
        torch.manual_seed(0)
        return train(LanguageModel(tokenizer.get_vocab_size()), rate, steps[:first], sizes[:1], lambda: None)

    def measure(arm: str, seed: int, rate: float) -> Run:
        steps = stream(arm, seed)
        torch.manual_seed(seed)
        model = LanguageModel(tokenizer.get_vocab_size())

        def loss(test: list[Step]) -> float:
            logits, labels = zip(*map(model, test), strict=True)
            return cross_entropy(torch.cat(logits), torch.cat(labels)).item()

        return {"sentences": sizes, **train(model, rate, steps, sizes, lambda: [loss(test) for test in tests])}

    rate = best_rate(arguments.results, "lm", trial)
    for seed, arm in itertools.product(arguments.seeds, LANGUAGE_SHARES):
        key = {"model": "lm", "arm": arm, "seed": seed, "rate": rate}
        once(arguments.results, key, functools.partial(measure, arm, seed, rate))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--results", type=Path, default=RESULTS)
    shared.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("intents", parents=[shared])
    command.add_argument("files", type=Path, nargs=2, metavar="CSV", help="the training set, then the test set")
    command.add_argument("--label", default="category", help="the labels' column")
    command.add_argument("--models", nargs="+", choices=["linear", "bert"], default=["linear", "bert"])
    command.set_defaults(run=intents)
    command = commands.add_parser("languages", parents=[shared])
    command.add_argument("--first", type=Path, nargs="+", required=True, help="the first language's files")
    command.add_argument("--then", type=Path, nargs="+", required=True, help="the second language's files")
    command.set_defaults(run=languages)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder, local_stack(Path(folder)) as stack:
        arguments.run(arguments, stack)


if __name__ == "__main__":
    main()
