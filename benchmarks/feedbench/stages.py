"""What the stages cost: CPU beside the usual Python way, and memory as their stores grow."""

import json
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from feedbench import peers, race
from feedbench.figures import Figures, print_table
from feedbench.stack import Stack, finish
from feedbench.workload import Workload, halves

LABELS = ["short", "long"]
LABEL_DELAY = 1000
ALL_ON: dict[str, Any] = {"join": {"wait": "24h"}, "dedupe": {"match": "exact"}, "mix": {"replay": {"share": "30%"}}}
SMALL_HEAP = "-Xmx512m"


def cost(work: Workload, corpus: Path, rounds: int, warm_up: int) -> None:
    """Each text's label is a record of its own, which comes a thousand texts later."""
    seen, unseen = halves(corpus)
    usual = race.Race(work, corpus, 0, {})
    ours = Figures()
    with _running(work, ALL_ON) as (stack, folder):
        epochs = max(1, warm_up // len(seen))
        cpu = wall = 0.0
        for epoch in range(epochs):
            file = _write(folder, _late_labels(seen, f"warm{epoch}-"))
            start = time.monotonic()
            cpu += _timed(stack, file)
            wall += time.monotonic() - start
        for number, part in enumerate(unseen[start::rounds] for start in range(rounds)):
            seconds = _timed(stack, _write(folder, _late_labels(part, f"timed{number}-")))
            ours.add("stages", race.MICRO * seconds / len(part))
            usual.run(peers.USUAL)
    theirs = usual.cost.median(peers.USUAL)
    # The timed rounds are too short to hold their part of RocksDB's and the broker's compactions.
    sustained = race.MICRO * cpu / (epochs * len(seen))
    print_table(
        ["", "CPU µs a fresh sentence"],
        [
            [
                "batchfeed with join, exact dedupe and 30% replay",
                f"{ours.summary('stages')}; {ours.median('stages') / theirs:.2f}× the usual way",
            ],
            [
                f"the same over its warm-up, at {epochs * len(seen) / wall:,.0f} sentences a second",
                f"{sustained:.1f}; {sustained / theirs:.2f}× the usual way",
            ],
            [peers.USUAL, usual.cost.summary(peers.USUAL)],
        ],
    )


def memory(work: Workload, corpus: Path) -> None:
    seen, unseen = halves(corpus)
    lines = seen + unseen
    with _running(work, {"join": ALL_ON["join"]}, SMALL_HEAP) as (stack, folder):
        _timed(stack, _write(folder, ({"id": f"text{i}", "text": lines[i % len(lines)]} for i in range(1_000_000))))
        waiting = stack.peak_megabytes()
        _timed(stack, _write(folder, ({"id": f"text{i}", "label": LABELS[0]} for i in range(1_000_000))))
        rows = [
            ["1,000,000 texts wait for their labels", f"{waiting:.0f}", ""],
            ["all their labels have come", f"{stack.peak_megabytes():.0f}", ""],
        ]
    with _running(work, {"mix": {"general": {"share": "50%", "keep": 10_000_000}}}, SMALL_HEAP) as (stack, folder):
        pooled = 0
        for size in (500_000, 5_000_000):
            _timed(stack, _write(folder, _labelled(lines, size - pooled, "general")))
            pooled = size
            time.sleep(10)  # RocksDB's compactions belong to the filling.
            fresh = _write(folder, _labelled(lines, 100_000, "live"))
            seconds = sorted(_timed(stack, fresh) for _ in range(5))[2]
            rows.append(
                [f"{size:,} in a pool", f"{stack.peak_megabytes():.0f}", f"{race.MICRO * seconds / 100_000:.1f}"]
            )
    print_table([SMALL_HEAP, "peak resident MB", "CPU µs a fresh sentence"], rows)


@contextmanager
def _running(work: Workload, stages: dict[str, Any], java_options: str = "") -> Iterator[tuple[Stack, Path]]:
    settings = {**work.settings(), "mode": "train", "labels": LABELS, **stages}
    del settings["tensors"]
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Stack(Path(folder), settings, java_options=java_options)) as stack,
    ):
        yield stack, Path(folder)


def _label(text: str) -> str:
    return LABELS[len(text) > 100]


def _labelled(lines: list[str], count: int, source: str) -> Iterator[dict[str, str]]:
    return ({"text": (text := lines[i % len(lines)]), "label": _label(text), "source": source} for i in range(count))


def _late_labels(lines: list[str], prefix: str) -> Iterator[dict[str, str]]:
    for place in range(len(lines) + LABEL_DELAY):
        if place < len(lines):
            yield {"id": f"{prefix}{place}", "text": lines[place]}
        if place >= LABEL_DELAY:
            yield {"id": f"{prefix}{place - LABEL_DELAY}", "label": _label(lines[place - LABEL_DELAY])}


def _write(folder: Path, records: Iterable[dict[str, str]]) -> Path:
    path = folder / "records.jsonl"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def _timed(stack: Stack, file: Path) -> float:
    """The stack's CPU seconds, from posting the file until its end has been read."""
    before = stack.cpu_seconds()
    post = stack.start_post(file)
    stack.read_to_end()
    seconds = stack.cpu_seconds() - before
    finish(post)
    return seconds
