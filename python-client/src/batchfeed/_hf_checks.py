"""What FeedTrainer refuses, because it would train or score wrongly with no error."""

import inspect
import logging
from types import CodeType
from typing import Any

import transformers
from transformers import Trainer

from batchfeed._errors import FeedError, FingerprintChanged
from batchfeed._feed import Feed

# The members of Trainer that FeedTrainer overrides or calls, with their leading parameters.
_MEMBERS = {
    "_save_checkpoint": ["model", "trial"],
    "_get_num_items_in_batch": ["batch_samples", "device"],
    "_prepare_inputs": ["inputs"],
    "_prepare_input": ["data"],
    "get_batch_samples": ["epoch_iterator", "num_batches", "device"],
    "_get_output_dir": ["trial"],
    "_wrap_model": ["model", "training"],
    "get_tp_size": [],
    "get_cp_size": [],
    "get_sp_size": [],
}
# What Trainer must go on using, or an override or a setting would be ignored.
_USED = {
    None: ["_save_checkpoint", "_get_num_items_in_batch", "get_batch_samples", "ignore_data_skip"],
    "training_step": ["current_gradient_accumulation_steps", "loss_is_scaled_for_ga", "_prepare_inputs"],
}
_SPLITS = {"tensor": "tp", "context": "cp", "sequence": "sp"}


def require_known_trainer() -> None:
    changed = [name for name, leading in _MEMBERS.items() if not _takes(name, leading)]
    for method, names in _USED.items():
        methods = [getattr(Trainer, method)] if method else [each for _, each in inspect.getmembers(Trainer)]
        used = {name for each in filter(inspect.isfunction, methods) for name in _names(inspect.unwrap(each).__code__)}
        changed += [name for name in names if name not in used]
    if changed:
        raise FeedError(
            f"FeedTrainer relies on Trainer's {', '.join(dict.fromkeys(changed))}, which Transformers "
            f"{transformers.__version__} has changed. Upgrade batchfeed, or install transformers 5.27"
        )


def require_data_parallelism(trainer: Trainer) -> None:
    if trainer.args.n_gpu > 1:
        raise FeedError("DataParallel would split a feed's batches; start a process for each GPU with torchrun")
    for kind, short in _SPLITS.items():
        _refuse_split(kind, getattr(trainer, f"get_{short}_size")())


def require_unsplit(model: Any, args: Any) -> None:
    """What shows before Trainer sets the parallelism up, which may fail with a less helpful error."""
    for kind, short in _SPLITS.items():
        for each in (model, getattr(args, "parallelism_config", None)):
            _refuse_split(kind, getattr(each, f"{short}_size", None))


def _refuse_split(kind: str, size: object) -> None:
    if isinstance(size, int) and size > 1:
        raise FeedError(
            f"under {kind} parallelism peers need the same batch, and FeedTrainer gives each process its own. "
            "Use a loop of your own, and give Feed the data-parallel rank=, world_size= and a group="
        )


def require_same_ids(evaluation: Feed, training: object, model: Any) -> None:
    """An evaluation feed has a config of its own, so its ids may mean something else than those the model learned."""
    if evaluation._accepts_new_fingerprint:
        return
    if not isinstance(training, Feed):
        other, difference = "the model's id2label", _moved_label(evaluation, model)
    else:
        other, ours, theirs = training.name, evaluation._description, training._description
        pairs = enumerate(zip(evaluation.labels, training.labels, strict=False))
        difference = next((f"label {id_} is {a!r}, not {b!r}" for id_, (a, b) in pairs if a != b), None)
        if ours.encoding != theirs.encoding:
            difference = "the tokenizer or a vocabulary is another"
        if ours.task != theirs.task:
            difference = f"the task is {ours.task}, not {theirs.task}"
    if difference:
        raise FingerprintChanged(
            f"{evaluation.name} does not match {other}: {difference}. Its scores would be wrong. Make the two agree, "
            "or open it with accept_new_fingerprint=True if the difference is meant"
        )


def warn_of_misnamed_labels(training: Feed, model: Any) -> None:
    if difference := _moved_label(training, model):
        logging.getLogger("batchfeed").warning(
            "batchfeed: %s does not match the model's id2label: %s. The saved model will misname its predictions; "
            "load it with id2label=dict(enumerate(feed.labels))",
            training.name,
            difference,
        )


def _moved_label(feed: Feed, model: Any) -> str | None:
    """Only a name that both have counts, since a model's names may be placeholders or spelled otherwise."""
    names = getattr(getattr(model, "config", None), "id2label", None) or {}
    ids = {name: int(id_) for id_, name in names.items()}
    moved = (f"{name!r} is {id_}, not {ids[name]}" for id_, name in enumerate(feed.labels) if ids.get(name, id_) != id_)
    return next(moved, None)


def _takes(method: str, leading: list[str]) -> bool:
    member = getattr(Trainer, method, None)
    return callable(member) and list(inspect.signature(member).parameters)[1 : len(leading) + 1] == leading


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
