"""The trainer's view of a feed."""

import importlib.util
import itertools
import logging
import re
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from batchfeed._backlog import await_backlog
from batchfeed._batch import Batch
from batchfeed._cluster import CLIENTS, Cluster
from batchfeed._decode import Decoder
from batchfeed._description import describe, trainer_group
from batchfeed._errors import FeedError, IdleTimeout, StateMismatch
from batchfeed._labels import Labels
from batchfeed._lightning import LightningLoop
from batchfeed._loaders import NO_WORKERS, refuse_unsafe_loader
from batchfeed._prefetch import Prefetcher, Step
from batchfeed._probe import probing
from batchfeed._ranks import Ranks, Vote
from batchfeed._reader import Reader, Share
from batchfeed._report import DEFAULT_TRAINER, Reporter
from batchfeed._reporting import Reporting
from batchfeed._review import EpochReview
from batchfeed._sequence import Position, Sequence
from batchfeed._sieve import Sieve, emptied_batches
from batchfeed._state import State, fingerprint_changed
from batchfeed._threads import Threads
from batchfeed._tokenizer import tokenizer_of

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

_HAS_TORCH = importlib.util.find_spec("torch") is not None
if TYPE_CHECKING or _HAS_TORCH:
    import torch
    from torch.utils.data import IterableDataset
else:
    from collections.abc import Iterable as IterableDataset

