"""How fast the page's server answers on a large feed, and what an open page costs. See docs/page.md."""

import argparse
import itertools
import json
import random
import statistics
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from local_stack import BATCHFEED, Stack, local_stack

from batchfeed import Feed, Poster

ROWS = 5
LABELS = [f"label-{number}" for number in range(20)]
WORDS = ["the", "a", "house", "river", "is", "was", "not", "here", "and", "you", "we", "very", "small", "old", "today"]
POLLED = ["about", "status", "history", "reports"]
POLL_SECONDS = 3


def sentences() -> Iterator[dict[str, str]]:
    draw = random.Random(0)
    for number in itertools.count():
        text = " ".join(draw.choices(WORDS, k=draw.randint(4, 40)))
        label = "unknown" if number % 1000 == 0 else draw.choice(LABELS)
        yield {"id": f"s{number}", "text": text, "label": label, "source": draw.choice(["chat", "mail", "web"])}


def ask(stack: Stack, question: str) -> Any:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{stack.page}api/big/{question}") as reply:
        return json.load(reply)


def cpu_seconds() -> float:
    (up,) = psutil.Process().children()
    return float(sum(up.cpu_times()[:2]))


def timed(stack: Stack, questions: list[str]) -> str:
    """Until there is an answer, and not only word that it is being read."""
    times, before = [], cpu_seconds()
    for question in questions:
        start = time.perf_counter()
        while ask(stack, question).get("value", True) is None:
            pass
        times.append(time.perf_counter() - start)
    cpu = (cpu_seconds() - before) / len(questions)
    return f"median {statistics.median(times):.2f} s, longest {max(times):.2f} s, {cpu:.2f} s of CPU each"


def fill(stack: Stack, stream: Iterator[dict[str, str]], batches: int, join: bool) -> None:
    file = stack.folder / "sentences.jsonl"
    with file.open("w") as lines:
        for sentence in itertools.islice(stream, int(1.002 * batches * ROWS)):
            halves = [{"id": sentence["id"], "label": sentence.pop("label")}] if join else []
            lines.writelines(json.dumps(each) + "\n" for each in [sentence, *halves])
    stack.command("post", "big", str(file), "--end")
    with Feed("big", **stack.address) as feed:
        feed.epoch_steps()
        for batch in itertools.islice(feed, 2000):
            feed.report(batch, loss=[random.random() for _ in batch.ids])


def answers(stack: Stack, batches: int) -> None:
    for question in [*POLLED, "batch", "rejects?code=unknown-label", "trace?id=s5"]:
        print(f"the first {question}: {timed(stack, [question])}", flush=True)
    for what in ("tokens", "batch"):
        questions = [f"{what}?number={number}" for number in random.sample(range(batches), 10)]
        print(f"{what}, 10 at random: {timed(stack, questions)}", flush=True)


def cost(stack: Stack, stream: Iterator[dict[str, str]], rate: int, rounds: int, seconds: int) -> None:
    """The CPU time of `up` under a steady stream, with and without the requests of one open page, in turns."""
    done = threading.Event()

    def post() -> None:
        with Poster("big", **stack.address) as poster:
            for due in itertools.count(time.monotonic(), 0.1):
                if done.wait(due - time.monotonic()):
                    return
                for sentence in itertools.islice(stream, rate // 10):
                    poster.send(sentence)

    def spent(is_open: bool) -> float:
        before, start = cpu_seconds(), time.monotonic()
        for due in range(POLL_SECONDS, seconds + 1, POLL_SECONDS):
            for question in POLLED if is_open else []:
                ask(stack, question)
            time.sleep(max(0, start + due - time.monotonic()))
        return (cpu_seconds() - before) / (time.monotonic() - start)

    thread = threading.Thread(target=post)
    thread.start()
    try:
        spent(True)
        turns = [(is_open, spent(is_open)) for is_open in [False, True, True, False] * rounds]
    finally:
        done.set()
        thread.join()
    closed, opened = ([cores for is_open, cores in turns if is_open == wanted] for wanted in (False, True))
    for name, cores in (("closed", closed), ("open", opened)):
        print(f"{rate:,} sentences a second, {name}: {', '.join(f'{each:.3f}' for each in cores)} cores")
    print(f"an open page adds {sum(opened) / sum(closed) - 1:.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=100_000)
    parser.add_argument("--join", action="store_true", help="post each label apart from its text")
    parser.add_argument("--rates", type=int, nargs="*", default=[5000, 0], help="sentences a second")
    parser.add_argument("--rounds", type=int, default=2, help="of four turns each")
    parser.add_argument("--seconds", type=int, default=30, help="of a turn")
    options = parser.parse_args()
    config = {
        "name": "big",
        "task": "classification",
        "tokenizer": {"path": str(BATCHFEED.parents[1] / "examples/tokenizers/wordpiece/tokenizer.json")},
        "labels": LABELS,
        "batch": {"max-sentences": ROWS},
        **({"join": {"wait": "1h"}} if options.join else {}),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "big.yaml").write_text(json.dumps(config))
        with local_stack(folder, "--config", str(folder / "big.yaml")) as stack:
            stream = sentences()
            fill(stack, stream, options.batches, options.join)
            answers(stack, options.batches)
            for rate in options.rates:
                cost(stack, stream, rate, options.rounds, options.seconds)


if __name__ == "__main__":
    main()
