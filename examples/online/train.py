"""Trains two intent classifiers from one feed: on all its rows, and without the replayed ones."""

from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch.nn.functional import cross_entropy, embedding_bag
from traffic import HERE, Ticket, read

from batchfeed import Feed

TOKENIZER = HERE.parent / "tokenizers/wordpiece/tokenizer.json"  # The one in feed.yaml.
BUCKETS = 8191


class Classifier(torch.nn.Module):
    """A linear model on a text's tokens and pairs of tokens, with a head for each group of labels."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.heads = torch.nn.ParameterList([torch.zeros(BUCKETS, labels)])
        self.optimizer = torch.optim.Adam(self.parameters(), lr=0.03, fused=True)

    def grow(self, labels: int) -> None:
        """New labels take the next ids, so the older heads and the optimizer's state stay as they are."""
        self.heads.append(torch.zeros(BUCKETS, labels))
        self.optimizer.add_param_group({"params": [self.heads[-1]]})

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        features = torch.cat([ids, ids[:, :-1] * 1009 + ids[:, 1:]], 1) % BUCKETS
        present = torch.cat([mask, mask[:, 1:]], 1).float()
        return torch.cat(
            [embedding_bag(features, head, mode="sum", per_sample_weights=present) for head in self.heads], 1
        )

    def learn(self, ids: torch.Tensor, mask: torch.Tensor, labels: torch.Tensor) -> None:
        self.optimizer.zero_grad()
        torch.autograd.backward(cross_entropy(self(ids, mask), labels))
        self.optimizer.step()


class Score(NamedTuple):
    fresh: int
    with_replay: float
    without_replay: float


class Trainer:
    def __init__(self, test: list[Ticket], **address: Any) -> None:
        torch.set_num_threads(1)  # The batches are too small for more.
        self.feed = Feed("intents", on_new_labels=self.grow, **address)
        self.with_replay = Classifier(len(self.feed.labels))
        self.without_replay = Classifier(len(self.feed.labels))
        tokenizer = Tokenizer.from_file(str(TOKENIZER))
        tokenizer.enable_padding()
        tokenizer.enable_truncation(512)  # As the feed does.
        rows = tokenizer.encode_batch([text for text, _ in test])
        self.test_inputs = torch.tensor([row.ids for row in rows]), torch.tensor([row.attention_mask for row in rows])
        self.test_labels = [label for _, label in test]

    def grow(self, names: list[str]) -> None:
        print("new intents:", ", ".join(names), flush=True)
        self.with_replay.grow(len(names))
        self.without_replay.grow(len(names))

    def run(self, score_every: int = 4) -> list[Score]:
        scores, fresh, replayed = [], 0, 0
        with self.feed:
            for step, batch in enumerate(self.feed):
                if step % score_every == 0:
                    scores.append(self.score(fresh))
                tensors = batch["input_ids"], batch["attention_mask"], batch["labels"]
                self.with_replay.learn(*tensors)  # All that your own loop needs. The rest is for the comparison.
                is_fresh = ~torch.tensor(batch.drawn)
                if is_fresh.any():
                    self.without_replay.learn(*(tensor[is_fresh] for tensor in tensors))
                fresh += int(is_fresh.sum())
                replayed += sum(batch.drawn)
        last = self.score(fresh)
        print(f"trained on {fresh} fresh rows and {replayed} replayed")
        print(f"test accuracy: {last.with_replay:.1%} with replay, {last.without_replay:.1%} without")
        return [*scores, last]

    def score(self, fresh: int) -> Score:
        return Score(fresh, self.accuracy(self.with_replay), self.accuracy(self.without_replay))

    @torch.no_grad()
    def accuracy(self, model: Classifier) -> float:
        names, guesses = self.feed.labels, model(*self.test_inputs).argmax(1).tolist()
        return sum(names[i] == label for i, label in zip(guesses, self.test_labels, strict=True)) / len(guesses)


if __name__ == "__main__":
    Trainer(read(HERE / "test.csv")).run()
