"""Runs the whole example: a local stack, the traffic and the trainer. Then it plots the accuracy."""

import argparse
import csv
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from traffic import BATCHFEED, HERE, Ticket, read, send
from train import Score, Trainer


@contextmanager
def local_stack(test: list[Ticket]) -> Iterator[dict[str, Any]]:
    """Runs feed.yaml with this test set, on free ports and in a temporary folder. It gives Kafka's address."""
    with tempfile.TemporaryDirectory() as folder:
        config = (HERE / "feed.yaml").read_text(encoding="utf-8").replace("../", f"{HERE.parent}/")
        Path(folder, "feed.yaml").write_text(config, encoding="utf-8")
        with Path(folder, "test.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *test])
        up = [BATCHFEED, "up", "--config", "feed.yaml", "--port=0", "--registry-port=0"]
        with subprocess.Popen(up, cwd=folder, stdout=subprocess.PIPE, text=True) as stack:
            try:
                ready = next((line for line in stack.stdout or () if line.startswith("ready")), None)
                if ready is None:
                    raise SystemExit("batchfeed up did not start")
                yield dict(re.findall(r"(bootstrap|registry)=(\S+)", ready))
            finally:
                stack.terminate()


def plot(scores: list[Score], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="fresh messages trained on", ylabel="test accuracy on all intents (%)")
    fresh = [score.fresh for score in scores]
    axes.plot(fresh, [100 * score.with_replay for score in scores], label="with replay")
    axes.plot(fresh, [100 * score.without_replay for score in scores], "--", label="without replay")
    axes.set_ylim(0, 100)
    axes.legend()
    figure.savefig(path)
    print(f"plotted in {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", help="labelled messages, such as a CSV; default: the sample")
    parser.add_argument("--test", type=Path, help="the test set; default: a fifth of your file, up to 2,000 rows")
    parser.add_argument("--stages", type=int, default=4, help="how many groups the intents arrive in; default: 4")
    parser.add_argument("--plot", type=Path, default=Path("accuracy.png"), help="default: accuracy.png")
    reading = parser.add_argument_group("passed on to batchfeed post, which reads the files")
    reading.add_argument("--field", action="append", default=[], metavar="text=COLUMN|label=COLUMN")
    reading.add_argument("--format")
    for flag in "--skip-bad", "--no-quotes":
        reading.add_argument(flag, action="append_const", const=flag, dest="flags", default=[])
    arguments = parser.parse_args()
    if arguments.stages < 1:
        parser.error("--stages must be at least 1")
    if arguments.plot.suffix not in (".png", ".svg", ".pdf") or not arguments.plot.parent.is_dir():
        parser.error("--plot must be a .png, .svg or .pdf file in a folder that exists")

    # A field that is named must be in the file, so naming both gets advice on a header that lacks one.
    fields = {field.partition("=")[0]: field for field in ["text=text", "label=label", *arguments.field]}
    options = [f"--field={field}" for field in fields.values()] + arguments.flags
    options += [f"--format={arguments.format}"] if arguments.format else []
    tickets = read(arguments.file or HERE / "tickets.csv", *options)
    if arguments.file and not arguments.test:
        test = random.Random(0).sample(tickets, min(len(tickets) // 5, 2000))
    else:
        test = read(arguments.test or HERE / "test.csv", *options)
        tickets += test  # They come by in the traffic too, and the feed holds them out.
    if not test:
        raise SystemExit(f"{arguments.file}: too few rows to set a fifth aside; it takes five, or --test")
    if (intents := len({label for _, label in tickets})) > 1000:  # The models would fill the memory.
        raise SystemExit(f"{intents:,} labels, but this takes up to 1,000; name their column with --field label=")
    if not arguments.file:
        print("using the sample, whose messages are model-written and model-labelled", flush=True)

    with local_stack(test) as address, ThreadPoolExecutor() as background:
        trainer = Trainer(test, **address)
        traffic = background.submit(send, tickets, arguments.stages, **address)
        # If the traffic fails, its end never comes.
        traffic.add_done_callback(lambda done: trainer.feed.stop() if done.exception() else None)
        scores = trainer.run(score_every=max(1, len(tickets) // 200))
        traffic.result()
    plot(scores, arguments.plot)


if __name__ == "__main__":
    main()
