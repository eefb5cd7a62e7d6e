"""Takes the numbers of `Feed.report`, and sends them to the feed's reports topic."""

import logging
import math
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from confluent_kafka import KafkaError, KafkaException, Producer

from batchfeed._batch import Batch
from batchfeed._cluster import CONNECT_SECONDS, Cluster
from batchfeed._curves import LONGEST_NAME, Curves, Rows

_log = logging.getLogger("batchfeed")
_FORMAT = 1
_INTERVAL_SECONDS = 2.0
_RETRY_SECONDS = 30.0
_CLOSE_SECONDS = 3.0
_OLDER_BYTES_A_SECOND = 4000
_MOST_NAMES = 32
_MOST_WAITING = 100_000
# A record replaces its key's last, so one that comes twice does no harm, and idempotence may need a further permission.
_PRODUCER = {"enable.idempotence": False, "max.in.flight": 1, "linger.ms": 0, "allow.auto.create.topics": False}


@dataclass
class Run:
    """One rank's reading from one position on. Its numbers replace its trainer's earlier ones from there on."""

    trainer: Callable[[], str | None]  # Only rank 0 learns the name of a trainer that was given none.
    rank: int
    world_size: int
    start: int
    began: float = field(default_factory=time.time)
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    curves: Curves = field(default_factory=Curves)
    sent_as: str | None = None
    older_due: float = 0.0


class _Held(NamedTuple):
    """Reported numbers: an array or a tensor that nothing else refers to."""

    copy: Any
    arrival: Any = None  # A CUDA event, before which the copy is not filled.

    def values(self) -> list[float]:
        if self.arrival is not None:
            self.arrival.synchronize()
        return [float(each) for each in self.copy.reshape(-1).tolist()]


class Numbers:
    """Best effort, on a thread and a connection of its own: the trainer only ever appends to a queue."""

    def __init__(self, cluster: Cluster, topic: str, warn: Callable[[str], None]) -> None:
        self._cluster = cluster
        self._topic = topic
        self._warn = warn
        self._names: set[str] = set()
        self._waiting: deque[tuple[Run, Rows, str, _Held]] = deque(maxlen=_MOST_WAITING)
        self._runs: list[Run] = []
        self._producer: Producer | None = None
        self._retry_at = 0.0
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="batchfeed-numbers", daemon=True)
        self._thread.start()

    def add(self, run: Run, batch: Batch, numbers: Mapping[str, Any]) -> None:
        rows = Rows(batch.number, batch.sources, batch.drawn)
        for name, value in numbers.items():
            if name not in self._names and len(self._names) >= _MOST_NAMES:
                self._warn(f"report() keeps {_MOST_NAMES} names, and leaves out the later ones")
                continue
            self._names.add(name)
            try:
                self._waiting.append((run, rows, name, _held(value, len(rows.drawn))))
            except Exception as error:  # Whatever it was given, the training goes on.
                self._leave_out(name, error)

    def close(self) -> None:
        self._closed.set()
        if self._thread is not threading.current_thread():
            self._thread.join(_CLOSE_SECONDS)

    def _leave_out(self, name: str, error: Exception) -> None:
        _log.debug("could not take the number %r: %r", name, error)
        self._warn(f"report() leaves out {name!r}, which must be one number, or one for each of the batch's rows")

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closed.wait(_INTERVAL_SECONDS)
            self._gather()
            try:
                while self._runs and (is_last or time.monotonic() >= self._retry_at):
                    is_over = len(self._runs) > 1
                    self._send(self._runs[0], whole=is_last or is_over)
                    if not is_over:
                        break
                    del self._runs[0]
            except KafkaException as failure:
                self._explain(failure.args[0])

    def _gather(self) -> None:
        for _ in range(len(self._waiting)):
            run, rows, name, held = self._waiting.popleft()
            if not self._runs or self._runs[-1] is not run:
                self._runs.append(run)
            try:
                run.curves.add(name[:LONGEST_NAME], rows, held.values())
            except Exception as error:
                self._leave_out(name, error)

    def _send(self, run: Run, whole: bool) -> None:
        curves, trainer = run.curves, run.trainer()
        if trainer != run.sent_as:
            run.sent_as, run.older_due = trainer, 0.0
            curves.newer_changed = curves.older_changed = True
        head = {
            "format": _FORMAT,
            "trainer": trainer,
            "rank": run.rank,
            "world_size": run.world_size,
            "from": run.start,
            "began": run.began,
        }
        newer = curves.newer(head) if curves.newer_changed else None  # First, since that may age some points.
        if curves.older_changed and (whole or time.monotonic() >= run.older_due):
            older = curves.older(head)
            self._write(f"{run.key}/older", older)
            curves.older_changed = False
            run.older_due = time.monotonic() + len(older) / _OLDER_BYTES_A_SECOND
        if newer:
            self._write(f"{run.key}/newer", newer)
            curves.newer_changed = False

    def _write(self, key: str, record: bytes) -> None:
        producer = self._producer or self._cluster.producer(_PRODUCER)
        if self._producer is None:
            # A producer would wait half a minute for a topic that is missing.
            if error := producer.list_topics(self._topic, CONNECT_SECONDS).topics[self._topic].error:
                raise KafkaException(error)
            self._producer = producer
        outcome: list[KafkaError | None] = []
        producer.produce(self._topic, record, key, partition=0, on_delivery=lambda error, _: outcome.append(error))
        producer.flush(CONNECT_SECONDS)
        if (error := outcome[0] if outcome else KafkaError(KafkaError._TIMED_OUT)) is not None:
            self._producer = None  # With the record, which might otherwise land after a newer one.
            raise KafkaException(error)

    def _explain(self, error: KafkaError) -> None:
        if error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            cause = self._cluster.explain(error, self._topic)
        elif error.code() in (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC):
            cause = f"there is no topic {self._topic}; a feed of this release makes it when it starts"
        else:
            _log.debug("could not send the reported numbers: %s", error)
            return
        self._retry_at = time.monotonic() + _RETRY_SECONDS
        self._warn(f"status and the page will not show the reported numbers: {cause}")


def _held(value: Any, rows: int) -> _Held:
    """A copy that keeps no graph, and that later steps cannot change. Making it waits for no device."""
    if isinstance(value, int | float):
        return _Held(np.float64(value))
    is_tensor = hasattr(value, "detach")
    if not is_tensor:
        value = np.asarray(value)
    if math.prod(value.shape) not in (1, rows):
        raise ValueError(f"the shape {list(value.shape)} is not that of {rows} rows")
    if is_tensor and value.is_cuda:
        import torch

        # Queued on the trainer's stream. The sending thread's own would not wait for the work that makes the value.
        copy = value.detach().to("cpu", non_blocking=True)
        return _Held(copy, torch.cuda.current_stream(value.device).record_event())
    return _Held(value.detach().clone() if is_tensor else value.copy())
