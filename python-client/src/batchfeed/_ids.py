"""Whether a feed's ids mean what the model has learned."""

import logging
from typing import Any

from batchfeed._errors import FeedError, FingerprintChanged
from batchfeed._feed import Feed


def require_same_ids(evaluation: Feed, training: object, model: Any) -> None:
    """An evaluation feed has a config of its own, so its ids may mean something else than those the model learned."""
    if evaluation._loop.accepts_new_fingerprint:
        return
    if not isinstance(training, Feed):
        other, difference = "the model's id2label", _moved_label(evaluation, model)
    else:
        other, ours, theirs = training.name, evaluation._loop.description, training._loop.description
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


def require_same_tokens(feed: Feed, tokenizer: Any) -> None:
    """`tokenizer` is the model's, which may have further tokens."""
    if feed._loop.accepts_new_fingerprint:
        return
    try:
        ours, theirs = feed.tokenizer().get_vocab(), tokenizer.get_vocab()
    except FeedError as error:
        logging.getLogger("batchfeed").warning(
            "batchfeed: cannot compare the model's tokens with the feed's: %s", error
        )
        return
    if moved := [(id_, token) for token, id_ in ours.items() if theirs.get(token) != id_]:
        id_, token = min(moved)
        raise FingerprintChanged(
            f"{feed.name} has another tokenizer than the model: its id {id_} is {token!r}, which the model's "
            f"{f'numbers {theirs[token]}' if token in theirs else 'lacks'}. Name the model's tokenizer in the feed's "
            "config, or open the feed with accept_new_fingerprint=True if the difference is meant"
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
