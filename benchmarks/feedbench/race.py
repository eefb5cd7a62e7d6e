"""The main table: CPU per unseen sentence, for every contestant in turn."""

import multiprocessing
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil

from feedbench import peers
from feedbench.figures import Figures
from feedbench.stack import Stack, decode, finish
from feedbench.workload import MAX_TOKENS, Workload, halves, row_digests

BATCHFEED = "batchfeed"
FLOOR = "pass-through (floor)"
NAMES = [BATCHFEED, FLOOR, *peers.NAMES]
MUST_AGREE = [BATCHFEED, "encode_batch_fast", "word cache"]
MICRO = 1e6


class Race:
    def __init__(self, work: Workload, corpus: Path, warm_up: int, settings: dict[str, Any]) -> None:
        self.work = work
        self.corpus = corpus
        self.warm_up = warm_up
        self.settings = {**work.settings(), **settings}
        self.seen, self.unseen = halves(corpus)
        self.cost = Figures()
        self.others = Figures()
        self.rows: dict[str, Counter[int]] = {}

    def run(self, name: str) -> None:
        if name in (BATCHFEED, FLOOR):
            with tempfile.TemporaryDirectory() as folder:
                self._run_stack(name, Path(folder))
            return
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            result = process.submit(peers.measure, name, self.work, self.corpus).result()
        if result is not None:
            self.cost.add(name, MICRO * result[0] / len(self.unseen))
            self.rows[name] = result[1]

    def rows_unlike_usual(self, name: str) -> int:
        usual = self.rows[peers.USUAL]
        return max((usual - self.rows[name]).total(), (self.rows[name] - usual).total())

    def _run_stack(self, name: str, folder: Path) -> None:
        seen = self.work.write(self.seen, folder / "seen")
        unseen = self.work.write(self.unseen, folder / "unseen")
        with closing(Stack(folder, self.settings, floor=name == FLOOR)) as stack:
            cold, _ = self._time(stack, seen)
            epochs = max(1, self.warm_up // len(self.seen) - 1)
            post_cpu, post_wall, wall = self._warm(stack, seen, epochs)
            seconds, values = self._time(stack, unseen, keep=name == BATCHFEED)
            self.cost.add(name, MICRO * seconds / len(self.unseen))
            if name == BATCHFEED:
                warm = epochs * len(self.seen)
                self.others.add("cold: µs a sentence, first half", MICRO * cold / len(self.seen))
                self.others.add("sentences a second, post to reader", warm / wall)
                self.others.add("post: µs a sentence", MICRO * post_cpu / warm)
                self.others.add("post ends at % of the feed's time", 100 * post_wall / wall)
                self.others.add("resident memory, MB", stack.resident_megabytes())
                self.others.add("seconds to ready", stack.start_seconds)
                self._check(values)

    def _check(self, values: list[bytes]) -> None:
        batches = [decode(value) for value in values]
        self.rows[BATCHFEED] = row_digests(batches)
        sizes = [batch["input_ids"].size for batch in batches]
        if self.work.task == "causal-lm":
            share = sum(sizes) / (MAX_TOKENS * len(batches))
        else:
            share = sum(int(batch["attention_mask"].sum()) for batch in batches) / sum(sizes)
        self.others.add("real tokens, % (packed: of the budget)", 100 * share)

    @staticmethod
    def _warm(stack: Stack, file: Path, epochs: int) -> tuple[float, float, float]:
        """Seconds of post's CPU, until post has exited, and until the last batch has been read."""
        start, before = time.monotonic(), psutil.Process().cpu_times()
        post = stack.start_post(file, "--epochs", str(epochs))

        def follow() -> float:
            for _ in range(epochs):
                stack.read_to_end()
            return time.monotonic() - start

        with ThreadPoolExecutor(1) as reader:
            wall = reader.submit(follow)
            finish(post)
            post_wall, after = time.monotonic() - start, psutil.Process().cpu_times()
        post_cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return post_cpu, post_wall, wall.result()

    @staticmethod
    def _time(stack: Stack, file: Path, *, keep: bool = False) -> tuple[float, list[bytes]]:
        before = stack.cpu_seconds()
        post = stack.start_post(file)
        values = stack.read_to_end(keep=keep)
        seconds = stack.cpu_seconds() - before
        finish(post)
        return seconds, values
