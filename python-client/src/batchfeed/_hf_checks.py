"""What FeedTrainer refuses, because it would train or score wrongly with no error."""

import inspect
from collections.abc import Mapping
from importlib.metadata import version
from types import CodeType
from typing import Any

from packaging.specifiers import SpecifierSet
from transformers import Trainer

from batchfeed._errors import FeedError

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
    _require_members(Trainer, "transformers", _MEMBERS, _USED, "5.27")


def require_known_library(
    trainer: type, package: str, versions: str, members: Mapping[str, list[str]], used: Mapping[Any, list[str]]
) -> None:
    """Another major version may want other tensors, or have options that the feed would ignore."""
    if not SpecifierSet(versions).contains(version(package), prereleases=True):
        raise FeedError(
            f"with_feed knows the batches and options of {package}{versions}, and this is {version(package)}. "
            "Upgrade batchfeed, or install such a version"
        )
    _require_members(trainer, package, members, used, versions.partition(",")[0].removeprefix(">="))


def _require_members(
    trainer: type, package: str, members: Mapping[str, list[str]], used: Mapping[Any, list[str]], known: str
) -> None:
    changed = [name for name, leading in members.items() if not _takes(trainer, name, leading)]
    for method, names in used.items():
        methods = [getattr(trainer, method)] if method else [each for _, each in inspect.getmembers(trainer)]
        found = {name for each in filter(inspect.isfunction, methods) for name in _names(inspect.unwrap(each).__code__)}
        changed += [name for name in names if name not in found]
    if changed:
        raise FeedError(
            f"batchfeed relies on {trainer.__name__}'s {', '.join(dict.fromkeys(changed))}, which {package} "
            f"{version(package)} has changed. Upgrade batchfeed, or install {package} {known}"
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


def _takes(trainer: type, method: str, leading: list[str]) -> bool:
    member = getattr(trainer, method, None)
    return callable(member) and list(inspect.signature(member).parameters)[1 : len(leading) + 1] == leading


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
