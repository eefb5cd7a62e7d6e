"""Fine-tunes a chat model with LoRA. A general corpus makes up a fifth of the tokens, so that the model forgets less.

    python chat_with_general_corpus.py MODEL CONVERSATIONS.jsonl GENERAL.txt

Each line of CONVERSATIONS.jsonl has `messages`. Each line of GENERAL.txt is a document.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig
from transformers import AutoTokenizer
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

import batchfeed
from batchfeed.hf import with_feed


def main(model: str, conversations: str, general: str) -> Any:
    AutoTokenizer.from_pretrained(model).save_pretrained("chat-output")
    config = {
        "name": "chat",
        "task": "causal-lm",
        "tokenizer": {"path": "chat-output/tokenizer.json"},
        "max-length": 1024,
        "batch": {"max-tokens": 2048},
        "mix": {"general": {"share": "20%"}},
    }
    with batchfeed.up(config), batchfeed.Feed("chat") as feed:
        with Path(general).open(encoding="utf-8-sig") as lines:  # First, so that the pool is full when it is drawn on.
            batchfeed.post("chat", ({"text": line.strip()} for line in lines if line.strip()), source="general")
        with Path(conversations).open(encoding="utf-8-sig") as lines:
            batchfeed.post("chat", (json.loads(line) for line in lines if line.strip()), end=True)

        settings = SFTConfig("chat-output", num_train_epochs=1, learning_rate=2e-4, bf16=torch.cuda.is_available())
        lora = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear")
        trainer = with_feed(SFTTrainer)(model, args=settings, train_dataset=feed, peft_config=lora)
        trainer.train()
        trainer.save_model()
        return trainer


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
