"""Fine-tunes a BERT tagger from the feed of tagger.yaml, over all the epochs that have been posted.

    python train_tagger.py
    torchrun --nproc-per-node 2 train_tagger.py

SIGTERM or Ctrl-C saves a checkpoint. Run it again, on any number of processes, and it goes on with the next batch.
"""

import argparse
import os
import signal
from pathlib import Path
from typing import Any

import torch
import torch.distributed as distributed
from transformers import AutoModelForTokenClassification

from batchfeed import Batch, Feed


def parse_arguments(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--feed", default="pos")
    parser.add_argument("--model", default="google-bert/bert-base-cased", help="must use the feed's tokenizer")
    parser.add_argument("--output", type=Path, default=Path("tagger-output"))
    parser.add_argument("--learning-rate", type=float, default=5e-5)
    parser.add_argument("--save-every", type=int, default=100, metavar="STEPS")
    parser.add_argument("--stop-at", type=int, metavar="STEP", help="stop there as if preempted")
    parser.add_argument("--bootstrap")
    parser.add_argument("--registry")
    return parser.parse_args(words)


def loss_share(batch: Batch, device: torch.device) -> torch.Tensor:
    """What makes the ranks' average gradient a mean over words, in which a filler counts for nothing."""
    words = torch.tensor(batch.weight * batch.target_count, device=device)
    total = words.clone()
    if distributed.is_initialized():
        distributed.all_reduce(total)
        total /= distributed.get_world_size()
    return words / total


def train(arguments: argparse.Namespace, feed: Feed, device: torch.device) -> None:
    torch.manual_seed(0)
    model = AutoModelForTokenClassification.from_pretrained(arguments.model, id2label=dict(enumerate(feed.labels)))
    model.to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=arguments.learning_rate)
    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "feed": feed}
    checkpoint = arguments.output / "checkpoint.pt"
    step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        step = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        if feed.rank == 0:
            print(f"resuming from {checkpoint} after step {step}", flush=True)

    def save() -> None:
        if feed.rank == 0:
            arguments.output.mkdir(parents=True, exist_ok=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step} | {name: part.state_dict() for name, part in parts.items()}, partial)
            partial.replace(checkpoint)

    counted = [feed.epoch_steps()]
    if distributed.is_initialized():  # An end marker may arrive between two ranks' looks.
        distributed.broadcast_object_list(counted)
    epochs = counted[0]
    last_step = step + sum(epochs)
    if last_step == 0:
        raise SystemExit(f"{feed.name} has no whole epoch yet; post a corpus with --end")
    forward = torch.nn.parallel.DistributedDataParallel(model) if distributed.is_initialized() else model
    for _ in epochs:
        for batch in feed:
            torch.manual_seed(batch.number)  # Dropout then repeats after a resume, with no random state to save.
            optimizer.param_groups[0]["lr"] = arguments.learning_rate * (1 - step / last_step)
            loss = forward(**batch).loss
            (loss * loss_share(batch, device)).backward()
            optimizer.step()
            optimizer.zero_grad()
            step += 1
            if feed.rank == 0 and (step % 10 == 0 or step == last_step):
                print(f"step {step} of {last_step}: loss {loss.item():.3f}", flush=True)
            if step % arguments.save_every == 0:
                save()
            if step == arguments.stop_at:
                feed.stop()
    save()
    if feed.rank == 0 and feed.stopped:
        print(f"stopped after step {step}; run this again to resume from {checkpoint}")
    elif feed.rank == 0:
        model.save_pretrained(arguments.output)
        print(f"saved the model in {arguments.output}")


def main() -> None:
    arguments = parse_arguments()
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if "RANK" in os.environ:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    with Feed(
        arguments.feed, bootstrap=arguments.bootstrap, registry=arguments.registry, device=device, remainder="pad"
    ) as feed:
        for each in (signal.SIGTERM, signal.SIGINT):
            signal.signal(each, lambda *_: feed.stop())
        train(arguments, feed, device)
    if distributed.is_initialized():
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
