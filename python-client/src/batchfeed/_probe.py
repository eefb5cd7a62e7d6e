"""Single records and offsets, for look-ups that must not download a topic."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from batchfeed._cluster import CONNECT_SECONDS, PATIENCE_SECONDS, Cluster, is_about_the_group
from batchfeed._errors import Forbidden, Unreachable

_SMALL_FETCHES = {
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",  # Retention may pass an offset between two look-ups.
    "fetch.wait.max.ms": 5,
    "max.partition.fetch.bytes": 16 * 1024,
    "queued.min.messages": 1,
    "fetch.queue.backoff.ms": 5,
    "receive.message.max.bytes": 256 * 1024 * 1024,
}
# A new topic or group, or one that moves to another broker, answers so for a moment.
_NOT_LED_YET = (
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
)
_Answer = TypeVar("_Answer")


def once_led(request: Callable[[], _Answer]) -> _Answer:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return request()
        except KafkaException as failure:
            if failure.args[0].code() not in _NOT_LED_YET or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class Probe:
    def __init__(self, cluster: Cluster, group: str, consumer: Consumer, errors: list[KafkaError]) -> None:
        self._group = group
        self._cluster = cluster
        self._consumer = consumer
        self._errors = errors

    def topics(self) -> dict[str, int]:
        """Each topic's partition count. As the first request, this is also the test of the connection."""
        try:
            topics = self._consumer.list_topics(timeout=CONNECT_SECONDS).topics
        except KafkaException as error:
            self._consumer.poll(0)
            for cause in self._errors:
                if cause.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL):
                    raise self._refused(cause) from None
            causes = [cause for cause in self._errors if cause.code() != KafkaError._ALL_BROKERS_DOWN]
            raise Unreachable(
                f"no Kafka broker answered at {self._cluster.bootstrap} within {CONNECT_SECONDS:g} s. Start one with "
                f"`batchfeed up`, or check bootstrap= and kafka_settings=. Kafka's client said: "
                f"{(causes[-1] if causes else error.args[0]).str()}"
            ) from None
        return {name: len(topic.partitions) for name, topic in topics.items()}

    def require_permission(self, topic: str, operation: str = "Read") -> None:
        """Kafka lists only the topics that the user has a permission on, so one that seems missing may be forbidden."""
        error = self._consumer.list_topics(topic, timeout=CONNECT_SECONDS).topics[topic].error
        if error is not None and error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            raise self._refused(error, topic, operation)

    def offsets(self, topic: str, partition: int) -> tuple[int, int]:
        """The first offset kept, and the one after the last that is committed."""
        asked = TopicPartition(topic, partition)
        try:
            return once_led(lambda: self._consumer.get_watermark_offsets(asked, timeout=PATIENCE_SECONDS))
        except KafkaException as failure:
            if failure.args[0].code() in (KafkaError._UNKNOWN_PARTITION, KafkaError.TOPIC_AUTHORIZATION_FAILED):
                self.require_permission(topic)
            raise

    def offset_after(self, topic: str, partition: int, timestamp: int) -> int:
        """That of the first record which is later than `timestamp`, or else the partition's end."""
        with self._using(topic):
            asked = TopicPartition(topic, partition, timestamp + 1)
            offset = self._consumer.offsets_for_times([asked], timeout=PATIENCE_SECONDS)[0].offset
        return offset if offset >= 0 else self.offsets(topic, partition)[1]

    def group_offset(self, topic: str, partition: int) -> int:
        """What this probe's group has committed; negative if nothing."""
        asked = [TopicPartition(topic, partition)]
        with self._using(self._group, "Describe"):
            return once_led(lambda: self._consumer.committed(asked, timeout=PATIENCE_SECONDS))[0].offset

    def first(self, topic: str, partition: int, offset: int) -> Message | None:
        """The first committed record at or after `offset`."""
        return next(self.read(topic, partition, offset), None)

    def last(self, topic: str, partition: int) -> Message | None:
        """The last committed record."""
        low, high = self.offsets(topic, partition)
        back, start = 2, high  # The very last offset is a transaction's commit.
        while start > low:
            start = max(low, high - back)
            last = None
            for last in self.read(topic, partition, start):
                if (last.offset() or 0) >= high:
                    break
            if last is not None:
                return last
            back *= 2
        return None

    def read(self, topic: str, partition: int, offset: int) -> Iterator[Message]:
        """The committed records from `offset` to the partition's present end."""
        self._consumer.assign([TopicPartition(topic, partition, offset)])
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            message = self._consumer.poll(0.2)
            if message is None:
                continue
            error = message.error()
            if error is None:
                yield message
                deadline = time.monotonic() + PATIENCE_SECONDS
            elif error.code() == KafkaError._PARTITION_EOF:
                return
            elif not is_about_the_group(error):
                with self._using(topic):
                    raise KafkaException(error)
        raise Unreachable(f"Kafka at {self._cluster.bootstrap} sent nothing of {topic} for {PATIENCE_SECONDS:g} s")

    @contextmanager
    def _using(self, name: str, operation: str = "Read") -> Iterator[None]:
        try:
            yield
        except KafkaException as failure:
            if failure.args[0].code() in (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED):
                raise self._refused(failure.args[0], name, operation) from None
            raise

    def _refused(self, error: KafkaError, name: str | None = None, operation: str = "Read") -> Forbidden:
        return Forbidden(f"Kafka at {self._cluster.bootstrap}: {self._cluster.explain(error, name, operation)}")


@contextmanager
def probing(cluster: Cluster, group: str) -> Iterator[Probe]:
    errors: list[KafkaError] = []
    consumer = cluster.consumer(group, {}, {**_SMALL_FETCHES, "error_cb": errors.append})
    try:
        with cluster.requests():
            yield Probe(cluster, group, consumer, errors)
    finally:
        consumer.close()
