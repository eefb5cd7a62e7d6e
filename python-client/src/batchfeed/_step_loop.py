"""Hands out a feed's steps in agreement with the other ranks, and keeps the position."""

import itertools
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Literal, NoReturn

from batchfeed._backlog import await_backlog
from batchfeed._batch import Batch
from batchfeed._cluster import CLIENTS, Cluster
from batchfeed._decode import Decoder
from batchfeed._description import describe, trainer_group
from batchfeed._errors import FeedError, IdleTimeout, StateMismatch
from batchfeed._labels import Labels
from batchfeed._lightning import LightningLoop
from batchfeed._position_reporter import DEFAULT_TRAINER, Reporter
from batchfeed._prefetch import Prefetcher, Step
from batchfeed._probe import probing
from batchfeed._ranks import Ranks, Vote
from batchfeed._reader import Reader, Share
from batchfeed._reporting import Reporting
from batchfeed._review import EpochReview
from batchfeed._sequence import Position, Sequence
from batchfeed._sieve import Sieve, emptied_batches
from batchfeed._state import State, fingerprint_changed
from batchfeed._threads import Threads
from batchfeed._warn_once import WarnOnce

# How long a wait goes without looking for stop(), the timeout and the other ranks.
_ROUND_SECONDS = 0.1
_IDLE_NOTICE_SECONDS = 15.0


