"""Reads and decodes ahead of the trainer, on a thread."""

import queue
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from batchfeed._batch import Batch
from batchfeed._decode import Decoder
from batchfeed._reader import Reader
from batchfeed._review import EpochReview
from batchfeed._sequence import Position
from batchfeed._sieve import Sieve

_FILLER_WARNING = "a batch whose rows are all forgotten has become a filler; multiply the loss by batch.weight"


@dataclass(frozen=True)
class Step:
    """With no batch, the end of an epoch."""

    after: Position
    batch: Batch | None
    warnings: tuple[str, ...] = ()
    value: bytes = b""  # The batch as it was published.
    is_skipped: bool = False  # All its rows are forgotten.


class Prefetcher:
    def __init__(
        self,
        reader: Reader,
        decoder: Decoder,
        sieve: Sieve,
        review: EpochReview | None,
        position: Position,
        depth: int,
        last_end: int | None,
    ) -> None:
        self._reader = reader
        self._sieve = sieve
        self._review = review
        self._queue: queue.Queue[Step | Exception] = queue.Queue(depth)
        self._head: Step | Exception | None = None
        self._thread = threading.Thread(
            target=self._run, args=(decoder, position, last_end), name="batchfeed-prefetch", daemon=True
        )
        self._thread.start()

    @property
    def is_seeking(self) -> bool:
        return not (self._reader.found_position.is_set() and self._sieve.is_ready.is_set())

    def peek(self, seconds: float) -> Step | Exception | None:
        """The next step, or what went wrong in its place. It stays the next until `pop`."""
        if self._head is None:
            with suppress(queue.Empty):
                self._head = self._queue.get(timeout=seconds)
        head = self._head
        if not isinstance(head, Step) or head.batch is None:
            return head
        if not self._sieve.is_ready.wait(seconds):
            return None
        try:
            rest = self._sieve.rest(head.batch, head.value)
        except Exception as error:
            return error
        if rest is None:
            return replace(head, is_skipped=True)
        warnings = (*head.warnings, _FILLER_WARNING) if rest.weight < head.batch.weight else head.warnings
        return head if rest is head.batch else replace(head, batch=rest, warnings=warnings)

    def pop(self) -> None:
        self._head = None

    def close(self) -> None:
        self._reader.cancelled.set()
        with suppress(queue.Empty):
            while True:
                self._queue.get_nowait()
        self._sieve.close()
        if self._thread is not threading.current_thread():  # The garbage collector may call from any thread.
            self._thread.join(2)

    def _run(self, decoder: Decoder, position: Position, last_end: int | None) -> None:
        try:
            with closing(self._reader.steps(position)) as steps:
                for raw in steps:
                    batch = None if raw.value is None else decoder.decode(raw.value, raw.is_filler)
                    is_last = raw.after.ends == last_end
                    warnings = self._review.after(raw.after, batch, is_last) if self._review else ()
                    if not self._put(Step(raw.after, batch, warnings, raw.value or b"")) or is_last:
                        return
        except Exception as error:
            self._put(error)

    def _put(self, item: Step | Exception) -> bool:
        while not self._reader.cancelled.is_set():
            with suppress(queue.Full):
                self._queue.put(item, timeout=1)
                return True
        return False
