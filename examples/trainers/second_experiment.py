"""Trains a classifier, and then another model on the same sentences, which are posted only once.

    python second_experiment.py MODEL OTHER_MODEL SENTENCES.jsonl

Each line of SENTENCES.jsonl has a `text` and a `label`.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from transformers import AutoModelForSequenceClassification, AutoTokenizer, TrainingArguments

import batchfeed
from batchfeed.hf import FeedTrainer


def config(name: str, model: str, labels: list[str]) -> dict[str, Any]:
    AutoTokenizer.from_pretrained(model).save_pretrained(f"{name}-output")
    tokenizer = {"path": f"{name}-output/tokenizer.json"}
    return {"name": name, "task": "classification", "tokenizer": tokenizer, "labels": labels}


def train(name: str, model: str) -> FeedTrainer:
    with batchfeed.Feed(name) as feed:
        classifier = AutoModelForSequenceClassification.from_pretrained(model, id2label=dict(enumerate(feed.labels)))
        trainer = FeedTrainer(classifier, TrainingArguments(f"{name}-output", num_train_epochs=1), train_dataset=feed)
        trainer.train()
        trainer.save_model()
        return trainer


def main(model: str, other_model: str, sentences: str) -> list[FeedTrainer]:
    with Path(sentences).open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    labels = sorted({str(row["label"]) for row in rows})

    with tempfile.TemporaryDirectory() as data:  # Name a folder of your own to come back to it another day.
        with batchfeed.up(config("first", model, labels), data=data):
            batchfeed.post("first", rows, end=True)
            first = train("first", model)

        # This feed reads the first one's sentences from their beginning, and makes batches of its own.
        second = {**config("second", other_model, labels), "topics": {"sentences": "first.sentences"}}
        with batchfeed.up(second, data=data):
            return [first, train("second", other_model)]


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
