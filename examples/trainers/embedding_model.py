"""Trains an embedding model to find the passage for a query. The other passages of a batch are its negatives.

    python embedding_model.py MODEL PAIRS.jsonl

Each line of PAIRS.jsonl has an `anchor` and a `positive`, and may have `negatives`.
"""

import json
import sys
from pathlib import Path
from typing import Any

from sentence_transformers import SentenceTransformer, SentenceTransformerTrainer, SentenceTransformerTrainingArguments
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

import batchfeed
from batchfeed.hf import with_feed


def main(name: str, pairs: str) -> Any:
    model = SentenceTransformer(name)
    model.tokenizer.save_pretrained("embedding-output")
    config = {
        "name": "search",
        "task": "embedding",
        "tokenizer": {"path": "embedding-output/tokenizer.json"},
        "max-length": model.max_seq_length,
        "batch": {"max-sentences": 32},
    }
    with batchfeed.up(config), batchfeed.Feed("search") as feed:
        with Path(pairs).open(encoding="utf-8-sig") as lines:
            batchfeed.post("search", (json.loads(line) for line in lines if line.strip()), end=True)

        settings = SentenceTransformerTrainingArguments("embedding-output", num_train_epochs=1)
        loss = MultipleNegativesRankingLoss(model)
        trainer = with_feed(SentenceTransformerTrainer)(model, args=settings, train_dataset=feed, loss=loss)
        trainer.train()
        trainer.save_model()
        return trainer


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