_log = logging.getLogger("batchfeed")
# How long a wait goes without looking for stop(), the timeout and the other ranks.
_ROUND_SECONDS = 0.1
_IDLE_NOTICE_SECONDS = 15.0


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
            step with copies whose `weight` is 0.
        replay: Read the same epoch, padded, on every iteration. "all" reads every whole epoch as one.
        idle_timeout: Seconds to wait for a step before raising IdleTimeout. None waits for ever.
        accept_new_fingerprint: Go on even though the tokenizer, a vocabulary or the labels have changed.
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
        self._kafka_group = trainer_group(name, trainer or DEFAULT_TRAINER)
        self._trainer = None if replay else trainer
        self._given_ranks = rank, world_size, group
        self._fixed_ranks: Ranks | None = None
        self._device = None if device is None else torch.device(device)
        self._idle_timeout = idle_timeout
        self._accepts_new_fingerprint = accept_new_fingerprint
        self._prefetch = prefetch
        self._stop_requested = False
        self._stopped = False
        self._is_loaded = False
        self._was_ever_loaded = False
        self._asked_start = start
        self._last_end: int | None = None  # Where a replay stops.
        self._lightning: LightningLoop | None = None
        self._reading_thread: int | None = None
        self._warned: set[str] = set()
        self._reporting = Reporting(self._cluster, f"{name}.batchfeed-reports", self._trainer)
        self._threads = Threads(reporting=self._reporting)
        weakref.finalize(self, self._threads.close)
        CLIENTS[self] = self._cluster.bootstrap

        with probing(self._cluster, self._kafka_group) as probe:
            self._description = describe(probe, name)
            self._start = Sequence(probe, self._description).locate(start)
        self._position = self._start
        wrap = torch.from_numpy if format == "torch" else lambda array: array
        self._decoder = Decoder(self._cluster, self._description, wrap)
        self._labels = Labels(self._cluster, self._description, on_new_labels)

    @property
    def labels(self) -> list[str]:
        """The label names, in the order of their ids. It starts as the feed's newest list, and only grows."""
        return list(self._labels.names)

    @property
    def rank(self) -> int:
        return self._ranks.rank

    @property
    def world_size(self) -> int:
        return self._ranks.world_size

    @property
    def stopped(self) -> bool:
        """Whether `stop()`, on this rank or another, has ended an iteration."""
        return self._stopped

    def __iter__(self) -> Iterator[Batch]:
        refuse_unsafe_loader()
        return self._epoch()

    def steps(self) -> int:
        """The steps from here to the last end marker posted so far; with `replay`, those of one iteration."""
        return sum(self.epoch_steps())

    def epoch_steps(self, limit: int | None = None) -> list[int]:
        """The steps of each coming iteration whose end marker has been posted, or of the first `limit` of them."""
        position = self._start if self.replay and not self._is_loaded else self._position
        number = position.number
        counts = []
        ends = self._coming_ends(position, None if self.replay == "all" else 1 if self.replay else limit)
        may_skip = ends and self.world_size == 1
        skipped = emptied_batches(self._cluster, self.name, self._decoder, number, ends[-1]) if may_skip else []
        for end in ends:
            whole, left = divmod(end - number - sum(number <= each < end for each in skipped), self.world_size)
            padded = left > 0 and self.remainder == "pad"
            counts.append(whole + padded)
            number = end if padded else end - left
        if not position.ends and not counts and limit != 0:
            _log.warning("%s has no whole epoch yet; post a corpus with --end", self.name)
        return [sum(counts)] if self.replay and counts else counts

    def state_dict(self, after: Batch | None = None) -> dict[str, Any]:
        """The position after the last step handed out, whatever the Feed has prefetched. Plain JSON values.

        A loop that takes batches ahead of training them passes the last one that it has trained as `after`.
        """
        if after is not None:
            position = getattr(after, "_after", None)
            _require(position is not None, "after takes a Batch as this Feed gave it")
            return self._state_at(Position._make(position or ()))
        if self._reading_thread not in (None, threading.get_ident()):
            self._warn(
                f"another thread reads {self.name}. If it reads ahead of the training, a resume from this state skips "
                "batches; save state_dict(after=batch) with the last batch trained"
            )
        return self._state_at(self._trained())

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes on from a saved position, on any world size. Every rank loads the same state."""
        state = State.from_dict(state_dict)
        description = state.require_resumable(self._cluster, self.name, self._accepts_new_fingerprint)
        self._description = description
        self._labels.resume(description, state.label_count)
        self._is_loaded = self._was_ever_loaded = True
        self._return_to(state.position)

    def report(self, batch: Batch, /, **numbers: Any) -> None:
        """Shows named numbers, such as `loss=`, in `batchfeed status` and on the feed's page.

        Each is one number for the batch or one for each row; a tensor may be on any device. This never waits and never
        raises. It does nothing for a filler, or with `trainer=None` or `replay`.
        """
        self._reporting.add(batch, numbers)

    def tokenizer(self) -> "PreTrainedTokenizerFast":
        """The feed's own, as a Hugging Face tokenizer: it gives the feed's ids, and has its chat template."""
        return tokenizer_of(self._cluster, self._description)

    def stop(self) -> None:
        """Ends this and every later iteration, on all ranks after the same step. Safe in a signal handler."""
        self._stop_requested = True

    def close(self) -> None:
        """Ends the background threads and their connections. The position stays, and iterating reconnects."""
        self._threads.close()

    def __enter__(self) -> "Feed":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise FeedError(NO_WORKERS)

    def __repr__(self) -> str:
        return f"Feed({self.name!r}, next batch {self._position.number})"

    @property
    def _ranks(self) -> Ranks:
        return self._fixed_ranks or Ranks.find(*self._given_ranks)

    def _coming_ends(self, position: Position, limit: int | None = None) -> list[int]:
        await_backlog(self._cluster, self._description)
        with probing(self._cluster, self._kafka_group) as probe:
            return list(itertools.islice(Sequence(probe, self._description).coming_ends(position), limit))

    def _epoch(self) -> Iterator[Batch]:
        self._begin()
        while (step := self._await_step()) is not None:
            self._reading_thread = threading.get_ident()
            if step.batch is None:
                self._pass(step)
                if step.after.ends == self._last_end:
                    self._return_to(self._start)
                elif self.replay:
                    continue
                return
            if step.is_skipped:
                if self._lightning:
                    self._lightning.skip(self._position, step.after)
                self._pass(step)
                continue
            batch = step.batch if self._device is None else step.batch.to(self._device)
            batch._after = (step.after.number, step.after.ends)
            if self._lightning and self._lightning.reads_ahead:
                # It starts on this batch as it asks for the next. If it never asks, this one must come again.
                before = self._position
                yield batch
                if self._position == before:
                    self._trained()
                    self._pass(step)
            else:
                self._trained()
                self._pass(step)
                yield batch

    def _pass(self, step: Step) -> None:
        if self._threads.prefetcher:
            self._threads.prefetcher.pop()
        self._move_to(step.after)
        for warning in step.warnings:
            self._warn(warning)

    def _begin(self) -> None:
        ranks = Ranks.find(*self._given_ranks)
        if ranks != self._fixed_ranks:  # As when a batch was looked at before the process group was made.
            self._threads.close()
            self._agree_on_start(ranks)
            self._fixed_ranks = ranks
        if self.replay and not self._is_loaded:
            self._return_to(self._start)
        self._is_loaded = False
        if self.replay:
            self._threads.end_prefetch()
            ends = len(self._coming_ends(self._position)) if self.replay == "all" else 1
            self._last_end = self._position.ends + max(*ranks.gather(ends), 1)
            return
        if self._trained() != self._position:  # Lightning stopped with gradients that no step applied.
            self._return_to(self._trained())
        lightning = LightningLoop.find()
        is_placed = self._was_ever_loaded or self._asked_start != "beginning"
        if lightning and (state := lightning.state_to_load(self.name, is_placed)):
            self.load_state_dict(state)
        self._lightning = lightning

    def _agree_on_start(self, ranks: Ranks) -> None:
        """A rank that looked a moment later may have seen a newer batch, or one more end before the same batch."""
        is_needed = self.replay or not self._is_loaded
        if is_needed and self._asked_start == "newest" and ranks.world_size > 1 and not ranks.can_talk:
            raise FeedError(
                "ranks can agree on the newest batch only through torch.distributed. Initialise it, or load "
                "one rank's state_dict() on all of them"
            )
        found = ranks.gather((self._asked_start, self._start))
        latest = max(start for asked, start in found if asked == self._asked_start)
        if self._position == self._start and not self._is_loaded:
            self._position = latest
        self._start = latest

    def _trained(self) -> Position:
        return self._lightning.trained(self._position) if self._lightning else self._position

    def _state_at(self, position: Position) -> dict[str, Any]:
        topic_id, fingerprint = self._description.batches_topic_id, self._description.fingerprint
        return State(self.name, topic_id, fingerprint, *position, self._labels.told).to_dict()

    def _return_to(self, position: Position) -> None:
        self._lightning = None
        self._threads.end_prefetch()
        self._move_to(position)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            _log.warning("batchfeed: %s", message)

    def _move_to(self, position: Position) -> None:
        self._position = position
        if self._threads.reporter:
            self._threads.reporter.number = position.number

    def _prefetcher(self) -> Prefetcher:
        threads = self._threads
        if threads.prefetcher is None:
            share = Share(self.rank, self.world_size, pad=self.remainder == "pad")
            reader = Reader(self._cluster, self._kafka_group, self._description, share)
            review = EpochReview(self._cluster, self._description) if self.rank == 0 else None
            sieve = Sieve(self._cluster, self._description, self._decoder, needs_fillers=self.world_size > 1)
            threads.prefetcher = Prefetcher(
                reader, self._decoder, sieve, review, self._position, self._prefetch, self._last_end
            )
            if self._trainer and self.rank == 0 and threads.reporter is None:
                number, resumes = self._position.number, self._was_ever_loaded or self._position != self._start
                threads.reporter = Reporter(
                    self._cluster, self._description, self._trainer, self.world_size, number, resumes
                )
            self._reporting.begin(self._ranks, self._position.number, threads.reporter)
        return threads.prefetcher

    def _await_step(self) -> Step | None:
        """The next step once every rank has it, or None once any was told to stop."""
        since = time.monotonic()
        while not self._stopped:
            prefetcher = self._prefetcher()
            head = self._checked(prefetcher.peek(_ROUND_SECONDS))
            if prefetcher.is_seeking:
                since = time.monotonic()
            if head is None and self.rank == 0 and time.monotonic() - since >= _IDLE_NOTICE_SECONDS:
                self._warn(
                    f"{self.name} has no batch ready, so this waits for more sentences. To end an iteration, post "
                    "with end=True or --end; `batchfeed status` shows whether the feed runs"
                )
            error = head if isinstance(head, Exception) else None
            is_late = self._idle_timeout is not None and time.monotonic() - since >= self._idle_timeout
            needs_labels = isinstance(head, Step) and self._labels.are_needed_by(head, self._ranks)
            own = Vote(error is not None, self._stop_requested, head is None and is_late, head is None, needs_labels)
            outcome = self._ranks.vote(own, self._position)
            if outcome.diverged:
                raise StateMismatch(f"the ranks are at different places in {self.name}; load the same state on each")
            if outcome.stopped:
                self._stopped = True
            elif outcome.failed:
                self._fail(error)
            elif outcome.timed_out:
                raise IdleTimeout(f"{self.name} had no step from batch {self._position.number} within idle_timeout")
            elif isinstance(head, Step) and not outcome.waiting:
                if outcome.needs_labels:
                    self._labels.grow(head, self._ranks)
                return head
        return None

    def _checked(self, head: Step | Exception | None) -> Step | Exception | None:
        batch = head.batch if isinstance(head, Step) else None
        if batch is None or batch.fingerprint == self._description.fingerprint or self._accepts_new_fingerprint:
            return head
        return fingerprint_changed(f"between batch {batch.number} of {self.name} and what this trainer began with")

    def _fail(self, error: Exception | None) -> NoReturn:
        self._threads.end_prefetch()
        portable = error if error is None or isinstance(error, FeedError) else FeedError(f"a rank failed: {error!r}")
        errors = self._ranks.gather(portable)
        raise error or next(each for each in errors if each)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)
