"""Stands in for your application: posts support messages, and later their labels. Alone, it posts the sample."""

import json
import random
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

from batchfeed import Poster, add_labels, post

HERE = Path(__file__).resolve().parent
BATCHFEED = str(HERE.parents[1] / "bin/batchfeed")
Ticket = tuple[str, str]  # text, label


def read(path: Path, *options: str) -> list[Ticket]:
    """The rows that have a text and a label. batchfeed reads them, so it also says what is wrong with a bad file."""
    done = subprocess.run([BATCHFEED, "post", str(path), "--dry-run", *options], stdout=subprocess.PIPE)
    if done.returncode:
        raise SystemExit(done.returncode)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    tickets = [(row.get("text", "").strip(), str(row.get("label", "")).strip()) for row in rows]
    tickets = [ticket for ticket in tickets if all(ticket)]
    if not tickets:
        raise SystemExit(f"{path}: no row has both a text and a label")
    if len(tickets) < len(rows):
        print(f"{path}: left out {len(rows) - len(tickets)} rows that lack a text or a label")
    return tickets


def send(tickets: list[Ticket], stages: int = 4, **address: Any) -> None:
    """The intents come in stages: each brings new ones, and the older ones are not seen again."""
    chance = random.Random(0)
    intents = sorted({label for _, label in tickets})
    chance.shuffle(intents)
    late: defaultdict[int, list[dict[str, str]]] = defaultdict(list)
    clock = 0
    for stage in range(min(stages, len(intents))):
        new = intents[stage::stages]
        add_labels("intents", new, **address)
        messages = [ticket for ticket in tickets if ticket[1] in new]
        messages += chance.choices(messages, k=len(messages) // 5)  # Some are sent again, as new tickets.
        chance.shuffle(messages)
        with Poster("intents", **address) as poster:
            for text, label in messages:
                clock += 1
                poster.send({"id": f"ticket-{clock}", "text": text})
                # Its label is known only when the ticket is closed, up to 20 messages later.
                late[clock + chance.randint(1, 20)].append({"id": f"ticket-{clock}", "label": label})
                for outcome in late.pop(clock, []):
                    poster.send(outcome)
    # Real traffic has no end. This one lets the trainer finish.
    post("intents", [outcome for due in sorted(late) for outcome in late[due]], end=True, **address)


if __name__ == "__main__":
    # The test set's messages come by too, as they would if it was sampled from the traffic.
    send(read(HERE / "tickets.csv") + read(HERE / "test.csv"))
