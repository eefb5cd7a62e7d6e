"""SentenceTransformerTrainer, for a feed."""

from typing import Any

import torch
from sentence_transformers import SentenceTransformerTrainer

from batchfeed._batch import Batch
from batchfeed._errors import FeedError
from batchfeed._feed import Feed
from batchfeed._hf_checks import require_known_library
from batchfeed._hf_library import LibraryFeedTrainer

_MEMBERS = {"preprocess_dataset": ["dataset"], "add_model_card_callback": [], "collect_features": ["inputs"]}
_TEXT_FEATURES = {"input_ids", "attention_mask", "token_type_ids", "modality"}


class FeedSentenceTransformerTrainer(LibraryFeedTrainer, SentenceTransformerTrainer):
    """SentenceTransformerTrainer for an `embedding` feed."""

    _stock = SentenceTransformerTrainer
    _task = "embedding"

    def __init__(self, *positional: Any, **keywords: Any) -> None:
        super().__init__(*positional, **keywords)
        loss: Any = self.loss
        if self.args.world_size > 1 and any(getattr(each, "gather_across_devices", False) for each in loss.modules()):
            raise FeedError(
                "gather_across_devices needs as many rows on every rank, and no text twice among them, which a feed "
                "does not promise. Leave it out; for more negatives, use larger batches and a Cached loss"
            )

    def _constructor_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        used = {"compute_loss": ["collect_features"]}
        require_known_library(self._stock, "sentence-transformers", ">=6.3,<7", _MEMBERS, used)
        arguments = super()._constructor_arguments(given)
        if given.get("loss") is None or isinstance(given["loss"], dict):
            raise FeedError("a feed needs one loss for all its pairs, such as loss=MultipleNegativesRankingLoss(model)")
        if given.get("model") is not None:
            _require_plain_text(given["model"])
        return arguments

    def preprocess_dataset(self, dataset: Any = None, dataset_name: str | None = None) -> Any:
        parts = list(dataset.values()) if isinstance(dataset, dict) else [dataset]
        if any(isinstance(each, Feed) for each in parts):
            return dataset
        return super().preprocess_dataset(dataset, dataset_name)

    def add_model_card_callback(self, default_args_dict: dict[str, Any]) -> None:
        """The card would quote rows of the data, and a feed has only their ids."""
        evaluation, self.eval_dataset = self.eval_dataset, None
        super().add_model_card_callback(default_args_dict)
        self.eval_dataset = evaluation

    def collect_features(self, inputs: Any) -> tuple[list[dict[str, torch.Tensor]], torch.Tensor | None]:
        if not isinstance(inputs, Batch):
            return super().collect_features(inputs)
        # A loss knows the columns only by their order, which the config's `tensors` can change.
        features, _ = super().collect_features({name: inputs[name] for name in sorted(inputs, key=_column_order)})
        longest = self.model.max_seq_length
        if longest and any(each["input_ids"].shape[1] > longest for each in features):
            self._warn_once(
                f"a batch is wider than the model's max_seq_length, at which encode() truncates. "
                f"Set max-length: {longest} in the feed's config"
            )
        labels = (inputs.columns[name] for name in self.data_collator.valid_label_columns if name in inputs.columns)
        return features, next(labels, None)


def _column_order(tensor: str) -> tuple[bool, bool, int]:
    column, place = tensor.split("_")[:2]
    return column != "anchor", column != "positive", int(place) if place.isdecimal() else 0


def _require_plain_text(model: Any) -> None:
    """Some models render a chat template around a text, or take their tokens in another form."""
    features = model.preprocess(["A text", "Another text, of more words"])
    if features.get("modality", "text") != "text" or not {"attention_mask"} <= set(features) <= _TEXT_FEATURES:
        raise FeedError(
            f"the model's {type(model[0]).__name__} module does more to a text than to tokenize and pad it, "
            "so it cannot take a feed's batches"
        )


TRAINERS = [FeedSentenceTransformerTrainer]
