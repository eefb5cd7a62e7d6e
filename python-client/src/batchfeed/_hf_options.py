"""Options of TRL and sentence-transformers that shape the data. The feed has done that, so they would be ignored."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

from batchfeed._errors import FeedError


class _Rule(NamedTuple):
    accepted: tuple[object, ...]
    reason: str


_RULES = {
    "max_length": _Rule((1024, None), "the feed truncates; set max-length in its config"),
    "truncation_mode": _Rule(("keep_start",), "the feed truncates; see overflow in its config"),
    "packing_strategy": _Rule(("bfd",), "the feed packs; see batch.pack in its config"),
    "eval_packing": _Rule((None,), "an evaluation feed packs by batch.pack in its own config"),
    "shuffle_dataset": _Rule((False,), "the order is the feed's; post with --shuffle"),
    "train_sampling_strategy": _Rule(("random", "sequential"), "the feed sorts by length; see batch in its config"),
    "dataset_text_field": _Rule(("text",), "the feed reads the records; post with --field text=NAME"),
    "dataset_kwargs": _Rule((None, {}), "the feed prepares the data"),
    "eos_token": _Rule((None,), "the feed appends its own tokenizer's end token"),
    "chat_template_path": _Rule((None,), "the feed renders conversations; set chat-template in its config"),
    "assistant_only_loss": _Rule((False,), "of a conversation, the feed already labels only the assistant's turns"),
    "completion_only_loss": _Rule((None, True), "the feed never labels a prompt; to learn it, post the whole as text"),
    "precompute_ref_log_probs": _Rule((False,), "that needs all the data before the first step"),
    "sync_ref_model": _Rule((False,), "checkpoints leave the reference model out, so a resume would not be exact"),
    "batch_sampler": _Rule(
        ("batch_sampler", "no_duplicates", "no_duplicates_hashed"),
        "the feed makes the batches, and none of them holds a text twice",
    ),
    "multi_dataset_batch_sampler": _Rule(("proportional",), "the feed mixes corpora; see mix in its config"),
    "prompts": _Rule((None, {}, ""), "the feed tokenizes; add a prefix transform to its config"),
    "router_mapping": _Rule((None, {}), "the feed tokenizes every column in the same way"),
    "data_collator": _Rule((None,), "the feed pads and stacks the rows; see tensors and batch in its config"),
    "formatting_func": _Rule((None,), "the feed reads the records; see fields and sources in its config"),
}
# Nearly every script sets these, and the loss of a row does not depend on them.
_WITHOUT_EFFECT = {
    "per_device_train_batch_size": _Rule((8,), "batch.max-tokens and batch.max-sentences"),
    "per_device_eval_batch_size": _Rule((8,), "batch.max-tokens and batch.max-sentences"),
    "pad_to_multiple_of": _Rule((None, "auto"), "batch.pad-to-multiple-of"),
}


def refuse_ignored_options(args: Any, given: Mapping[str, Any], is_packed: bool) -> None:
    """`given` holds the trainer's own arguments. All that is wrong is named at once."""
    packing = _Rule((False, is_packed), "only the feed can pack, with batch.pack in the config of a causal-lm feed")
    options = {**vars(args), **given} if args else given
    refused = _broken({**_RULES, "packing": packing, "padding_free": packing}, options)
    if refused:
        raise FeedError("".join(["leave out what does not work with a feed:", *(f"\n  {a}: {b}" for a, b in refused)]))
    for name, keys in _broken(_WITHOUT_EFFECT, options):
        logging.getLogger("batchfeed").warning("batchfeed: %s has no effect; the feed's config has %s", name, keys)


def _broken(rules: Mapping[str, _Rule], options: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (name, rule.reason) for name, rule in rules.items() if name in options and options[name] not in rule.accepted
    ]
