"""Fine-tunes a causal language model on the packed batches of packed-lm.yaml, through FeedTrainer.

    python finetune_lm.py
    torchrun --nproc-per-node 2 finetune_lm.py

SIGTERM saves a checkpoint, and the next run resumes from it.
"""

import argparse
import signal
from pathlib import Path

from transformers import AutoModelForCausalLM, TrainingArguments

from batchfeed import Feed
from batchfeed.hf import FeedTrainer


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--feed", default="packed-lm")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="must use the feed's tokenizer")
    parser.add_argument("--output", type=Path, default=Path("lm-output"))
    parser.add_argument(
        "--epochs", type=int, default=1, help="that many must have been posted, each with an end marker"
    )
    parser.add_argument("--learning-rate", type=float, default=5e-5)
    parser.add_argument("--cpu", action="store_true", help="needed under torchrun where there is no GPU")
    parser.add_argument("--bootstrap")
    parser.add_argument("--registry")
    arguments = parser.parse_args(words)

    settings = TrainingArguments(
        output_dir=str(arguments.output),
        num_train_epochs=arguments.epochs,
        learning_rate=arguments.learning_rate,
        gradient_accumulation_steps=2,
        logging_steps=2,
        save_steps=100,
        save_total_limit=2,
        use_cpu=arguments.cpu,
        report_to="none",
    )
    with Feed(arguments.feed, bootstrap=arguments.bootstrap, registry=arguments.registry, remainder="pad") as feed:
        trainer = FeedTrainer(AutoModelForCausalLM.from_pretrained(arguments.model), settings, train_dataset=feed)
        previous = signal.signal(signal.SIGTERM, lambda *_: feed.stop())
        trainer.train(resume_from_checkpoint=any(arguments.output.glob("checkpoint-*")))
        signal.signal(signal.SIGTERM, previous)
        if not feed.stopped:
            trainer.save_model()


if __name__ == "__main__":
    main()
