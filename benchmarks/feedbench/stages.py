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
WARM_EPOCHS = 10
TIMED_EPOCHS = 5
ALL_ON: dict[str, Any] = {"join": {"wait": "24h"}, "dedupe": {"match": "exact"}, "mix": {"replay": {"share": "30%"}}}
SMALL_HEAP = "-Xmx512m"


def cost(work: Workload, corpus: Path, rounds: int) -> None:
    """A long run, since RocksDB and the broker compact in bursts, and that is part of the cost."""
    seen, unseen = halves(corpus)
    usual = race.Race(work, corpus, 0, {})
    micros, rates = Figures(), Figures()
    for _ in range(rounds):
        for name, records in (("a sentence is one record", _whole), ("its label comes apart", _late_labels)):
            with _running(work, ALL_ON) as (stack, folder):
                for epoch in range(WARM_EPOCHS):
                    _timed(stack, _write(folder, records(seen, f"warm{epoch}-")))
                cpu, wall = stack.cpu_seconds(), 0.0
                for epoch in range(TIMED_EPOCHS):
                    file = _write(folder, records(unseen + seen, f"timed{epoch}-"))
                    start = time.monotonic()
                    _timed(stack, file)
                    wall += time.monotonic() - start
                count = TIMED_EPOCHS * (len(unseen) + len(seen))
                micros.add(name, race.MICRO * (stack.cpu_seconds() - cpu) / count)
                rates.add(name, count / wall)
            usual.run(peers.USUAL)
    theirs = usual.cost.median(peers.USUAL)
    print_table(
        ["join, exact dedupe and 30% replay", "CPU µs a fresh sentence", "times the usual way's", "sentences a second"],
        [[name, micros.summary(name), f"{micros.median(name) / theirs:.2f}", rates.summary(name)] for name in micros]
        + [[peers.USUAL, usual.cost.summary(peers.USUAL), "", ""]],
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


def _whole(lines: list[str], prefix: str) -> Iterator[dict[str, str]]:
    return ({"id": f"{prefix}{place}", "text": line, "label": _label(line)} for place, line in enumerate(lines))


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
