"""What is measured: each case is a text, a tokenizer, a feed's config, and the peers that do the same work."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from feedbench import peers

LABELS = ["short", "long"]
LABEL_DELAY = 1000

Config = dict[str, Any]
Records = Callable[[list[str], str], Iterable[Config]]


@dataclass(frozen=True)
class Case:
    text: str
    tokenizer: str
    config: Config
    peers: tuple[str, ...]
    # A whole job posts the text this many times to a new feed. Without it, a warm feed is timed.
    copies: int = 0
    # How often each of the warm-up's posts repeats the text's first half.
    epochs: int = 1
    # Makes JSON records of the lines, given a prefix for their ids.
    records: Records | None = None
    compared: list[str] = field(default_factory=lambda: ["input_ids"])

    def config_in(self, inputs: Path) -> Config:
        return {"tokenizer": {"path": str(inputs / self.tokenizer)}, **self.config}

    def for_post(self, lines: list[str], prefix: str) -> list[str]:
        return list(map(as_json, self.records(lines, prefix))) if self.records else lines

    def for_peers(self, lines: list[str]) -> list[str]:
        """The peers have no stages, and so no use for ids and labels; they do need tags."""
        return self.for_post(lines, "") if self.records is tagged else lines


def label(text: str) -> str:
    return LABELS[len(text) > 100]


def tagged(lines: list[str], _: str) -> Iterator[Config]:
    """Each line's words, with tags made up from their lengths."""
    for words in map(str.split, lines):
        yield {"words": words, "tags": [peers.TAGS[len(word) % len(peers.TAGS)] for word in words]}


def labelled(lines: list[str], prefix: str) -> Iterator[Config]:
    return ({"id": f"{prefix}{place}", "text": line, "label": label(line)} for place, line in enumerate(lines))


def labelled_late(lines: list[str], prefix: str) -> Iterator[Config]:
    for place in range(len(lines) + LABEL_DELAY):
        if place < len(lines):
            yield {"id": f"{prefix}{place}", "text": lines[place]}
        if place >= LABEL_DELAY:
            yield {"id": f"{prefix}{place - LABEL_DELAY}", "label": label(lines[place - LABEL_DELAY])}


def read_lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").rstrip("\n").split("\n")


def write_lines(file: Path, lines: Iterable[str]) -> Path:
    with file.open("w", encoding="utf-8") as out:
        out.writelines(line + "\n" for line in lines)
    return file


def as_json(record: Config) -> str:
    return json.dumps(record, ensure_ascii=False)


ENGLISH, BERT = "english.txt", "bert-base-cased"
TEXT: Config = {"task": "classification", "mode": "inference", "tensors": ["input_ids", "attention_mask"]}
TRAINING: Config = {"task": "classification", "labels": LABELS}
JOIN: Config = {"join": {"wait": "24h"}}
STAGES: Config = {**TRAINING, **JOIN, "dedupe": {"match": "exact"}, "mix": {"replay": {"share": "30%"}}}
# The peers shorten words, documents and conversations in other ways than a feed, so these are never too long.
TAGGING: Config = {"task": "tagging", "labels": peers.TAGS, "max-length": peers.MAX_TOKENS}
LONG: Config = {"task": "causal-lm", "max-length": 16_384, "batch": {"max-tokens": 16_384, "pack": True}}
ALONE = ("tokenizer", "encode_batch_fast")

CASES = {
    "once": Case(ENGLISH, BERT, TEXT, ("usual pipeline",), copies=1),
    "ten-times": Case(ENGLISH, BERT, TEXT, ("usual pipeline",), copies=10),
    "russian-xlmr": Case("russian.txt", "xlm-roberta-base", TEXT, ALONE, epochs=20),
    "chinese-bert": Case("chinese.txt", "bert-base-multilingual-cased", TEXT, ALONE, epochs=14),
    "chinese-xlmr": Case("chinese.txt", "xlm-roberta-base", TEXT, ALONE, epochs=14),
    "documents": Case("documents.txt", "mistral", LONG, ("causal tokenizer",), epochs=5),
    "conversations": Case("conversations.jsonl", "SmolLM2-135M-Instruct", LONG, ("apply_chat_template",), epochs=5),
    "english": Case(ENGLISH, BERT, TEXT, ("usual pipeline", "encode_batch_fast", "tokie"), epochs=14),
    "tagging": Case(
        ENGLISH, BERT, TAGGING, ("usual tagging",), epochs=7, records=tagged, compared=["input_ids", "labels"]
    ),
    "stages": Case(ENGLISH, BERT, STAGES, ("usual pipeline",), records=labelled),
    "stages-late-labels": Case(ENGLISH, BERT, STAGES, ("usual pipeline",), records=labelled_late),
}
