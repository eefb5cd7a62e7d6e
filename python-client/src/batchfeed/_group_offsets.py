"""What consumer groups have committed."""

from confluent_kafka import Consumer, KafkaException, TopicPartition

from batchfeed._cluster import Cluster, is_about_the_group


class GroupOffsets:
    """Asks through a consumer for each group, which never joins it.

    An admin client would serve all groups. But librdkafka's crashes the process if it asks a broker that is not the
    group's coordinator, or not yet, as after a restart: it then uses a consumer group that it does not have.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._consumers: dict[str, Consumer] = {}

    def read(self, group: str, topic: str, partitions: int, seconds: float) -> list[TopicPartition]:
        if group not in self._consumers:
            self._consumers[group] = self._cluster.consumer(group, {}, {})
        consumer = self._consumers[group]
        try:
            return consumer.committed([TopicPartition(topic, each) for each in range(partitions)], timeout=seconds)
        finally:
            # This drains the client's log. A denied look-up of the coordinator shows only here, and else as a timeout.
            while (message := consumer.poll(0)) is not None:
                if (error := message.error()) is not None and is_about_the_group(error):
                    raise KafkaException(error)

    def close(self) -> None:
        """A later read connects again."""
        while self._consumers:
            self._consumers.popitem()[1].close()
