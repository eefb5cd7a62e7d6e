"""Sentences a second that BERT-base trains on a GPU: from a Feed, and from the same sentences batched in other ways.

    python python-client/benchmarks/gpu_step.py CORPUS.txt[.gz] --tokenizer google-bert/bert-base-cased

A step is the copy to the GPU, the forward and backward passes of a classifier, and fused AdamW. The weights are random
and the labels made up. The Feed reads from Kafka while the clock runs; the other ways' batches are ready in pinned
memory before it starts. Each way's first pass is shown apart, since it pays for the shapes that are new to the GPU.
"""

import argparse
import gzip
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from local_stack import local_stack
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification
from transformers.trainer_pt_utils import get_length_grouped_indices

from batchfeed import Feed, post

USUAL_ROWS = 32

Tensors = Mapping[str, torch.Tensor]


class Row(NamedTuple):
    ids: torch.Tensor
    label: torch.Tensor


class Way(NamedTuple):
    name: str
    batches: Callable[[], Iterable[Tensors]]  # One pass, on the GPU.


class Pass(NamedTuple):
    sentences_per_second: float
    steps: int
    real_share: float
    content: tuple[int, int, int]  # What must be equal for all ways: the rows, the tokens and the sum of their ids.


class Training:
    def __init__(self, vocabulary_size: int, precision: str) -> None:
        torch.manual_seed(0)
        torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")
        self._is_bf16 = precision == "bf16"
        self._model: Any = BertForSequenceClassification(BertConfig(vocab_size=vocabulary_size))
        self._optimizer = torch.optim.AdamW(self._model.cuda().train().parameters(), lr=1e-5, fused=True)

    def measure(self, way: Way) -> Pass:
        batches = iter(way.batches())
        first = next(batches)  # A Feed connects before the clock starts.
        trained = []
        torch.cuda.synchronize()
        began = time.perf_counter()
        for batch in itertools.chain([first], batches):
            self._optimizer.zero_grad()
            with torch.autocast("cuda", torch.bfloat16, enabled=self._is_bf16):
                loss = self._model(**batch).loss
            loss.backward()
            self._optimizer.step()
            trained.append(batch)
        torch.cuda.synchronize()
        seconds = time.perf_counter() - began
        rows = sum(len(batch["input_ids"]) for batch in trained)
        real = torch.cat([batch["input_ids"][batch["attention_mask"].bool()] for batch in trained])
        padded = sum(batch["input_ids"].numel() for batch in trained)
        return Pass(rows / seconds, len(trained), len(real) / padded, (rows, len(real), int(real.sum())))


def in_memory(name: str, rows: list[Row], size: int) -> Way:
    """Each batch is padded to its own longest row."""
    pinned = []
    for start in range(0, len(rows), size):
        ids, labels = zip(*rows[start : start + size], strict=True)
        batch = {
            "input_ids": pad_sequence(list(ids), batch_first=True),
            "attention_mask": pad_sequence([torch.ones_like(each) for each in ids], batch_first=True),
            "labels": torch.stack(labels),
        }
        pinned.append({key: tensor.pin_memory() for key, tensor in batch.items()})

    def batches() -> Iterator[Tensors]:
        for batch in pinned:
            yield {key: tensor.cuda(non_blocking=True) for key, tensor in batch.items()}

    return Way(f"{name}, {size} rows", batches)


def ways_of(feeds: Mapping[int, Callable[..., Feed]]) -> list[Way]:
    """`feeds` opens a feed for each token budget. Beside each go the others, with as many sentences in a step."""
    ways = []
    for budget, open_feed in feeds.items():
        with open_feed() as feed:
            batches = list(feed)
        rows = [
            Row(ids[:length], label)
            for batch in batches
            for ids, length, label in zip(batch["input_ids"], batch.lengths, batch["labels"], strict=True)
        ]
        random.Random(0).shuffle(rows)
        size = round(len(rows) / len(batches))
        lengths = [len(row.ids) for row in rows]
        grouped = get_length_grouped_indices(lengths, size, generator=torch.Generator().manual_seed(0))
        ways += [
            Way(f"Feed, {budget} tokens", partial(open_feed, device="cuda")),
            in_memory("shuffled", rows, size),
            in_memory("grouped by length", [rows[index] for index in grouped], size),
        ]
    return [in_memory("shuffled", rows, USUAL_ROWS), *ways]


