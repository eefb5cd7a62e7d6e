"""Hugging Face's Trainer, and the trainers that are built on it, for a feed."""

import functools
import importlib
import inspect
import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import torch
from accelerate.utils import broadcast_object_list
from transformers import Trainer, TrainerState
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, EvalLoopOutput, get_last_checkpoint

from batchfeed._batch import Batch
from batchfeed._errors import FeedError, StateMismatch
from batchfeed._feed import Feed
from batchfeed._hf_checks import require_data_parallelism, require_known_trainer, require_unsplit
from batchfeed._hf_evaluation import score
from batchfeed._hf_progress import Progress
from batchfeed._ids import require_same_ids, warn_of_misnamed_labels

__all__ = ["FeedTrainer", "with_feed"]

_STATE_FILE = "feed_state.json"
_FORMAT = 1
# Each is imported only for a trainer of that library, which is optional.
_LIBRARIES = {"trl": "batchfeed._hf_trl", "sentence_transformers": "batchfeed._hf_sentence_transformers"}


class FeedTrainer(Trainer):
    """A Trainer whose `train_dataset` is a Feed, and whose `eval_dataset` may be one with `replay=True`.

    The feed makes the batches, so the batch size, collator and DataLoader arguments have no effect. An update's loss is
    the mean over all its targets, on all ranks and accumulation steps. `compute_loss` is given the Batch, and
    returns its mean, which is reported to the feed as `loss`. Each log of the loss has the `first_batch` and the
    `last_batch` that it covers.
    """

    _stock: ClassVar[type[Trainer]] = Trainer  # Whose arguments the constructor takes.

    def __init__(self, *positional: Any, **keywords: Any) -> None:
        require_known_trainer()
        given = dict(**inspect.signature(self._stock).bind_partial(*positional).arguments, **keywords)
        require_unsplit(given.get("model"), given.get("args"))
        super().__init__(**self._constructor_arguments(given))
        require_data_parallelism(self)
        if self.args.auto_find_batch_size:
            raise FeedError("auto_find_batch_size cannot shrink a feed's batches; lower batch.max-tokens in its config")
        self.train_dataset = given.get("train_dataset")
        self.loss_is_scaled_for_ga = False
        self._progress = Progress()
        self._update_targets = 0.0
        self.add_callback(self._progress)

    def train(self, resume_from_checkpoint: str | bool | None = None, *positional: Any, **keywords: Any) -> Any:
        """Trains for `max_steps`, or else for `num_train_epochs` of the feed's epochs, which must have been posted."""
        feed = self.train_dataset
        if not isinstance(feed, Feed) or feed.replay:
            raise FeedError("FeedTrainer's train_dataset must be a Feed without replay=True")
        given: Any = self.eval_dataset
        for each in given.values() if isinstance(given, dict) else [given]:
            if isinstance(each, Feed):
                require_same_ids(each, feed, self.model)
        warn_of_misnamed_labels(feed, self.model)
        self.args.ignore_data_skip = True
        self._progress.begin(self._shared_out(feed))
        checkpoint = resume_from_checkpoint
        if checkpoint is True:
            checkpoint = get_last_checkpoint(self.args.output_dir)
        updates = self._restore(feed, Path(checkpoint)) if checkpoint else 0
        given_max_steps = self.args.max_steps
        if given_max_steps <= 0:
            self._progress.epoch_marks = list(itertools.accumulate(self._updates_left(feed), initial=updates))
            self.args.max_steps = self._progress.epoch_marks[-1]
        self._progress.is_finished = updates >= self.args.max_steps
        try:
            if self.args.max_steps == 0:
                raise FeedError(f"{feed.name} has no step before its end markers; see `batchfeed tail --rejected`")
            output = super().train(checkpoint or resume_from_checkpoint, *positional, **keywords)
        except BaseException:
            self._progress.give_back(self.state)
            raise
        finally:
            last_update, self.args.max_steps = self.args.max_steps, given_max_steps
        if given_max_steps <= 0 and self.state.global_step >= last_update:
            self._progress.pass_ends(int(self.args.num_train_epochs))
        return output

    def get_train_dataloader(self) -> Any:
        return self._progress

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        chosen: Any = self.eval_dataset if eval_dataset is None or isinstance(eval_dataset, str) else eval_dataset
        chosen = chosen[eval_dataset] if isinstance(eval_dataset, str) else chosen
        if not isinstance(chosen, Feed):
            return super().get_eval_dataloader(eval_dataset)
        if not chosen.replay:
            raise FeedError("an evaluation feed needs replay=True, or the second evaluation would wait forever")
        return self._shared_out(chosen)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        if not isinstance(test_dataset, Feed):
            return super().get_test_dataloader(test_dataset)
        if test_dataset.remainder != "pad" and test_dataset.world_size > 1:
            raise FeedError('predict() needs a feed with replay=True or remainder="pad", to reach its last batches')
        return self._shared_out(test_dataset)

    def get_batch_samples(
        self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device
    ) -> tuple[list[Any], None]:
        batches = self._progress.take(epoch_iterator, num_batches, self.state)
        if batches:
            targets = torch.tensor(sum(self._loss_terms(batch) for batch in batches if batch.weight), device=device)
            self._update_targets = float(self.accelerator.reduce(targets, "sum"))
        else:
            self.control.should_epoch_stop = True
        return batches, None

    def training_step(self, model: torch.nn.Module, inputs: Any, num_items_in_batch: Any = None) -> torch.Tensor:
        # Trainer divides a batch's mean loss by this, whoever computed it, and the ranks' gradients are then averaged.
        targets = inputs.weight * self._loss_terms(inputs) * self.args.world_size
        divisor: Any = self._update_targets / targets if targets else math.inf
        self.current_gradient_accumulation_steps = divisor
        loss = super().training_step(model, inputs, None)
        if targets and isinstance(self.train_dataset, Feed):
            self.train_dataset.report(inputs, loss=loss * divisor)
        return loss

    def log(self, logs: dict[str, float], *positional: Any, **keywords: Any) -> None:
        if "loss" in logs:
            logs.update(self._progress.since_last_log(self.state))
        super().log(logs, *positional, **keywords)

    def evaluation_loop(
        self,
        dataloader: Any,
        description: str,
        prediction_loss_only: bool | None = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> EvalLoopOutput:
        is_feed = isinstance(dataloader, Feed)
        # Given nothing to read, Trainer's own loop just readies the model.
        loader: Any = [] if is_feed else dataloader
        output = super().evaluation_loop(loader, description, prediction_loss_only, ignore_keys, metric_key_prefix)
        if not is_feed:
            return output
        require_same_ids(dataloader, self.train_dataset, self.model)
        loss_only = self.args.prediction_loss_only if prediction_loss_only is None else prediction_loss_only
        return score(self, dataloader, loss_only, ignore_keys, metric_key_prefix)

    def _constructor_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        """Trainer would demand max_steps of a data set with no length."""
        return {**given, "train_dataset": None}

    def _loss_terms(self, batch: Batch) -> int:
        """How many terms a batch's loss is the mean of."""
        return batch.target_count

    def _prepare_inputs(self, inputs: Any) -> Any:
        """A Batch stays one, so that `compute_loss` has its columns. The model gets those that its `forward` names."""
        if not isinstance(inputs, Batch):
            return super()._prepare_inputs(inputs)
        prepared = inputs._mapped(self._prepare_input)
        if prepared.columns:
            model = self.accelerator.unwrap_model(self.model, keep_torch_compile=False)
            model = model.get_base_model() if hasattr(model, "get_base_model") else model  # PEFT's wrapper.
            named = inspect.signature(model.forward).parameters
            prepared.update({name: column for name, column in prepared.columns.items() if name in named})
        return prepared

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> None:
        """With no count, a model returns its batch's mean."""

    def _save_checkpoint(self, model: torch.nn.Module, trial: Any) -> None:
        # First, so that a checkpoint which is complete by Trainer's lights has it.
        if self.args.should_save:
            folder = Path(self._get_output_dir(trial), f"{PREFIX_CHECKPOINT_DIR}-{self.state.global_step}")
            folder.mkdir(parents=True, exist_ok=True)
            saved = {"format": _FORMAT, **self._progress.saved(self.state)}
            (folder / _STATE_FILE).write_text(json.dumps(saved), encoding="utf-8")
        super()._save_checkpoint(model, trial)

    def _restore(self, feed: Feed, checkpoint: Path) -> int:
        """Returns the updates made so far."""
        if not (checkpoint / _STATE_FILE).is_file():
            raise StateMismatch(
                f"{checkpoint} has no {_STATE_FILE}, so it is not FeedTrainer's. To start from its weights, "
                "load them with from_pretrained()"
            )
        saved = json.loads((checkpoint / _STATE_FILE).read_text(encoding="utf-8"))
        if saved["format"] != _FORMAT:
            raise StateMismatch(f"a later release of batchfeed saved {checkpoint}; upgrade the Python package")
        feed.load_state_dict(saved["feed"])
        self._progress.begin(feed, saved["epochs"])
        return int(TrainerState.load_from_json(str(checkpoint / "trainer_state.json")).global_step)

    def _updates_left(self, feed: Feed) -> list[int]:
        """For each epoch still to train."""
        epochs = self.args.num_train_epochs
        if epochs != int(epochs) or epochs < 1:
            raise FeedError("num_train_epochs must be a whole number from 1; for part of an epoch, set max_steps")
        left = max(int(epochs) - self._progress.epochs(self.state), 0)
        (steps,) = broadcast_object_list([feed.epoch_steps(left)])  # An end marker may arrive between two ranks' looks.
        if len(steps) < left:
            raise FeedError(
                f"num_train_epochs needs {left} end markers from here, and {feed.name} has {len(steps)}. Post with "
                f"`--epochs {left - len(steps)} --end`, or set max_steps to train while the data arrives"
            )
        return [math.ceil(each / self.args.gradient_accumulation_steps) for each in steps]

    def _shared_out(self, feed: Feed) -> Feed:
        if (feed.rank, feed.world_size) != (self.args.process_index, self.args.world_size):
            raise FeedError(
                f"the feed reads as rank {feed.rank} of {feed.world_size}, but this is process "
                f"{self.args.process_index} of {self.args.world_size}; leave out rank= and world_size="
            )
        return feed


@functools.cache
def with_feed(trainer: type[Trainer]) -> type[Any]:
    """A subclass of `trainer` that takes a Feed as its `train_dataset`, with all the promises of FeedTrainer.

    `trainer` is TRL's SFTTrainer, DPOTrainer, KTOTrainer or RewardTrainer, SentenceTransformerTrainer, Transformers'
    Trainer, or a subclass of your own. Options that the feed would make meaningless are refused.
    """
    if not (isinstance(trainer, type) and issubclass(trainer, Trainer)):
        raise FeedError("with_feed takes a trainer's class: with_feed(DPOTrainer)(model, args=..., train_dataset=feed)")
    if issubclass(trainer, FeedTrainer):
        return trainer
    stock = next(each for each in trainer.__mro__ if each is Trainer or _library_of(each))
    module = _library_of(stock)
    known = importlib.import_module(module).TRAINERS if module else [FeedTrainer]
    adapted: type[Any] | None = next((each for each in known if each._stock is stock), None)
    if adapted is None:
        names = ", ".join(each._stock.__name__ for each in known)
        raise FeedError(f"no task makes batches for {stock.__name__}; of that library, with_feed takes {names}")
    if trainer is stock:
        return adapted
    for method in ("get_train_dataloader", "get_batch_samples"):
        if getattr(trainer, method) is not getattr(stock, method):
            raise FeedError(f"{trainer.__name__} overrides {method}, so checkpoints could not hold the feed's position")
    return type(f"Feed{trainer.__name__}", (trainer, adapted), {})  # As if it had been derived from `adapted`.


def _library_of(trainer: type) -> str | None:
    return _LIBRARIES.get(trainer.__module__.partition(".")[0])
