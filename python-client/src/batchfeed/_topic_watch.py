"""Notices that the batch topic was deleted or recreated, which a consumer would sit out in silence."""

import base64
import struct
import time

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient

from batchfeed._cluster import CONNECT_SECONDS, Cluster
from batchfeed._description import Description

_INTERVAL_SECONDS = 3.0


class TopicWatch:
    def __init__(self, cluster: Cluster, description: Description) -> None:
        self._cluster = cluster
        self._description = description
        self._admin: AdminClient | None = None
        self._unknown_since: float | None = None
        self._due = description.read_at + _INTERVAL_SECONDS

    def is_gone(self) -> bool:
        """Asks Kafka only now and then. An outage is no answer, so the next call asks again."""
        if time.monotonic() < self._due:
            return False
        if self._admin is None:
            self._admin = self._cluster.admin()
        self._admin.poll(0)  # Drains the client's log.
        try:
            current = topic_id(self._admin, self._description.batches_topic)
        except KafkaException as error:
            is_unknown = error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART
            self._unknown_since = (self._unknown_since or time.monotonic()) if is_unknown else None
            # A broker that has just started may not know all its topics yet.
            return self._unknown_since is not None and time.monotonic() > self._unknown_since + _INTERVAL_SECONDS
        self._unknown_since = None
        self._due = time.monotonic() + _INTERVAL_SECONDS
        return current != self._description.batches_topic_id


def topic_id(admin: AdminClient, topic: str) -> str:
    """Spelled as Kafka's Java client spells it."""
    uuid = admin.describe_topics(TopicCollection([topic]), request_timeout=CONNECT_SECONDS)[topic].result().topic_id
    bits = struct.pack(">qq", uuid.get_most_significant_bits(), uuid.get_least_significant_bits())
    return base64.urlsafe_b64encode(bits).decode().rstrip("=")
