"""What FeedDataModule adds to a Lightning Trainer."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import lightning
import torch
from lightning.pytorch.utilities.exceptions import SIGTERMException

from batchfeed._batch import Batch
from batchfeed._feed import Feed

_STAGES = ("ready", "started", "processed", "completed")  # Lightning counts the batches and epochs that reach each.


class TrainingLoader:
    """The feed without its `state_dict`, so that Lightning does not load the position a second time."""

    is_saved_elsewhere = True

    def __init__(self, feed: Feed, is_finished: bool) -> None:
        self.feed = feed
        self._is_finished = is_finished

    def __iter__(self) -> Iterator[Batch]:
        if self._is_finished:
            return  # Lightning would wait for a batch before it sees that it needs none.
        yield from self.feed
        if self.feed.stopped:
            raise SIGTERMException  # Lightning would count the epoch as done, and go on with empty ones.


def attach(trainer: Any) -> None:
    if not any(isinstance(each, _Steps) for each in trainer.callbacks):
        trainer.callbacks.insert(0, _Steps())
        trainer.precision_plugin.convert_input = partial(_convert, trainer.precision_plugin.convert_input)


def whole_epochs(trainer: Any) -> int:
    """Those whose last batch is trained, even if their validation and last hooks are still to come."""
    epochs = trainer.fit_loop.epoch_progress.current
    return int(epochs.started if _is_between_epochs(trainer) else epochs.processed)


def _is_between_epochs(trainer: Any) -> bool:
    batches = trainer.fit_loop.epoch_loop.batch_progress
    return bool(batches.is_last_batch and batches.current.processed == batches.current.ready)


def _convert(convert: Any, data: Any) -> Any:
    """For "bf16-true" and its like, Lightning would build the Batch anew as if it were a plain dict."""
    return data._mapped(convert) if isinstance(data, Batch) else convert(data)


class _Steps(lightning.Callback):
    def __init__(self) -> None:
        self._is_filler = False

    def on_train_batch_start(self, trainer: Any, pl_module: Any, batch: Any, batch_idx: int) -> None:
        self._is_filler = isinstance(batch, Batch) and not batch.weight

    def on_before_backward(self, trainer: Any, pl_module: Any, loss: Any) -> None:
        if self._is_filler:
            loss.register_hook(torch.zeros_like)

    def on_train_batch_end(self, trainer: Any, pl_module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        loader, loss = trainer.train_dataloader, outputs.get("loss") if isinstance(outputs, Mapping) else None
        if isinstance(batch, Batch) and isinstance(loader, TrainingLoader) and loss is not None:
            loader.feed.report(batch, loss=loss * trainer.accumulate_grad_batches)  # Lightning has divided it.

    def on_save_checkpoint(self, trainer: Any, pl_module: Any, checkpoint: dict[str, Any]) -> None:
        """Makes Lightning's counts agree with the feed's position, which is that of the last optimizer step.

        They decide which batches share an update, and when training ends. Lightning would count batches whose
        gradients the checkpoint lacks, and, as it knows no epoch's length, would go on counting into the next epoch.
        """
        if not isinstance(trainer.train_dataloader, TrainingLoader):
            return
        loop = checkpoint["loops"]["fit_loop"]
        batches = loop["epoch_loop.batch_progress"]
        count = batches["current"]["processed"]
        count -= count % trainer.accumulate_grad_batches
        if _is_between_epochs(trainer):
            count = 0
            for counts in loop["epoch_progress"].values():
                counts.update(dict.fromkeys(_STAGES, whole_epochs(trainer)))
        if trainer.lightning_module.automatic_optimization:
            loop["epoch_loop.state_dict"]["_batches_that_stepped"] = trainer.global_step  # The loggers' step.
        batches["is_last_batch"] = False
        batches["current"] = dict.fromkeys(_STAGES, count)
        batches["total"] = dict.fromkeys(_STAGES, batches["total"]["processed"])
