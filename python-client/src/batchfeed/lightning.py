"""Lightning's data module, for feeds."""

from typing import Any, NoReturn

import lightning
from lightning.pytorch.trainer.states import TrainerFn
from packaging.specifiers import SpecifierSet

from batchfeed._errors import FeedError
from batchfeed._feed import Feed
from batchfeed._ids import require_same_ids
from batchfeed._lightning_fit import TrainingLoader, attach, whole_epochs

__all__ = ["FeedDataModule"]

_VERSIONS = ">=2.6,<3"


class FeedDataModule(lightning.LightningDataModule):
    """Feeds for a Lightning Trainer. Checkpoints hold the position after the last optimizer step.

    A filler's gradient is made zero, and the loss that `training_step` returns is reported to the feed.

    Args:
        train: The feed for `fit`.
        val, test, predict: Feeds with `replay=True`.
    """

    def __init__(
        self,
        train: Feed | None = None,
        val: Feed | None = None,
        test: Feed | None = None,
        predict: Feed | None = None,
    ) -> None:
        super().__init__()
        if not SpecifierSet(_VERSIONS).contains(lightning.__version__, prereleases=True):
            raise FeedError(
                f"FeedDataModule relies on the order in which Lightning{_VERSIONS} fetches, steps and saves, and this "
                f"is {lightning.__version__}. Upgrade batchfeed, or install such a version"
            )
        self.train, self.val, self.test, self.predict = train, val, test, predict
        self._resumed_at = (0, 0)  # Steps and epochs. Lightning may ask for a batch before it has restored its own.
        for name, feed in self._feeds().items():
            if not isinstance(feed, Feed):
                raise FeedError(f"{name}= takes the Feed itself, not a {type(feed).__name__}")
            if name == "train" and feed.replay:
                raise FeedError("train= must be a Feed without replay=True")
            if name != "train" and not feed.replay:
                raise FeedError(f"{name}= needs a Feed with replay=True, or its second pass would wait forever")
            if name != "train" and train is not None:
                require_same_ids(feed, train, None)
        # Lightning takes a hook that is not overridden to mean that there is no such data.
        for name in {"train", "val", "test", "predict"} - set(self._feeds()):
            hook = f"{name}_dataloader"
            if getattr(type(self), hook) is getattr(FeedDataModule, hook):
                setattr(self, hook, getattr(super(), hook))

    def train_dataloader(self) -> Any:
        feed, trainer, (steps, epochs) = self._ready("train"), self.trainer, self._resumed_at
        self._resumed_at = (0, 0)
        limits = [] if trainer is None else [(trainer.max_steps, steps), (trainer.max_epochs or -1, epochs)]
        return TrainingLoader(feed, is_finished=any(0 <= limit <= done for limit, done in limits))

    def val_dataloader(self) -> Feed:
        return self._ready("val")

    def test_dataloader(self) -> Feed:
        return self._ready("test")

    def predict_dataloader(self) -> Feed:
        return self._ready("predict")

    def state_dict(self) -> dict[str, Any]:
        if self.train is None:
            return {}
        steps, epochs = (0, 0) if self.trainer is None else (self.trainer.global_step, whole_epochs(self.trainer))
        return {"train": self.train.state_dict(), "steps": steps, "epochs": epochs}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # To test an earlier checkpoint must not move the training back.
        if self.train is not None and (self.trainer is None or self.trainer.state.fn == TrainerFn.FITTING):
            self.train.load_state_dict(state_dict["train"])
            self._resumed_at = state_dict["steps"], state_dict["epochs"]

    def __getstate__(self) -> NoReturn:
        raise FeedError('a Feed cannot be copied into another process; use strategy="ddp", not "ddp_spawn"')

    def _feeds(self) -> dict[str, Feed]:
        feeds = {"train": self.train, "val": self.val, "test": self.test, "predict": self.predict}
        return {name: feed for name, feed in feeds.items() if feed is not None}

    def _ready(self, name: str) -> Feed:
        """Not done in `setup`, which a subclass is likely to replace."""
        feed = self._feeds()[name]
        trainer: Any = self.trainer
        if trainer is None:
            return feed
        share = trainer.distributed_sampler_kwargs or {"rank": 0, "num_replicas": 1}
        if (feed.rank, feed.world_size) != (share["rank"], share["num_replicas"]):
            raise FeedError(
                f"{feed.name} reads as rank {feed.rank} of {feed.world_size}, but Lightning trains this process as "
                f"{share['rank']} of {share['num_replicas']}; pass Feed those as rank= and world_size=, or neither"
            )
        if trainer.overfit_batches:
            raise FeedError("overfit_batches needs the same batches in every epoch, and a feed moves on")
        attach(trainer)
        return feed
