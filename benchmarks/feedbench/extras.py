"""The measurements that have no peer: waiting times, padding, and memory."""

import itertools
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from confluent_kafka import Producer

from feedbench import peers
from feedbench.cases import BERT, ENGLISH, JOIN, LABELS, TRAINING, Config, as_json, label, read_lines, write_lines
from feedbench.figures import Figures, print_table
from feedbench.rows import Array
from feedbench.stack import BATCHFEED, NAME, Stack, running

MAX_WAIT_SECONDS = 1
ROWS = 32
SMALL_HEAP = "-Xmx512m"


def waits(inputs: Path, config: Config) -> None:
    lines = read_lines(inputs / ENGLISH)[:100]
    figures = Figures()
    idle = {**config, "input": "text", "window": {"max-wait": f"{MAX_WAIT_SECONDS}s"}}
    with running(idle) as stack, stack.feed() as feed:
        producer = Producer({"bootstrap.servers": stack.bootstrap, "enable.metrics.push": False})
        producer.list_topics(f"{NAME}.sentences")
        batches = iter(feed)
        for line in lines[:9]:
            start = time.monotonic()
            producer.produce(f"{NAME}.sentences", line.encode())
            producer.flush()
            next(batches)
            figures.add("an idle feed's batch, after max-wait", time.monotonic() - start - MAX_WAIT_SECONDS)
        producer.close()
        small = write_lines(stack.folder / "small.txt", lines)
        for _ in range(5):
            start = time.monotonic()
            subprocess.run([BATCHFEED, "preview", small, "--config", stack.config], check=True, capture_output=True)
            figures.add("preview of 100 sentences", time.monotonic() - start)
    figures.print("wait, in seconds")


def padding(inputs: Path, _: Config) -> None:
    tokenize, _check = peers.encode_batch_fast(inputs / BERT)
    lengths = np.array([len(ids) for ids in tokenize(read_lines(inputs / ENGLISH))])
    shuffled = np.random.default_rng(0).permutation(lengths)

    def pieces(values: Array, size: int) -> list[Array]:
        return np.split(values, range(size, len(values), size))

    ways = {
        f"shuffled, {ROWS} rows": pieces(shuffled, ROWS),
        f"shuffled, sorted in runs of 50 batches of {ROWS} rows": [
            batch for run in pieces(shuffled, 50 * ROWS) for batch in pieces(np.sort(run), ROWS)
        ],
    }
    for size in (1024, 4096, 16_384):
        ways[f"sorted windows of {size:,}, 4,096 tokens"] = [
            window[rows] for window in pieces(lengths, size) for rows in peers.sorted_cuts(window)
        ]
    shares = {name: lengths.sum() / sum(len(batch) * batch.max() for batch in way) for name, way in ways.items()}
    print_table(["batching", "real tokens"], [[name, f"{share:.1%}"] for name, share in shares.items()])


def memory(inputs: Path, config: Config) -> None:
    """The peak as each of the things that could fill a small heap grows: the word cache, the join and a pool."""
    lines = read_lines(inputs / ENGLISH)
    training = {"tokenizer": config["tokenizer"], **TRAINING}
    peaks: list[list[str]] = []

    def post(stack: Stack, name: str, records: Iterable[Config]) -> None:
        with stack.posting(feed, write_lines(stack.folder / "records.jsonl", map(as_json, records))):
            deque(feed, 0)
        peaks.append([name, f"{stack.peak_megabytes():.0f}"])

    def texts(count: int) -> Iterable[str]:
        return itertools.islice(itertools.cycle(lines), count)

    with running(config, SMALL_HEAP) as stack, stack.feed() as feed:
        for start, end in itertools.pairwise((0, 200_000, 2_000_000)):
            post(stack, f"{end:,} sentences of new words", ({"text": _new_words(i)} for i in range(start, end)))
    with running({**training, **JOIN}, SMALL_HEAP) as stack, stack.feed() as feed:
        waiting = ({"id": f"text{i}", "text": text} for i, text in enumerate(texts(1_000_000)))
        post(stack, "1,000,000 texts wait for their labels", waiting)
        post(stack, "all their labels have come", ({"id": f"text{i}", "label": LABELS[0]} for i in range(1_000_000)))
    pool = {"mix": {"general": {"share": "50%", "keep": 10_000_000}}}
    with running({**training, **pool}, SMALL_HEAP) as stack, stack.feed() as feed:
        for start, end in itertools.pairwise((0, 500_000, 5_000_000)):
            sources = itertools.chain(
                zip(texts(end - start), itertools.repeat("general")), zip(texts(100_000), itertools.repeat("live"))
            )
            records = ({"text": text, "label": label(text), "source": source} for text, source in sources)
            post(stack, f"{end:,} sentences in a pool", records)
    print_table([SMALL_HEAP, "peak resident MB"], peaks)


def _new_words(number: int) -> str:
    return " ".join(f"{'éw'[place % 2]}{number:x}q{place}" for place in range(4 + number % 9))


EXTRAS: dict[str, Callable[[Path, Config], None]] = {"waits": waits, "padding": padding, "memory": memory}
