"""Reads a log to its very end. An open transaction hides what follows it, even for a moment after its commit."""

import time
from collections.abc import Iterator

from confluent_kafka import IsolationLevel, Message, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from batchfeed._cluster import PATIENCE_SECONDS
from batchfeed._errors import Unreachable
from batchfeed._probe import Probe


def log_ends(admin: AdminClient, topic: str, partitions: int = 1) -> list[int]:
    """Each partition's next offset, whether or not all before it is committed."""
    latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
    asked = {TopicPartition(topic, partition): latest for partition in range(partitions)}
    answers = admin.list_offsets(
        asked, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=PATIENCE_SECONDS
    )
    return [answers[partition].result().offset for partition in asked]


def decided_records(probe: Probe, topic: str, partition: int, start: int, end: int) -> Iterator[Message]:
    """The committed records from `start` up to `end`, once every transaction there has been decided."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (kept := probe.offsets(topic, partition))[1] < end:
        if time.monotonic() > deadline:
            raise Unreachable(f"a transaction has been open on {topic} for {PATIENCE_SECONDS:g} s; try again later")
        time.sleep(0.05)
    if (start := max(start, kept[0])) < end:
        for record in probe.read(topic, partition, start):
            if (record.offset() or 0) >= end:
                return
            yield record