def compare(ways: list[Way], training: Training, rounds: int) -> None:
    """The ways take turns, so that a drift in the machine's speed falls on all of them."""
    passes: dict[Way, list[Pass]] = {way: [] for way in ways}
    for _ in range(1 + rounds):
        for way in list(passes):
            try:
                passes[way].append(training.measure(way))
                print(f"{way.name}: {passes[way][-1].sentences_per_second:,.0f} sentences a second", flush=True)
            except torch.cuda.OutOfMemoryError:
                del passes[way]
                print(f"{way.name}: out of memory", flush=True)
    if len(contents := {each.content for done in passes.values() for each in done}) > 1:
        raise SystemExit(f"the ways differ in (rows, tokens, checksum): {contents}")

    print(f"\n{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print("| batches | steps | real tokens | sentences a second | in the first pass |\n|---|---|---|---|---|")
    for way, (first, *later) in passes.items():
        speeds = [each.sentences_per_second for each in later]
        speed = f"{statistics.median(speeds):,.0f} ({min(speeds):,.0f} to {max(speeds):,.0f})"
        print(
            f"| {way.name} | {first.steps:,} | {first.real_share:.0%} | {speed} | {first.sentences_per_second:,.0f} |"
        )


def sample(corpus: Path, count: int) -> list[dict[str, str]]:
    data = corpus.read_bytes()
    text = (gzip.decompress(data) if corpus.suffix == ".gz" else data).decode("utf-8-sig")
    lines = [line for line in text.split("\n") if line.strip()]
    draw = random.Random(0)
    return [{"text": line, "label": draw.choice("ab")} for line in draw.sample(lines, min(count, len(lines)))]


def config_of(budget: int) -> dict[str, Any]:
    return {
        "name": f"gpu-step-{budget}",
        "task": "classification",
        "tokenizer": {"path": "tokenizer.json"},
        "labels": ["a", "b"],
        "tensors": ["input_ids", "attention_mask", "labels"],
        "batch": {"max-tokens": budget},
        "window": {"max-wait": "1h"},  # So that the batches do not depend on how fast this machine posts.
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a sentence a line")
    parser.add_argument("--tokenizer", required=True, help="a model's name or folder")
    parser.add_argument("--sentences", type=int, default=16_384, help="how many to draw from the corpus")
    parser.add_argument("--max-tokens", type=int, nargs="+", default=[4096, 16_384], help="the feeds' token budgets")
    parser.add_argument("--precision", choices=["bf16", "tf32", "fp32"], default="bf16")
    parser.add_argument("--rounds", type=int, default=3, help="passes after the first")
    arguments = parser.parse_args()
    if min(arguments.sentences, arguments.rounds) < 1:
        parser.error("--sentences and --rounds must be at least 1")
    if not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no CUDA device")
    sentences = sample(arguments.corpus, arguments.sentences)
    tokenizer = AutoTokenizer.from_pretrained(arguments.tokenizer)

    with tempfile.TemporaryDirectory() as folder, local_stack(Path(folder)) as stack:
        tokenizer.save_pretrained(folder)
        feeds = {}
        for budget in arguments.max_tokens:
            config = config_of(budget)
            feeds[budget] = partial(Feed, config["name"], trainer=None, **stack.address)
            with stack.running(config):
                post(config["name"], sentences, end=True, **stack.address)
                feeds[budget]().steps()
        compare(ways_of(feeds), Training(len(tokenizer), arguments.precision), arguments.rounds)


if __name__ == "__main__":
    main()
