"""Reads whole ranges of topics, which a Probe's small fetches would be slow at."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing

from confluent_kafka import KafkaError, Message, TopicPartition

from batchfeed._cluster import PATIENCE_SECONDS, Cluster, is_about_the_group
from batchfeed._description import trainer_group
from batchfeed._errors import Unreachable

# The offsets to read, by topic and partition.
Ranges = Mapping[tuple[str, int], range]

_BULK = {
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",  # Retention may pass an offset meanwhile.
    "fetch.wait.max.ms": 20,
    "fetch.queue.backoff.ms": 5,
    "receive.message.max.bytes": 256 * 1024 * 1024,
}


def scan(cluster: Cluster, feed: str, ranges: Ranges) -> Iterator[Message]:
    """The committed records, in order within each partition. It waits for the transactions that are open there."""
    ends = {log: offsets.stop for log, offsets in ranges.items() if offsets}
    if not ends:
        return
    with cluster.requests(), closing(cluster.consumer(trainer_group(feed), {}, _BULK)) as consumer:
        for topic in {topic for topic, _ in ends}:  # Or the first fetch would wait a second for the leader.
            consumer.list_topics(topic, timeout=PATIENCE_SECONDS)
        consumer.assign([TopicPartition(*log, ranges[log].start) for log in ends])
        deadline = time.monotonic() + PATIENCE_SECONDS
        while ends:
            messages = consumer.consume(2000, 0.02)
            for message in messages:
                log = (message.topic() or "", message.partition() or 0)
                error, offset = message.error(), message.offset() or 0
                if error is not None and error.code() != KafkaError._PARTITION_EOF:
                    if not is_about_the_group(error):
                        cause = cluster.explain(error, log[0], "Read")
                        raise Unreachable(f"Kafka at {cluster.bootstrap} would not serve {log[0]}: {cause}")
                elif log in ends and offset >= ends[log]:
                    del ends[log]
                    consumer.pause([TopicPartition(*log)])
                elif log in ends and error is None:
                    deadline = time.monotonic() + PATIENCE_SECONDS
                    yield message
            if not messages and time.monotonic() > deadline:
                raise Unreachable(
                    f"Kafka at {cluster.bootstrap} sent nothing of {min(ends)[0]} for {PATIENCE_SECONDS:g} s"
                )
