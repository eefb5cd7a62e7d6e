"""The fault campaign's trainer: it trains a tiny classifier from a feed, and expects to be killed at any moment.

A checkpoint is one zip file, which holds the weights, the feed's state and a checksum of each step that led to those
weights. Steps after the last checkpoint are lost with the process, so the checksums describe the line of training that
survived. The audit works out the same checksums from the batches topic.
"""

import argparse
import io
import json
import zipfile
import zlib
from pathlib import Path

import torch

from batchfeed import Batch, Feed

STEPS_BETWEEN_CHECKPOINTS = 25
LEARNING_RATE = 0.01
VOCABULARY = 512


class Training:
    def __init__(self, feed: Feed, checkpoint: Path) -> None:
        self.feed = feed
        self.checkpoint = checkpoint
        self.model = torch.nn.EmbeddingBag(VOCABULARY, len(feed.labels), mode="sum")
        self.epoch = 0
        self.checksums = bytearray()

    @property
    def steps(self) -> int:
        return len(self.checksums) // 4

    def run(self) -> None:
        while True:
            for batch in self.feed:
                self.step(batch)
                print(self.steps, flush=True)
                if self.steps % STEPS_BETWEEN_CHECKPOINTS == 0:
                    self.save()
            self.epoch += 1
            self.save()

    def step(self, batch: Batch) -> None:
        logits = self.model(batch["input_ids"], per_sample_weights=batch["attention_mask"].float())
        loss = torch.nn.functional.cross_entropy(logits, batch["labels"])
        # By hand, because importing an optimizer would double the time of each start.
        (gradient,) = torch.autograd.grad(loss, self.model.weight)
        self.model.weight.data.sub_(gradient, alpha=LEARNING_RATE)
        self.checksums += checksum(batch, self.epoch).to_bytes(4, "big")

    def save(self) -> None:
        weights = io.BytesIO()
        torch.save({"model": self.model.state_dict(), "epoch": self.epoch}, weights)
        unfinished = self.checkpoint.with_suffix(".part")
        with zipfile.ZipFile(unfinished, "w") as archive:
            archive.writestr("model.pt", weights.getvalue())
            archive.writestr("feed.json", json.dumps(self.feed.state_dict()))
            archive.writestr("checksums", bytes(self.checksums))
        unfinished.replace(self.checkpoint)

    def load(self) -> None:
        with zipfile.ZipFile(self.checkpoint) as archive:
            self.feed.load_state_dict(json.loads(archive.read("feed.json")))
            saved = torch.load(io.BytesIO(archive.read("model.pt")))
            self.checksums = bytearray(archive.read("checksums"))
        self.model.load_state_dict(saved["model"])
        self.epoch = saved["epoch"]


def checksum(batch: Batch, epoch: int) -> int:
    """The CRC-32 of the batch's number, its epoch, and each tensor's name, shape and values."""
    crc = zlib.crc32(f"{batch.number} {epoch}".encode())
    for name, tensor in sorted(batch.items()):
        crc = zlib.crc32(f"{name} {list(tensor.shape)}".encode(), crc)
        crc = zlib.crc32(tensor.numpy().astype("<i8").tobytes(), crc)
    return crc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feed")
    parser.add_argument("bootstrap")
    parser.add_argument("registry")
    parser.add_argument("checkpoint", type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with Feed(arguments.feed, bootstrap=arguments.bootstrap, registry=arguments.registry) as feed:
        training = Training(feed, arguments.checkpoint)
        if arguments.checkpoint.exists():
            training.load()
        training.run()


if __name__ == "__main__":
    main()
