"""Evaluation over a feed. Trainer's own loop needs equal rows on every rank, and would score the fillers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate.utils import gather_object, recursively_apply
from transformers.trainer_pt_utils import nested_numpify
from transformers.trainer_utils import EvalLoopOutput, EvalPrediction, denumpify_detensorize

from batchfeed._batch import Batch, Place
from batchfeed._errors import FeedError
from batchfeed._feed import Feed


class _Scored(NamedTuple):
    number: int
    places: list[tuple[Place, int]]
    targets: int
    loss: float | None
    logits: Any
    labels: Any


def score(trainer: Any, feed: Feed, loss_only: bool, ignore_keys: list[str] | None, prefix: str) -> EvalLoopOutput:
    if trainer.args.batch_eval_metrics or trainer.args.include_for_metrics:
        raise FeedError("batch_eval_metrics and include_for_metrics do not work with a feed; leave them unset")
    model = trainer._wrap_model(trainer.model, training=False)
    trainer.callback_handler.eval_dataloader = feed
    own = []
    for batch in feed:
        # A filler goes through the model too, since a sharded model needs every rank.
        is_scored = batch.weight and not all(batch.drawn)
        fresh = _without_drawn(batch, feed._loop.description.packed) if is_scored and any(batch.drawn) else batch
        if not is_scored:
            fresh.weight = 0.0
        loss, logits, labels = trainer.prediction_step(model, fresh, loss_only, ignore_keys=ignore_keys)
        trainer.control = trainer.callback_handler.on_prediction_step(trainer.args, trainer.state, trainer.control)
        if is_scored:
            if logits is not None and trainer.preprocess_logits_for_metrics is not None:
                logits = trainer.preprocess_logits_for_metrics(logits, labels)
            places = _fresh(zip(batch._places(), batch.parts, strict=True), batch)
            mean = None if loss is None else loss.item()
            terms = trainer._loss_terms(fresh)
            own.append(_Scored(batch.number, places, terms, mean, _numpy(logits), _numpy(labels)))
    if feed.stopped:
        raise FeedError(f"{feed.name} was stopped, so its evaluation is incomplete; stop only the training feed")

    scored: list[_Scored] = sorted(gather_object(own), key=lambda each: each.number)
    places = [place for each in scored for place in each.places]
    order = sorted(range(len(places)), key=places.__getitem__)
    predictions = _stacked([each.logits for each in scored], order)
    label_ids = _stacked([each.labels for each in scored], order)

    metrics = {}
    if trainer.compute_metrics is not None and predictions is not None and label_ids is not None:
        metrics = denumpify_detensorize(trainer.compute_metrics(EvalPrediction(predictions, label_ids)))
    losses = [(each.loss, each.targets) for each in scored if each.loss is not None and each.targets]
    if losses:
        metrics[f"{prefix}_loss"] = sum(loss * targets for loss, targets in losses) / sum(each for _, each in losses)
    metrics = {key if key.startswith(f"{prefix}_") else f"{prefix}_{key}": value for key, value in metrics.items()}
    return EvalLoopOutput(predictions, label_ids, metrics, len(places))


def _fresh(items: Iterable[Any], batch: Batch) -> list[Any]:
    return [item for item, drawn in zip(items, batch.drawn, strict=True) if not drawn]


def _without_drawn(batch: Batch, packed: bool) -> Batch:
    """A pool's rows would be scored again and again. A packed document stays where it is, but loses its labels."""
    drawn = torch.tensor(batch.drawn)
    labels = batch.get("labels")
    if packed:
        fresh = batch._mapped(lambda value: value)
        if labels is not None:
            tokens = drawn.repeat_interleave(torch.tensor(batch.lengths)).to(labels.device)
            fresh["labels"] = labels.clone()
            fresh["labels"][0, : len(tokens)][tokens] = -100
    else:
        # A preference has two rows, one in each half of the batch.
        kept = {(len(drawn) * rows,): ~drawn.repeat(rows) for rows in (1, 2)}
        fresh = batch._mapped(lambda value: value[kept[np.shape(value)[:1]]] if np.shape(value)[:1] in kept else value)
        for name, value in vars(batch).items():
            if isinstance(value, list):
                setattr(fresh, name, _fresh(value, batch))
        fresh.strings = {name: _fresh(rows, batch) for name, rows in batch.strings.items()}
    if labels is None or labels.is_floating_point():
        fresh.target_count = batch.target_count * int((~drawn).sum()) // len(drawn)
    else:
        # A model that predicts the next token has no term for a row's first.
        is_shifted = labels.ndim > 1 and int((labels != -100).sum()) != batch.target_count
        fresh.target_count = int(((fresh["labels"][:, 1:] if is_shifted else fresh["labels"]) != -100).sum())
    return fresh


def _numpy(tensors: Any) -> Any:
    return recursively_apply(nested_numpify, tensors)


def _stacked(parts: list[Any], order: list[int]) -> Any:
    """All rows in one array, padded with -100 as Trainer pads. They are put in `order` unless they are packed."""
    if not parts or parts[0] is None:
        return None
    if isinstance(parts[0], dict):
        return {key: _stacked([part[key] for part in parts], order) for key in parts[0]}
    if isinstance(parts[0], tuple | list):
        return tuple(_stacked(list(each), order) for each in zip(*parts, strict=True))
    parts = [np.atleast_1d(part) for part in parts]
    rows = sum(len(part) for part in parts)
    stacked: Any = np.full((rows, *np.max([part.shape for part in parts], axis=0)[1:]), -100, parts[0].dtype)
    destinations = np.argsort(order) if rows == len(order) else np.arange(rows)
    done = 0
    for part in parts:
        stacked[(destinations[done : done + len(part)], *map(slice, part.shape[1:]))] = part
        done += len(part)
    return stacked
