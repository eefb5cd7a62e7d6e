"""Train from a batchfeed feed, and post sentences to it."""

from typing import TYPE_CHECKING

from batchfeed._batch import Batch
from batchfeed._changes import add_labels, set_mix
from batchfeed._errors import (
    BadSentence,
    FeedError,
    FingerprintChanged,
    IdleTimeout,
    PositionLost,
    StateMismatch,
    UnknownFeed,
    Unreachable,
)
from batchfeed._forget import forget
from batchfeed._ordering import in_posting_order
from batchfeed._post import Poster, post
from batchfeed._trace import trace
from batchfeed._up import Stack, up

if TYPE_CHECKING:
    from batchfeed._feed import Feed
else:

    def __getattr__(name: str) -> object:
        # Feed imports PyTorch, which a process that only posts should not wait for.
        if name == "Feed":
            from batchfeed._feed import Feed

            return Feed
        raise AttributeError(f"module 'batchfeed' has no attribute {name!r}")


__all__ = [
    "BadSentence",
    "Batch",
    "Feed",
    "FeedError",
    "FingerprintChanged",
    "IdleTimeout",
    "PositionLost",
    "Poster",
    "Stack",
    "StateMismatch",
    "UnknownFeed",
    "Unreachable",
    "add_labels",
    "forget",
    "in_posting_order",
    "post",
    "set_mix",
    "trace",
    "up",
]
