"""Deals the feed's sequence out in steps, for one rank.

A step is the next `world_size` batches, of which this rank takes the `rank`-th. Every partition says how far the
whole sequence has come and where each end lies, so a rank can tell from its own partitions alone whether a step is
complete, is cut short by an end, or must be waited for. Every rank reaches the same verdict, only at another moment.
"""

import logging
import math
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from batchfeed._cluster import PATIENCE_SECONDS, Cluster, is_about_the_group
from batchfeed._description import Description
from batchfeed._errors import PositionLost, Unreachable
from batchfeed._probe import probing
from batchfeed._sequence import Position, Record, Sequence
from batchfeed._topic_watch import TopicWatch

_log = logging.getLogger("batchfeed")

_STREAMING = {
    "queued.max.messages.kbytes": 32 * 1024,
    "fetch.queue.backoff.ms": 20,
    "receive.message.max.bytes": 256 * 1024 * 1024,
}
# Past this, partitions that run ahead are paused until a slower one has caught up.
_HELD_BYTES = 64 * 1024 * 1024
GONE = (
    KafkaError._AUTO_OFFSET_RESET,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError._UNKNOWN_TOPIC,
    KafkaError._UNKNOWN_PARTITION,
)


@dataclass(frozen=True)
class Share:
    rank: int
    world_size: int
    pad: bool


@dataclass(frozen=True)
class RawStep:
    """This rank's batch of one step; with no value, the end of an epoch."""

    after: Position
    value: bytes | None = None
    is_filler: bool = False


class _Cancelled(Exception):
    pass


