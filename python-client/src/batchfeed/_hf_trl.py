"""TRL's trainers, for a feed. Their losses and models are untouched; only the data comes from elsewhere."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from accelerate.utils import recursively_apply
from datasets import Dataset
from trl.trainer.dpo_trainer import DPOTrainer
from trl.trainer.kto_trainer import KTOTrainer
from trl.trainer.reward_trainer import RewardTrainer
from trl.trainer.sft_trainer import SFTTrainer

from batchfeed._batch import Batch
from batchfeed._feed import Feed
from batchfeed._hf_checks import require_known_library
from batchfeed._hf_library import LibraryFeedTrainer

# The constructors demand a Dataset and look at its first row. On seeing a conversation, SFTTrainer teaches generate()
# to stop at the end of the chat template's turn.
_STAND_IN = Dataset.from_list([{"messages": [{"role": "user", "content": ""}]}])


class _TrlFeedTrainer(LibraryFeedTrainer):
    _metrics: dict[str, defaultdict[str, list[float]]]

    def _constructor_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        require_known_library(self._stock, "trl", ">=1.20,<2", {"_prepare_dataset": ["dataset"]}, {"log": ["_metrics"]})
        self._metric_weights: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        return {**super()._constructor_arguments(given), "train_dataset": _STAND_IN}

    def _prepare_dataset(self, dataset: Any, *positional: Any, **keywords: Any) -> Any:
        if dataset is _STAND_IN or isinstance(dataset, Feed):
            return dataset
        return super()._prepare_dataset(dataset, *positional, **keywords)  # type: ignore[misc]

    def training_step(self, model: torch.nn.Module, inputs: Any, num_items_in_batch: Any = None) -> torch.Tensor:
        with self._measuring(inputs, "train"):
            return super().training_step(model, inputs, num_items_in_batch)

    def prediction_step(self, model: torch.nn.Module, inputs: Any, *positional: Any, **keywords: Any) -> Any:
        with self._measuring(inputs, "eval"):
            return super().prediction_step(model, inputs, *positional, **keywords)

    def log(self, logs: dict[str, float], *positional: Any, **keywords: Any) -> None:
        """TRL would take the plain mean of its steps' metrics, but a feed's batches differ in size."""
        mode = "train" if self.model is not None and self.model.training else "eval"
        for name, values in self._metrics[mode].items():
            weights = self._metric_weights.pop((mode, name), [])
            if len(weights) == len(values) > 1 and any(weights):
                values[:] = [float(np.average(values, weights=weights))]
        super().log(logs, *positional, **keywords)

    @contextmanager
    def _measuring(self, inputs: Any, mode: str) -> Iterator[None]:
        """TRL gathers its metrics, and KTO's KL term, as if all ranks had as many rows and none had a filler."""
        if not isinstance(inputs, Batch):
            yield
            return
        gather = self.accelerator.gather
        terms = self._loss_terms(inputs) if inputs.weight else 0
        if self.args.world_size > 1:
            every = gather(torch.tensor([terms], device=self.args.device)).tolist()
            terms = sum(every)
            ranks = [rank for rank, each in enumerate(every) if each or not terms]
            self.accelerator.gather = partial(recursively_apply, partial(_gather_uneven, gather, ranks))
        try:
            yield
        finally:
            vars(self.accelerator).pop("gather", None)
        for name, values in self._metrics[mode].items():
            weights = self._metric_weights[mode, name]
            weights += [terms] * (len(values) - len(weights))


def _gather_uneven(gather: Any, ranks: list[int], tensor: torch.Tensor) -> torch.Tensor:
    """The rows that those ranks have, end to end."""
    if tensor.ndim == 0:
        gathered: torch.Tensor = gather(tensor.detach())[ranks]
        return gathered
    counts = gather(torch.tensor([len(tensor)], device=tensor.device)).tolist()
    padded = tensor.new_zeros(max(counts), *tensor.shape[1:])
    padded[: len(tensor)] = tensor.detach()
    parts = gather(padded).chunk(len(counts))
    return torch.cat([parts[rank][: counts[rank]] for rank in ranks])


class FeedSFTTrainer(_TrlFeedTrainer, SFTTrainer):
    """SFTTrainer for a `causal-lm` feed."""

    _stock = SFTTrainer
    _task = "causal-lm"

    def _loss_terms(self, batch: Batch) -> int:
        return batch.target_count


class FeedDPOTrainer(_TrlFeedTrainer, DPOTrainer):
    """DPOTrainer for a `preference` feed."""

    _stock = DPOTrainer
    _task = "preference"


class FeedKTOTrainer(_TrlFeedTrainer, KTOTrainer):
    """KTOTrainer for a `feedback` feed."""

    _stock = KTOTrainer
    _task = "feedback"

    def training_step(self, model: torch.nn.Module, inputs: Any, num_items_in_batch: Any = None) -> torch.Tensor:
        if self.calculate_KL and inputs.weight and len(inputs.ids) == 1:
            self._warn_once(
                "a batch has one row, so KTO has no other answer to estimate its KL term from. If that happens often, "
                "raise window.min-sentences or batch.max-tokens in the feed's config"
            )
        return super().training_step(model, inputs, num_items_in_batch)


class FeedRewardTrainer(_TrlFeedTrainer, RewardTrainer):
    """RewardTrainer for a `preference` feed."""

    _stock = RewardTrainer
    _task = "preference"

    def _prepare_inputs(self, inputs: Any) -> Any:
        prepared = super()._prepare_inputs(inputs)
        if isinstance(prepared, Batch):
            prepared.pop("completion_mask", None)
            # The model scores the last token that is not its own padding token, and the feed's may be another.
            padding = self.accelerator.unwrap_model(self.model).config.get_text_config().pad_token_id
            prepared["input_ids"] = prepared["input_ids"].masked_fill(prepared["attention_mask"] == 0, padding)
        return prepared


TRAINERS = [FeedSFTTrainer, FeedDPOTrainer, FeedKTOTrainer, FeedRewardTrainer]
