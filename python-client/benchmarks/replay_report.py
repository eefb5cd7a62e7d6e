"""The tables and the plot of replay.py's results."""

import argparse
import json
import statistics
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

Run = dict[str, Any]
RESULTS = Path("replay.jsonl")
TITLES = {"linear": "Linear model", "bert": "Two-layer BERT", "lm": "Language model"}
STYLES = {
    "shuffled": ("#777777", ":"),
    "no replay": ("#d55e00", "--"),
    "50% replay": ("#0072b2", "-"),
}


def load(results: Path) -> list[Run]:
    return [json.loads(line) for line in results.read_text(encoding="utf-8").splitlines()] if results.exists() else []


def grouped(runs: list[Run]) -> dict[str, dict[str, list[Run]]]:
    models: dict[str, dict[str, list[Run]]] = {model: defaultdict(list) for model in TITLES}
    for run in runs:
        models[run["model"]][run["arm"]].append(run)
    return {model: arms for model, arms in models.items() if arms}


def spread(values: Iterable[float], form: str) -> str:
    ordered = sorted(values)
    return f"{statistics.mean(ordered):{form}} ({ordered[0]:{form}} to {ordered[-1]:{form}})"


def forgetting(run: Run) -> float:
    """How far the first language's loss rose while the second was learned."""
    return float(run["curve"][1][0] - run["curve"][0][0])


def tabulate(runs: list[Run]) -> str:
    """Each seed's run is compared with the same seed's runs in the other arms."""
    lines = []
    by_key = {(run["model"], run["arm"], run["seed"]): run for run in runs}
    for model, arms in grouped(runs).items():
        lines.append(f"{TITLES[model]}: mean (range)")
        for arm, seeds in arms.items():
            cells = [arm, f"{len(seeds)} seeds", f"{statistics.mean(run['steps'] for run in seeds):.0f} steps"]
            cells.append("drawn tokens " + spread((run["drawn_tokens"] / run["tokens"] for run in seeds), ".1%"))
            without = [by_key[model, "no replay", run["seed"]] for run in seeds] if "%" in arm else []
            if model == "lm":
                for name, stage, language in ("first before", 0, 0), ("first after", 1, 0), ("second after", 1, 1):
                    cells.append(f"{name} " + spread((run["curve"][stage][language] for run in seeds), ".2f"))
                gains = [1 - forgetting(run) / forgetting(plain) for run, plain in zip(seeds, without, strict=False)]
            else:
                cells.append("accuracy " + spread((run["curve"][-1] for run in seeds), ".1%"))
                gains = []
                for run, plain in zip(seeds, without, strict=False):
                    low, high = plain["curve"][-1], by_key[model, "shuffled", run["seed"]]["curve"][-1]
                    gains.append((run["curve"][-1] - low) / (high - low))
            if gains:
                cells.append("recovered " + spread(gains, ".1%"))
            lines.append("  " + " | ".join(cells))
    return "\n".join(lines)


def draw(runs: list[Run], path: Path) -> None:
    models = grouped([run for run in runs if run["model"] != "lm"])
    figure = Figure(figsize=(4 * len(models), 3.6), layout="constrained")
    for place, (model, arms) in enumerate(models.items(), 1):
        axes = figure.add_subplot(1, len(models), place, title=TITLES[model])
        axes.spines[["top", "right"]].set_visible(False)
        axes.set(xlabel="stages seen", ylabel="test accuracy on all intents (%)", ylim=(0, 100))
        for arm, seeds in arms.items():
            points = list(zip(*([100 * point for point in run["curve"]] for run in seeds), strict=True))
            stages = range(1, len(points) + 1)
            colour, line = STYLES[arm]
            axes.plot(stages, list(map(statistics.mean, points)), line, color=colour, marker=".", label=arm)
            axes.fill_between(stages, list(map(min, points)), list(map(max, points)), color=colour, alpha=0.15, lw=0)
    figure.axes[-1].legend(frameon=False, loc="upper left")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--plot", type=Path, help="where to draw the classifiers' accuracy")
    arguments = parser.parse_args()
    runs = [run for run in load(arguments.results) if "model" in run]
    if not runs:
        parser.error(f"{arguments.results} has no results; run replay.py first")
    print(tabulate(runs))
    if arguments.plot:
        draw(runs, arguments.plot)


if __name__ == "__main__":
    main()