class Reader:
    def __init__(self, cluster: Cluster, group: str, description: Description, share: Share) -> None:
        self.cancelled = threading.Event()
        self.found_position = threading.Event()
        self._cluster = cluster
        self._group = group
        self._description = description
        self._topic = description.batches_topic
        self._share = share
        self._watch = TopicWatch(cluster, description)
        self._warned_at = -math.inf

    def steps(self, position: Position) -> Generator[RawStep, None, None]:
        """Yields steps and ends until `cancelled` is set."""
        required = {"enable.partition.eof": False, "error_cb": self._warn_of_outage}
        consumer = self._cluster.consumer(self._group, _STREAMING, required)
        try:
            with self._cluster.requests():
                while True:
                    self._seek(consumer, position)
                    position = yield from self._aligned_steps(consumer, position)
        except _Cancelled:
            return
        finally:
            consumer.close()

    def _aligned_steps(self, consumer: Consumer, position: Position) -> Generator[RawStep, None, Position]:
        """Runs until a padded step, after which other batches fall to this rank."""
        rank, world_size = self._share.rank, self._share.world_size
        while True:
            number, ends = position
            while self._reached < number + world_size and ends + 1 not in self._ends:
                self._poll(consumer, number)
            left = self._ends.get(ends + 1, self._reached) - number
            if left >= world_size:
                position = Position(number + world_size, ends)
                yield RawStep(position, self._take(consumer, number))
            elif left == 0 or not self._share.pad:
                del self._ends[ends + 1]
                position = Position(number, ends + 1)
                yield RawStep(position)
            else:
                value = self._take(consumer, number) if rank < left else self._fetch(number + rank % left)
                yield RawStep(Position(number + left, ends), value, is_filler=rank >= left)
                position = Position(number + left, ends + 1)
                yield RawStep(position)
                return position

    def _seek(self, consumer: Consumer, position: Position) -> None:
        count = self._description.batch_partitions
        stride = math.gcd(count, self._share.world_size)
        own = range((position.number + self._share.rank) % stride, count, stride)
        with probing(self._cluster, self._group) as probe:
            sequence = Sequence(probe, self._description)
            kept = sequence.require_kept(position)
            starts = [TopicPartition(self._topic, each, sequence.offset_of(each, position.number)) for each in own]
            self._expected = {each: sequence.expected(each, kept) for each in own}
        self._start = position
        self._reached = position.number
        self._ends = dict.fromkeys(range(position.ends + 1, kept.ends + 1), position.number)
        self._held: dict[int, bytes] = {}
        self._held_bytes = 0
        self._paused: set[int] = set()
        # A partition that is assigned before its leader is known waits a second for the next look-up.
        consumer.list_topics(self._topic, timeout=PATIENCE_SECONDS)
        consumer.resume(consumer.assignment())
        consumer.assign(starts)
        self.found_position.set()

    def _take(self, consumer: Consumer, step: int) -> bytes:
        while step + self._share.rank not in self._held:
            self._poll(consumer, step)
        value = self._held.pop(step + self._share.rank)
        self._held_bytes -= len(value)
        return value

    def _fetch(self, number: int) -> bytes:
        """Another rank's batch. Its partition may show the commit a moment later than ours did."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with probing(self._cluster, self._group) as probe:
            while time.monotonic() < deadline:
                record = Sequence(probe, self._description).batch(number)
                if record and record.value:
                    return record.value
                if self.cancelled.wait(0.1):
                    raise _Cancelled
        raise self._lost(number)

    def _poll(self, consumer: Consumer, step: int) -> None:
        if self.cancelled.is_set():
            raise _Cancelled
        self._throttle(consumer, step + self._share.world_size)
        message = consumer.poll(0.1)
        if self._watch.is_gone():
            raise self._lost(step)
        if message is None:
            return
        error = message.error()
        if error is None:
            self._accept(message)
        elif error.code() in GONE:
            raise self._lost(step)
        elif not is_about_the_group(error):
            cause = self._cluster.explain(error, self._topic, "Read")
            raise Unreachable(f"Kafka at {self._cluster.bootstrap} would not serve {self._topic}: {cause}")

    def _accept(self, message: Message) -> None:
        record = Record.of(message)
        if record.number < self._start.number:
            return
        partition = message.partition() or 0
        expected = self._expected[partition]
        if record.skips(expected) or (record.value is not None and record.number != expected.number):
            raise self._lost(expected.number)
        self._reached = max(self._reached, record.reached.number)
        if record.is_end and record.ends > max(each.ends for each in self._expected.values()):
            self._ends[record.ends] = record.number
        following = expected.number
        if record.value is not None:
            following += self._description.batch_partitions
            if (record.number - self._start.number) % self._share.world_size == self._share.rank:
                self._held[record.number] = record.value
                self._held_bytes += len(record.value)
        self._expected[partition] = Position(following, max(expected.ends, record.ends))

    def _throttle(self, consumer: Consumer, next_step: int) -> None:
        """Only called while something is missing, which a partition with a batch beyond this step cannot hold."""
        if not self._paused and self._held_bytes <= _HELD_BYTES:
            return
        count = self._description.batch_partitions
        ahead = {each for each, expected in self._expected.items() if expected.number - count >= next_step}
        paused = ahead if self._held_bytes > _HELD_BYTES else ahead & self._paused
        if paused != self._paused:
            consumer.pause([TopicPartition(self._topic, each) for each in paused - self._paused])
            consumer.resume([TopicPartition(self._topic, each) for each in self._paused - paused])
            self._paused = paused

    def _lost(self, number: int) -> PositionLost:
        return PositionLost(
            f"{self._topic} no longer has batch {number}: trim or retention has deleted it, "
            "or the topic was deleted or recreated"
        )

    def _warn_of_outage(self, error: KafkaError) -> None:
        is_reading = self.found_position.is_set() and self._reached > self._start.number
        if time.monotonic() < self._warned_at + 60:
            return
        if error.code() == KafkaError._AUTHENTICATION:
            self._warned_at = time.monotonic()
            _log.warning(
                "batchfeed: waiting for Kafka at %s: %s", self._cluster.bootstrap, self._cluster.explain(error)
            )
        elif is_reading and error.code() == KafkaError._ALL_BROKERS_DOWN:
            self._warned_at = time.monotonic()
            _log.warning("batchfeed: lost Kafka at %s; waiting for it to come back", self._cluster.bootstrap)
