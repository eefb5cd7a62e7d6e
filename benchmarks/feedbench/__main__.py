"""Runs the benchmark and prints its tables as Markdown."""

import argparse
import os
import sys
from pathlib import Path

from feedbench import extras, peers, race, stages
from feedbench.figures import print_table
from feedbench.workload import TASKS, Workload

EXTRAS = ["waits", "padding", "memory", "stages", "stage-memory"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a sentence a line, maybe gzipped")
    parser.add_argument(
        "--bert",
        type=Path,
        required=True,
        help="a folder with a BERT tokenizer.json and its config",
    )
    parser.add_argument("--gpt2", type=Path, help="the same for causal-lm")
    parser.add_argument("--only", nargs="+", choices=TASKS + EXTRAS, default=TASKS + EXTRAS)
    parser.add_argument("--contestants", nargs="+", choices=race.NAMES, default=race.NAMES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--warm-up", type=int, default=3_000_000, help="sentences before the timed ones")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parsed = parser.parse_args()
    if "causal-lm" in parsed.only and parsed.gpt2 is None:
        parser.error("causal-lm needs --gpt2")
    for path in (
        parsed.corpus,
        *(folder / "tokenizer.json" for folder in (parsed.bert, parsed.gpt2) if folder),
    ):
        if not path.is_file():
            parser.error(f"{path}: no such file")
    return parsed


def report(contest: race.Race) -> bool:
    """Prints a task's tables, and tells whether all who must make the same rows did."""
    cost = contest.cost
    compared = contest.rows if peers.USUAL in contest.rows else {}
    unlike = {name: contest.rows_unlike_usual(name) for name in compared}
    rows = [
        [
            name,
            cost.summary(name),
            f"{cost.median(name) / cost.median(race.BATCHFEED):.2f}" if race.BATCHFEED in cost else "",
            "not compared" if name not in unlike else f"{unlike[name]:,} differ" if unlike[name] else "same",
        ]
        for name in sorted(cost, key=cost.median)
    ]
    print_table([contest.work.task, "CPU µs a sentence", "times batchfeed's", "rows"], rows)
    print_table(
        [race.BATCHFEED, contest.work.task],
        [[name, contest.others.summary(name)] for name in contest.others],
    )
    return not any(unlike.get(name) for name in race.MUST_AGREE)


def main() -> None:
    options = arguments()
    os.environ.update(TOKENIZERS_PARALLELISM="false", RAYON_NUM_THREADS="1", OMP_NUM_THREADS="1")
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", TRANSFORMERS_VERBOSITY="error")
    settings = {"backend": options.backend}
    agreed = True
    for task in (task for task in TASKS if task in options.only):
        work = Workload(task, options.gpt2 if task == "causal-lm" else options.bert)
        contest = race.Race(work, options.corpus, options.warm_up, settings)
        for number in range(options.rounds):
            for name in options.contestants[:: -1 if number % 2 else 1]:
                print(f"{task}, round {number + 1}: {name}", file=sys.stderr)
                contest.run(name)
        agreed &= report(contest)
    text = Workload("classification", options.bert)
    if "waits" in options.only:
        extras.waits(text, options.corpus, settings)
    if "padding" in options.only:
        extras.padding(text, options.corpus)
    if "memory" in options.only:
        extras.memory(text, settings)
    if "stages" in options.only:
        stages.cost(text, options.corpus, options.rounds)
    if "stage-memory" in options.only:
        stages.memory(text, options.corpus)
    if not agreed:
        raise SystemExit("the contestants' rows differ, so their times cannot be compared")


if __name__ == "__main__":
    main()
