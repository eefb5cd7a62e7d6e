"""The trainer's view of a feed."""

import importlib.util
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from batchfeed._batch import Batch
from batchfeed._cluster import Cluster
from batchfeed._errors import FeedError
from batchfeed._loaders import NO_WORKERS, refuse_unsafe_loader
from batchfeed._position_reporter import DEFAULT_TRAINER
from batchfeed._sequence import Position
from batchfeed._state import State
from batchfeed._step_loop import StepLoop
from batchfeed._tokenizer import tokenizer_of

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

_HAS_TORCH = importlib.util.find_spec("torch") is not None
if TYPE_CHECKING or _HAS_TORCH:
    import torch
    from torch.utils.data import IterableDataset
else:
    from collections.abc import Iterable as IterableDataset


class Feed(IterableDataset[Batch]):
    """A feed's batches, for one rank. An iteration waits while the feed is idle and ends at an `end` marker.

    Args:
        name: The feed's `name` in its config.
        bootstrap, registry: Kafka's address and the schema registry's URL. By default, those of the local stack.
        rank, world_size: Both or neither. By default, torch.distributed's when reading begins.
        group: A gloo process group of all who read in step, if that is not the whole job.
        device: Where the tensors are put.
        format: "torch", or "numpy", which needs no PyTorch.
        start: "beginning", "oldest" (that is kept), "newest" or a batch's number. A loaded state replaces it.
        remainder: For fewer batches than ranks before an end: "carry" them into the next iteration, or "pad" a last
            step with filler batches, whose `weight` is 0.
        replay: Read the same epoch, padded, on every iteration. "all" reads every whole epoch as one.
        idle_timeout: Seconds to wait for a step before raising IdleTimeout. None waits forever.
        accept_new_fingerprint: Continue even though the tokenizer, a vocabulary or the labels have changed.
        on_new_labels: Called with the added names, on every rank, before the first step that can hold one.
        prefetch: Batches decoded ahead.
        trainer: The name under which `batchfeed status` shows this position. None reports nothing.
        kafka_settings: More settings for librdkafka, such as those of SASL and TLS.
        registry_settings: More settings for Confluent's registry client.
    """

    def __init__(
        self,
        name: str,
        *,
        bootstrap: str | None = None,
        registry: str | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        group: Any = None,
        device: Any = None,
        format: Literal["torch", "numpy"] = "torch",
        start: Literal["beginning", "oldest", "newest"] | int = "beginning",
        remainder: Literal["carry", "pad"] = "carry",
        replay: bool | Literal["all"] = False,
        idle_timeout: float | None = None,
        accept_new_fingerprint: bool = False,
        on_new_labels: Callable[[list[str]], object] | None = None,
        prefetch: int = 4,
        trainer: str | None = DEFAULT_TRAINER,
        kafka_settings: Mapping[str, Any] | None = None,
        registry_settings: Mapping[str, Any] | None = None,
    ) -> None:
        _require((rank is None) == (world_size is None), "give both rank and world_size, or neither")
        _require(rank is None or 0 <= rank < (world_size or 0), "rank must be from 0 to world_size - 1")
        _require(format in ("torch", "numpy"), 'format must be "torch" or "numpy"')
        _require(format == "torch" or device is None, 'device needs format="torch"')
        _require(
            start in ("beginning", "oldest", "newest") or (type(start) is int and start >= 0),
            'start must be "beginning", "oldest", "newest" or the number of a batch',
        )
        _require(remainder in ("carry", "pad"), 'remainder must be "carry" or "pad"')
        _require(not isinstance(replay, str) or replay == "all", 'replay must be True, False or "all"')
        _require(on_new_labels is None or callable(on_new_labels), "on_new_labels must be a function")
        _require(idle_timeout is None or idle_timeout > 0, "idle_timeout must be above 0, or None")
        _require(prefetch >= 1, "prefetch must be at least 1")
        _require(trainer is None or re.fullmatch(r"[\w.-]+", trainer), "trainer takes letters, digits, '.', '_', '-'")
        if format == "torch" and not _HAS_TORCH:
            raise ImportError('PyTorch is not installed; install it, or pass format="numpy"')

        self.name = name
        self.replay = replay
        self.remainder = "pad" if replay else remainder
        self._cluster = Cluster.at(bootstrap, registry, kafka_settings, registry_settings)
        self._loop = StepLoop(
            self._cluster,
            name,
            ranks=(rank, world_size, group),
            wrap=torch.from_numpy if format == "torch" else lambda array: array,
            device=None if device is None else torch.device(device),
            start=start,
            pads=self.remainder == "pad",
            replay=replay,
            idle_timeout=idle_timeout,
            accepts_new_fingerprint=accept_new_fingerprint,
            on_new_labels=on_new_labels,
            prefetch=prefetch,
            trainer=trainer,
        )

    @property
    def labels(self) -> list[str]:
        """The label names, in the order of their ids. It starts as the feed's newest labels, and only grows."""
        return list(self._loop.labels.names)

    @property
    def rank(self) -> int:
        return self._loop.ranks.rank

    @property
    def world_size(self) -> int:
        return self._loop.ranks.world_size

    @property
    def stopped(self) -> bool:
        """Whether `stop()`, on this rank or another, has ended an iteration."""
        return self._loop.stopped

    def __iter__(self) -> Iterator[Batch]:
        refuse_unsafe_loader()
        return self._loop.epoch()

    def steps(self) -> int:
        """The steps from here to the last end marker posted so far; with `replay`, those of one iteration."""
        return sum(self.epoch_steps())

    def epoch_steps(self, limit: int | None = None) -> list[int]:
        """The steps of each coming iteration whose end marker has been posted, or of the first `limit` of them."""
        return self._loop.epoch_steps(limit)

    def state_dict(self, after: Batch | None = None) -> dict[str, Any]:
        """The position after the last step handed out, whatever the Feed has prefetched. Plain JSON values.

        A loop that takes batches ahead of training them passes the last one that it has trained as `after`.
        """
        if after is None:
            return self._loop.state()
        position = getattr(after, "_after", None)
        _require(position is not None, "after takes a Batch as this Feed gave it")
        return self._loop.state_at(Position._make(position or ()))

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Continues from a saved position, on any world size. Every rank loads the same state."""
        self._loop.load(State.from_dict(state_dict))

    def report(self, batch: Batch, /, **numbers: Any) -> None:
        """Shows named numbers, such as `loss=`, in `batchfeed status` and on the feed's page.

        Each is one number for the batch or one for each row; a tensor may be on any device. This never waits and never
        raises. It does nothing for a filler, or with `trainer=None` or `replay`.
        """
        self._loop.reporting.add(batch, numbers)

    def tokenizer(self) -> "PreTrainedTokenizerFast":
        """The feed's own, as a Hugging Face tokenizer: it gives the feed's ids, and has its chat template."""
        return tokenizer_of(self._cluster, self._loop.description)

    def stop(self) -> None:
        """Ends this and every later iteration, on all ranks after the same step. Safe in a signal handler."""
        self._loop.stop_requested = True

    def close(self) -> None:
        """Ends the background threads and their connections. The position stays, and iterating reconnects."""
        self._loop.close()

    def __enter__(self) -> "Feed":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise FeedError(NO_WORKERS)

    def __repr__(self) -> str:
        return f"Feed({self.name!r}, next batch {self._loop.position.number})"


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)
