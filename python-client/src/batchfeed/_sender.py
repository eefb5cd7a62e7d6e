"""Writes records to Kafka: sentences through a bounded queue, and markers in a transaction."""

import logging
import os
import threading
import time
import uuid
import zlib
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from confluent_kafka import KafkaError, Message, Producer

from batchfeed._cluster import PATIENCE_SECONDS, Cluster
from batchfeed._description import Description
from batchfeed._encode import SENTENCE_BYTES
from batchfeed._errors import Unreachable

_log = logging.getLogger("batchfeed")
_LARGE_RECORDS = {"message.max.bytes": SENTENCE_BYTES + 64 * 1024}
_WORRY_SECONDS = 10.0


class Sender:
    """Safe on many threads. A queued record outlasts any outage, and one that Kafka refuses is raised, once."""

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster = cluster
        self._topic = topic
        self._process = os.getpid()
        self._tally = _Tally()
        self._has_warned = False
        settings = {**_LARGE_RECORDS, "delivery.report.only.error": False, "on_delivery": self._tally.settle}
        if not {"delivery.timeout.ms", "message.timeout.ms"} & set(cluster.kafka_settings):
            settings["delivery.timeout.ms"] = 0  # For ever.
        self._producer = cluster.producer(settings)

    @property
    def is_inherited(self) -> bool:
        """Whether it came through a fork, which leaves the threads that deliver behind."""
        return os.getpid() != self._process

    def send(self, partition: int, value: bytes | None, wait: float, **more: Any) -> None:
        """Queues the record, unless this raises. It waits that many seconds for room in a full queue."""
        deadline = time.monotonic() + wait
        self._producer.poll(0)
        while not self._try_to_queue(partition, value, more):
            if time.monotonic() >= deadline:
                raise Unreachable(
                    f"the queue is full, with {self._tally.pending:,} records that Kafka at {self._cluster.bootstrap} "
                    "has not confirmed; this one was not taken"
                )
            self._producer.poll(0.02)

    def flush(self) -> None:
        """Waits for what has been queued so far. Other threads may keep the queue from ever being empty."""
        start, tally = time.monotonic(), self._tally
        with tally.lock:
            awaited = dict(tally.queued)
        while any(tally.settled[partition] < count for partition, count in awaited.items()):
            self._producer.flush(0.05)  # In short waits, so that Ctrl-C is heard.
            if time.monotonic() - max(start, tally.moved_at) > PATIENCE_SECONDS:
                raise Unreachable(
                    f"Kafka at {self._cluster.bootstrap} has been silent for {PATIENCE_SECONDS:g} s, and has not "
                    f"confirmed {tally.pending:,} of the {tally.queued.total():,} records sent to {self._topic}"
                )
        with tally.lock:
            self._raise_failure()

    def close(self) -> None:
        if not self.is_inherited:
            try:
                self.flush()
            finally:
                self._producer.purge()
                self._producer.poll(0)

    def _try_to_queue(self, partition: int, value: bytes | None, more: Mapping[str, Any]) -> bool:
        tally = self._tally
        with tally.lock:
            self._raise_failure()
            if tally.pending == 0:
                tally.moved_at, self._has_warned = time.monotonic(), False
            elif not self._has_warned and time.monotonic() - tally.moved_at > _WORRY_SECONDS:
                self._has_warned = True
                _log.warning("batchfeed: Kafka does not answer; the sentences for %s wait in memory", self._topic)
            try:
                self._producer.produce(self._topic, value, partition=partition, **more)
            except BufferError:
                return False
            tally.queued[partition] += 1
            tally.pending += 1
            return True

    def _raise_failure(self) -> None:
        tally = self._tally
        if tally.cause is not None:
            failed, cause, tally.failed, tally.cause = tally.failed, tally.cause, 0, None
            raise Unreachable(
                f"Kafka did not take {failed:,} of the {tally.queued.total():,} records sent to {self._topic}: "
                f"{self._cluster.explain(cause, self._topic)}"
            )


class _Tally:
    """Counts by partition, since each settles in order. Apart from the sender, because the producer holds on to it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.queued: Counter[int] = Counter()
        self.settled: Counter[int] = Counter()
        self.pending = 0
        self.moved_at = time.monotonic()
        self.failed = 0
        self.cause: KafkaError | None = None

    def settle(self, error: KafkaError | None, record: Message) -> None:
        with self.lock:
            self.settled[record.partition() or 0] += 1
            self.pending -= 1
            self.moved_at = time.monotonic()
            if error is not None:
                self.failed += 1
                self.cause = self.cause or error


def partition_of(description: Description, sentence_id: str | None, turn: int) -> int:
    """Only a partition keeps order, and a correction must follow what it corrects. Poster.java chooses alike."""
    number = zlib.crc32(sentence_id.encode()) if description.join and sentence_id else turn
    return number % description.sentence_partitions


def send_one(cluster: Cluster, topic: str, value: bytes | None, **more: Any) -> None:
    with closing(Sender(cluster, topic)) as sender:
        sender.send(0, value, PATIENCE_SECONDS, **more)


def transactional_producer(cluster: Cluster, description: Description, key: str) -> Producer:
    """Stops any other producer with this key, in Python or in the `post` command, and aborts its transaction."""
    settings = {"transactional.id": f"{description.name}.post.{key}", "transaction.timeout.ms": 20_000}
    producer = cluster.producer({**_LARGE_RECORDS, **settings, "delivery.timeout.ms": 20_000})
    producer.init_transactions(PATIENCE_SECONDS)
    return producer


def send_marker(cluster: Cluster, description: Description, marker: str, more: Mapping[str, str] | None = None) -> None:
    """To every partition or to none: an end that reached only some would put every later epoch out of step."""
    headers = {"batchfeed-marker": marker, **(more or {})}
    if description.sentence_partitions == 1:
        send_one(cluster, description.sentences_topic, None, headers=headers)
        return
    # A new producer each time, since Kafka forgets one that is idle for long.
    producer = transactional_producer(cluster, description, str(uuid.uuid4()))
    producer.begin_transaction()
    for partition in range(description.sentence_partitions):
        producer.produce(description.sentences_topic, None, partition=partition, headers=dict(headers))
    producer.commit_transaction(PATIENCE_SECONDS)