class StepLoop:
    """Feed documents and checks the arguments. `wrap` turns an array into a tensor."""

    def __init__(
        self,
        cluster: Cluster,
        name: str,
        *,
        ranks: tuple[int | None, int | None, Any],
        wrap: Callable[[Any], Any],
        device: Any,
        start: str | int,
        pads: bool,
        replay: bool | Literal["all"],
        idle_timeout: float | None,
        accepts_new_fingerprint: bool,
        on_new_labels: Callable[[list[str]], object] | None,
        prefetch: int,
        trainer: str | None,
    ) -> None:
        self.accepts_new_fingerprint = accepts_new_fingerprint
        self.stop_requested = False
        self.stopped = False
        self._cluster = cluster
        self._name = name
        self._kafka_group = trainer_group(name, trainer or DEFAULT_TRAINER)
        self._trainer = None if replay else trainer
        self._given_ranks = ranks
        self._fixed_ranks: Ranks | None = None
        self._device = device
        self._pads = pads
        self._replay = replay
        self._idle_timeout = idle_timeout
        self._prefetch = prefetch
        self._is_loaded = False
        self._was_ever_loaded = False
        self._asked_start = start
        self._last_end: int | None = None  # Where a replay stops.
        self._lightning: LightningLoop | None = None
        self._reading_thread: int | None = None
        self._warn = WarnOnce()

        with probing(cluster, self._kafka_group) as probe:
            self.description = describe(probe, name)
            self._start = Sequence(probe, self.description).locate(start)
        self.position = self._start
        self.labels = Labels(cluster, self.description, on_new_labels)
        self.reporting = Reporting(cluster, self.description.reports_topic, self._trainer)
        self._decoder = Decoder(cluster, self.description, wrap)
        self._threads = Threads(reporting=self.reporting)
        # Tied to this and not to the Feed, which an iteration may outlive.
        weakref.finalize(self, self._threads.close)
        CLIENTS[self] = cluster.bootstrap

    @property
    def ranks(self) -> Ranks:
        return self._fixed_ranks or Ranks.find(*self._given_ranks)

    def epoch_steps(self, limit: int | None) -> list[int]:
        position = self._start if self._replay and not self._is_loaded else self.position
        number, world_size = position.number, self.ranks.world_size
        counts = []
        ends = self._coming_ends(position, None if self._replay == "all" else 1 if self._replay else limit)
        may_skip = ends and world_size == 1
        skipped = emptied_batches(self._cluster, self._name, self._decoder, number, ends[-1]) if may_skip else []
        for end in ends:
            whole, left = divmod(end - number - sum(number <= each < end for each in skipped), world_size)
            padded = left > 0 and self._pads
            counts.append(whole + padded)
            number = end if padded else end - left
        if not position.ends and not counts and limit != 0:
            self._warn(f"{self._name} has no whole epoch yet; post a corpus with end=True or --end")
        return [sum(counts)] if self._replay and counts else counts

    def state(self) -> dict[str, Any]:
        if self._reading_thread not in (None, threading.get_ident()):
            self._warn(
                f"another thread reads {self._name}. If it reads ahead of the training, a resume from this "
                "state skips batches; save state_dict(after=batch) with the last batch trained"
            )
        return self.state_at(self._trained())

    def load(self, state: State) -> None:
        self.description = state.require_resumable(self._cluster, self._name, self.accepts_new_fingerprint)
        self.labels.resume(self.description, state.label_count)
        self._is_loaded = self._was_ever_loaded = True
        self.return_to(state.position)

    def close(self) -> None:
        self._threads.close()

    def state_at(self, position: Position) -> dict[str, Any]:
        topic_id, fingerprint = self.description.batches_topic_id, self.description.fingerprint
        return State(self._name, topic_id, fingerprint, *position, self.labels.told).to_dict()

    def return_to(self, position: Position) -> None:
        self._lightning = None
        self._threads.end_prefetch()
        self._move_to(position)

    def epoch(self) -> Iterator[Batch]:
        self._begin()
        while (step := self._await_step()) is not None:
            self._reading_thread = threading.get_ident()
            if step.batch is None:
                self._pass(step)
                if step.after.ends == self._last_end:
                    self.return_to(self._start)
                elif self._replay:
                    continue
                return
            if step.is_skipped:
                if self._lightning:
                    self._lightning.skip(self.position, step.after)
                self._pass(step)
                continue
            batch = step.batch if self._device is None else step.batch.to(self._device)
            batch._after = (step.after.number, step.after.ends)
            if self._lightning and self._lightning.reads_ahead:
                # It starts on this batch as it asks for the next. If it never asks, this one must come again.
                before = self.position
                yield batch
                if self.position == before:
                    self._trained()
                    self._pass(step)
            else:
                self._trained()
                self._pass(step)
                yield batch

    def _coming_ends(self, position: Position, limit: int | None = None) -> list[int]:
        await_backlog(self._cluster, self.description)
        with probing(self._cluster, self._kafka_group) as probe:
            return list(itertools.islice(Sequence(probe, self.description).coming_ends(position), limit))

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
        if self._replay and not self._is_loaded:
            self.return_to(self._start)
        self._is_loaded = False
        if self._replay:
            self._threads.end_prefetch()
            ends = len(self._coming_ends(self.position)) if self._replay == "all" else 1
            self._last_end = self.position.ends + max(*ranks.gather(ends), 1)
            return
        if self._trained() != self.position:  # Lightning stopped with gradients that no step applied.
            self.return_to(self._trained())
        lightning = LightningLoop.find()
        is_placed = self._was_ever_loaded or self._asked_start != "beginning"
        if lightning and (state := lightning.state_to_load(self._name, is_placed)):
            self.load(State.from_dict(state))
        self._lightning = lightning

    def _agree_on_start(self, ranks: Ranks) -> None:
        """A rank that looked a moment later may have seen a newer batch, or one more end before the same batch."""
        is_needed = self._replay or not self._is_loaded
        if is_needed and self._asked_start == "newest" and ranks.world_size > 1 and not ranks.can_talk:
            raise FeedError(
                "ranks can agree on the newest batch only through torch.distributed. Initialize it, or load "
                "one rank's state_dict() on all of them"
            )
        found = ranks.gather((self._asked_start, self._start))
        latest = max(start for asked, start in found if asked == self._asked_start)
        if self.position == self._start and not self._is_loaded:
            self.position = latest
        self._start = latest

    def _trained(self) -> Position:
        return self._lightning.trained(self.position) if self._lightning else self.position

    def _move_to(self, position: Position) -> None:
        self.position = position
        if self._threads.reporter:
            self._threads.reporter.number = position.number

    def _prefetcher(self) -> Prefetcher:
        threads = self._threads
        if threads.prefetcher is None:
            share = Share(self.ranks.rank, self.ranks.world_size, pad=self._pads)
            reader = Reader(self._cluster, self._kafka_group, self.description, share)
            review = EpochReview(self._cluster, self.description) if self.ranks.rank == 0 else None
            sieve = Sieve(self._cluster, self.description, self._decoder, needs_fillers=self.ranks.world_size > 1)
            threads.prefetcher = Prefetcher(
                reader, self._decoder, sieve, review, self.position, self._prefetch, self._last_end
            )
            if self._trainer and self.ranks.rank == 0 and threads.reporter is None:
                number, resumes = self.position.number, self._was_ever_loaded or self.position != self._start
                threads.reporter = Reporter(
                    self._cluster, self.description, self._trainer, self.ranks.world_size, number, resumes
                )
            self.reporting.begin(self.ranks, self.position.number, threads.reporter)
        return threads.prefetcher

    def _await_step(self) -> Step | None:
        """The next step once every rank has it, or None once any was told to stop."""
        since = time.monotonic()
        while not self.stopped:
            prefetcher = self._prefetcher()
            head = self._checked(prefetcher.peek(_ROUND_SECONDS))
            if prefetcher.is_seeking:
                since = time.monotonic()
            if head is None and self.ranks.rank == 0 and time.monotonic() - since >= _IDLE_NOTICE_SECONDS:
                self._warn(
                    f"{self._name} has no batch ready, so this waits for more sentences. To end an iteration, post "
                    "with end=True or --end; `batchfeed status` shows whether the feed runs"
                )
            error = head if isinstance(head, Exception) else None
            is_late = self._idle_timeout is not None and time.monotonic() - since >= self._idle_timeout
            needs_labels = isinstance(head, Step) and self.labels.are_needed_by(head, self.ranks)
            own = Vote(error is not None, self.stop_requested, head is None and is_late, head is None, needs_labels)
            outcome = self.ranks.vote(own, self.position)
            if outcome.diverged:
                raise StateMismatch(f"the ranks are at different places in {self._name}; load the same state on each")
            if outcome.stopped:
                self.stopped = True
            elif outcome.failed:
                self._fail(error)
            elif outcome.timed_out:
                raise IdleTimeout(f"{self._name} had no step from batch {self.position.number} within idle_timeout")
            elif isinstance(head, Step) and not outcome.waiting:
                if outcome.needs_labels:
                    self.labels.grow(head, self.ranks)
                return head
        return None

    def _checked(self, head: Step | Exception | None) -> Step | Exception | None:
        batch = head.batch if isinstance(head, Step) else None
        if batch is None or batch.fingerprint == self.description.fingerprint or self.accepts_new_fingerprint:
            return head
        return fingerprint_changed(f"between batch {batch.number} of {self._name} and what this trainer began with")

    def _fail(self, error: Exception | None) -> NoReturn:
        self._threads.end_prefetch()
        portable = error if error is None or isinstance(error, FeedError) else FeedError(f"a rank failed: {error!r}")
        errors = self.ranks.gather(portable)
        raise error or next(each for each in errors if each)
