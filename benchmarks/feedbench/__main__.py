"""Runs the benchmark and prints its tables as Markdown."""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from feedbench.cases import CASES
from feedbench.extras import EXTRAS
from feedbench.figures import Figures, number
from feedbench.race import DIFFERING, Round


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("inputs", type=Path, help="the folder of texts and tokenizers; see docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=[*CASES, *EXTRAS], default=[*CASES, *EXTRAS])
    parser.add_argument("--rounds", type=int, default=3, help="how often each comparison is run")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parsed = parser.parse_args()
    for name in parsed.only:
        case = CASES.get(name, CASES["once"])
        for path in (parsed.inputs / case.text, parsed.inputs / case.tokenizer / "tokenizer.json"):
            if not path.is_file():
                parser.error(f"{name} needs {path}; docs/benchmarks.md says how to make it")
    return parsed


def main() -> None:
    options = arguments()
    inputs, backend = options.inputs.resolve(), {"backend": options.backend}
    results = {name: Figures() for name in options.only if name in CASES}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as peer_process:
        # The cases take turns, so that a case's range spans the whole run.
        for turn in range(1, options.rounds + 1):
            for name, figures in results.items():
                found = Round(CASES[name], inputs, peer_process).run(backend)
                print(f"{name}, round {turn}:", {key: number(value) for key, value in found.items()}, file=sys.stderr)
                for key, value in found.items():
                    figures.add(key, value)
    for name, figures in results.items():
        figures.print(name)
    for name in options.only:
        if name in EXTRAS:
            EXTRAS[name](inputs, {**CASES["once"].config_in(inputs), **backend})
    if any(any(figures[key]) for figures in results.values() for key in figures if key.endswith(DIFFERING)):
        raise SystemExit("some rows differ from a peer's, so those times cannot be compared")


if __name__ == "__main__":
    main()
