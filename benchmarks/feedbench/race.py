"""One round of a case. The peer runs at the same time as batchfeed, so that a host whose speed drifts slows both."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np

from batchfeed import Batch
from feedbench import peers, rows
from feedbench.cases import Case, Config, read_lines, write_lines
from feedbench.rows import Array
from feedbench.stack import Clocks, Stack, running

WARM_UP_POSTS = 2
PEER_WARM_UP_PART = 50
MICRO = 1e6
DIFFERING = "rows that differ"

Passes = dict[str, list[tuple[float, Array]]]


@dataclass
class Round:
    case: Case
    inputs: Path
    peer_process: Executor
    figures: dict[str, float] = field(default_factory=dict)

    def run(self, overrides: Config) -> dict[str, float]:
        lines = read_lines(self.inputs / self.case.text)
        sample = self.case.for_peers(lines[: len(lines) // PEER_WARM_UP_PART])
        for name in self.case.peers:
            self.peer_process.submit(peers.prepare, name, self.inputs / self.case.tokenizer, sample).result()
        start = time.monotonic()
        with running({**self.case.config_in(self.inputs), **overrides}) as stack:
            if self.case.copies:
                self.figures["before ready: seconds"] = time.monotonic() - start
                self._whole_job(stack, lines)
            else:
                self._warm(stack, lines[: len(lines) // 2], lines[len(lines) // 2 :])
        return self.figures

    def _whole_job(self, stack: Stack, lines: list[str]) -> None:
        files = [self.inputs / self.case.text] * self.case.copies
        count = len(lines) * len(files)
        self.figures["before ready: CPU seconds"] = stack.cpu_seconds()
        with self._peers_beside(files[0]) as passes:
            before = Clocks.of(stack)
            with stack.feed() as feed, stack.posting(feed, *files):
                read = sum(len(batch["input_ids"]) for batch in feed)
            spent = Clocks.of(stack) - before
            self.figures["data folder, times the text"] = stack.data_bytes() / sum(f.stat().st_size for f in files)
        if read != count:
            raise SystemExit(f"{count:,} sentences were posted, and {read:,} read")
        self.figures["up: peak resident MB"] = stack.peak_megabytes()
        self.figures["sentences a second"] = count / spent.wall
        for process in ("post", "up", "reader"):
            self.figures[f"{process}: µs"] = MICRO * getattr(spent, process) / count
        # A second reading, so that the reader's time holds no checking.
        with stack.feed() as feed:
            self._compare(spent.post + spent.up + spent.reader, self._checksums(feed), passes)

    def _warm(self, stack: Stack, seen: list[str], unseen: list[str]) -> None:
        form = ["--format", "jsonl" if self.case.records or self.case.text.endswith(".jsonl") else "text"]
        theirs = write_lines(stack.folder / "peers.txt", self.case.for_peers(unseen))
        with stack.feed() as feed:
            for number in range(WARM_UP_POSTS):
                file = write_lines(stack.folder / "seen", self.case.for_post(seen, f"seen{number}-"))
                with stack.posting(feed, file, *form, "--epochs", str(self.case.epochs)):
                    for _ in range(self.case.epochs):
                        deque(feed, 0)
            # One post ends the warm-up and sends the timed text, so that the feed is not timed while a JVM starts.
            with stack.posting(feed, "-", *form) as pipe:
                batches = iter(feed)
                print(*self.case.for_post(seen, "last"), sep="\n", file=pipe, flush=True)
                left = len(seen)
                while left:
                    left -= next(batches).drawn.count(False)
                text = "\n".join(self.case.for_post(unseen, "unseen"))
                stack.settle()
                with self._peers_beside(theirs) as passes:
                    before = Clocks.of(stack)
                    with pipe:
                        print(text, file=pipe)
                    found = self._checksums(batches)
                    spent = Clocks.of(stack) - before
        self.figures["sentences a second"] = len(found) / spent.wall
        self._compare(spent.up, found, passes)

    @contextmanager
    def _peers_beside(self, file: Path) -> Iterator[Passes]:
        """Has the peers make whole passes over the file, in turn, until the block is over."""
        tokenizer = self.inputs / self.case.tokenizer
        passes: Passes = {name: [] for name in self.case.peers}
        over = threading.Event()

        def repeat() -> None:
            while not over.is_set():
                for name in passes:
                    passes[name].append(self.peer_process.submit(peers.run, name, tokenizer, file).result())

        with ThreadPoolExecutor(1) as thread:
            repeating = thread.submit(repeat)
            try:
                yield passes
            finally:
                over.set()
            repeating.result()

    def _checksums(self, batches: Iterable[Batch]) -> Array:
        return np.concatenate([rows.of_batch(batch, self.case.compared)[~np.array(batch.drawn)] for batch in batches])

    def _compare(self, seconds: float, ours: Array, passes: Passes) -> None:
        cost = self.figures["batchfeed: µs"] = MICRO * seconds / len(ours)
        for name, results in passes.items():
            differing = (rows.differing(ours, np.tile(theirs, self.case.copies or 1)) for _, theirs in results)
            self.figures[f"{name}: {DIFFERING}"] = max(differing)
            self.figures[f"{name}: µs"] = fmean(MICRO * spent / len(theirs) for spent, theirs in results)
            self.figures[f"{name}: passes"] = len(results)
            self.figures[f"{name}: times batchfeed's"] = self.figures[f"{name}: µs"] / cost
