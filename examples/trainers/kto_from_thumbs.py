"""Aligns a model by KTO with thumbs that users give some time after they have had an answer.

    python kto_from_thumbs.py MODEL EVENTS.jsonl

A line of EVENTS.jsonl is an answer (`id`, `prompt`, `completion`) or a thumb (`id`, `label`).
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig
from transformers import AutoTokenizer
from trl.trainer.kto_config import KTOConfig
from trl.trainer.kto_trainer import KTOTrainer

import batchfeed
from batchfeed.hf import with_feed


def main(model: str, events: str) -> Any:
    AutoTokenizer.from_pretrained(model).save_pretrained("kto-output")
    config = {
        "name": "thumbs",
        "task": "feedback",
        "tokenizer": {"path": "kto-output/tokenizer.json"},
        "join": {"wait": "24h"},  # An answer that gets no thumb by then is not trained on.
        "window": {"min-sentences": 16},  # KTO compares each answer with another of its batch.
        "batch": {"max-tokens": 2048},
    }
    with batchfeed.up(config), batchfeed.Feed("thumbs") as feed:
        with batchfeed.Poster("thumbs") as poster, Path(events).open(encoding="utf-8-sig") as lines:
            for line in filter(str.strip, lines):
                poster.send(json.loads(line))  # As the request handlers of a service would.
        batchfeed.post("thumbs", [], end=True)  # A live service has no end, and its trainer sets max_steps.

        settings = KTOConfig("kto-output", num_train_epochs=1, learning_rate=5e-5, bf16=torch.cuda.is_available())
        lora = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear")
        trainer = with_feed(KTOTrainer)(model, args=settings, train_dataset=feed, peft_config=lora)
        trainer.train()
        trainer.save_model()
        return trainer


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
