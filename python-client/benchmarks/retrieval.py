"""Whether the way in which task embedding groups its pairs costs retrieval accuracy, against random batches.

    python benchmarks/retrieval.py PAIRS.jsonl[.gz] TOKENIZER.json

PAIRS has `anchor` and `positive`. Each seed holds out a fifth of the anchors, and trains the same model, a mean of
token vectors, once on each kind of batches. A held-out anchor is right if its positive is the nearest of all positives.
"""

import argparse
import gzip
import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

import torch
from local_stack import BATCHFEED
from tokenizers import Tokenizer
from torch.nn.functional import cross_entropy, normalize

BATCH, WIDTH, SCALE, MAX_LENGTH, FOLDS = 32, 128, 20, 256, 5

Pair = tuple[str, str]
Batches = list[list[Pair]]


def from_feed(epochs: list[list[Pair]], tokenizer: Path) -> list[Batches]:
    """Each epoch's batches. The epochs have one size, and each is a window."""
    config = {
        "name": "retrieval",
        "task": "embedding",
        "tokenizer": {"path": str(tokenizer.resolve())},
        "max-length": MAX_LENGTH,
        "tensors": ["anchor_attention_mask"],  # Only the groups are needed here.
        "window": {"sentences": len(epochs[0])},
        "batch": {"max-sentences": BATCH},
    }
    pairs = [pair for epoch in epochs for pair in epoch]
    with tempfile.TemporaryDirectory() as folder:
        feed, rows = Path(folder, "feed.yaml"), Path(folder, "rows.jsonl")
        feed.write_text(json.dumps(config))
        rows.write_text("".join(json.dumps({"anchor": one, "positive": other}) + "\n" for one, other in pairs))
        lines = subprocess.check_output([BATCHFEED, "preview", rows, "--config", feed, "--json"]).splitlines()
    made: list[Batches] = [[] for _ in epochs]
    for positions in (json.loads(line).get("positions") for line in lines):
        if positions is None or len({place // len(epochs[0]) for place in positions}) > 1:
            raise SystemExit("a pair was rejected, or the windows were not the epochs")
        made[positions[0] // len(epochs[0])].append([pairs[place] for place in positions])
    return made


def at_random(epoch: list[Pair]) -> Batches:
    """As sentence-transformers' NO_DUPLICATES sampler does: each pair in turn joins the first batch that it can."""
    batches: Batches = []
    for pair in epoch:
        free = (batch for batch in batches if len(batch) < BATCH and not any({*pair} & {*other} for other in batch))
        if (batch := next(free, None)) is None:
            batches.append(batch := [])
        batch.append(pair)
    return batches


class Model(torch.nn.Module):
    def __init__(self, ids: dict[str, torch.Tensor], seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.ids = ids
        self.vectors = torch.nn.EmbeddingBag(1 + max(int(each.max()) for each in ids.values()), WIDTH)

    def forward(self, texts: list[str]) -> torch.Tensor:
        ids = [self.ids[text] for text in texts]
        starts = torch.tensor([0, *map(len, ids[:-1])]).cumsum(0)
        return normalize(self.vectors(torch.cat(ids), starts))

    def learn(self, batches: Batches, rate: float) -> None:
        optimizer = torch.optim.Adam(self.parameters(), rate, fused=True)
        for batch in batches:
            scores = self([anchor for anchor, _ in batch]) @ self([positive for _, positive in batch]).T
            optimizer.zero_grad()
            cross_entropy(SCALE * scores, torch.arange(len(batch))).backward()  # type: ignore[no-untyped-call]
            optimizer.step()

    def accuracy(self, held_out: list[Pair], positives: list[str]) -> float:
        nearest = (self([anchor for anchor, _ in held_out]) @ self(positives).T).argmax(1).tolist()
        return 100 * statistics.fmean(positives[at] == pair[1] for at, pair in zip(nearest, held_out, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("tokenizer", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--rate", type=float, default=0.1)
    options = parser.parse_args()
    torch.set_num_threads(1)

    with (gzip.open if options.pairs.suffix == ".gz" else open)(options.pairs, "rt", encoding="utf-8") as file:
        pairs = [(row["anchor"], row["positive"]) for row in map(json.loads, file)]
    positives = sorted({positive for _, positive in pairs})
    tokenizer = Tokenizer.from_file(str(options.tokenizer))
    tokenizer.enable_truncation(MAX_LENGTH)
    dense: dict[int, int] = {}  # Vectors only for the tokens that occur.
    ids = {
        text: torch.tensor([dense.setdefault(each, len(dense)) for each in tokenizer.encode(text).ids])
        for text in sorted({text for pair in pairs for text in pair})
    }

    held_out, epochs = [], []
    for seed in range(options.seeds):
        shuffled, size = random.Random(seed // FOLDS).sample(pairs, len(pairs)), len(pairs) // FOLDS
        start = seed % FOLDS * size
        held_out.append(shuffled[start : start + size])
        rest, draw = shuffled[:start] + shuffled[start + size :], random.Random(seed)
        epochs += [draw.sample(rest, len(rest)) for _ in range(options.epochs)]
    kinds: dict[str, list[Batches]] = {
        "random batches": [at_random(epoch) for epoch in epochs],
        "the feed's": from_feed(epochs, options.tokenizer),
        "untrained": [[] for _ in epochs],
    }

    print("| batches | accuracy | against random batches | batches an epoch | real tokens |\n|---|---|---|---|---|")
    baseline: list[float] = []
    for name, made in kinds.items():
        scores = []
        for seed in range(options.seeds):
            model = Model(ids, seed)
            own = made[seed * options.epochs : (seed + 1) * options.epochs]
            model.learn([batch for epoch in own for batch in epoch], options.rate)
            scores.append(model.accuracy(held_out[seed], positives))
        baseline = baseline or scores
        gains = [score - base for score, base in zip(scores, baseline, strict=True)]
        columns = [[len(ids[pair[side]]) for pair in batch] for epoch in made for batch in epoch for side in (0, 1)]
        real = sum(map(sum, columns)) / max(1, sum(max(column) * len(column) for column in columns))
        print(
            f"| {name} | {statistics.mean(scores):.1f}% "
            f"| {statistics.mean(gains):+.1f} ± {statistics.stdev(gains) / len(gains) ** 0.5:.1f} "
            f"| {statistics.mean(map(len, made)):.1f} | {real:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
