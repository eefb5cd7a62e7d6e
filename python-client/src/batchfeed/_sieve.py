"""Keeps what is forgotten from a trainer. It needs no permission beyond Read on the meta topic."""

import json
import threading
from contextlib import closing
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition

from batchfeed._batch import Batch
from batchfeed._cluster import PATIENCE_SECONDS, Cluster
from batchfeed._decode import Decoder
from batchfeed._description import Description, describe, trainer_group
from batchfeed._errors import Forbidden, PositionLost
from batchfeed._forgotten import KEY_PREFIX, Forgotten
from batchfeed._probe import probing
from batchfeed._reader import GONE
from batchfeed._removal import LAYOUT_KEY, blanked, with_rows
from batchfeed._scan import scan
from batchfeed._sequence import Record, Sequence

_FOLLOWING = {"enable.partition.eof": True, "auto.offset.reset": "earliest"}


class Sieve:
    """Follows the meta topic on a thread, so that a batch is judged when it is handed out, not when it was read."""

    def __init__(self, cluster: Cluster, description: Description, decoder: Decoder, needs_fillers: bool) -> None:
        self.is_ready = threading.Event()
        self._cluster = cluster
        self._description = description
        self._decoder = decoder
        self._needs_fillers = needs_fillers
        self._known: tuple[Forgotten, Any] = Forgotten({}), None
        self._error: Exception | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="batchfeed-forgotten", daemon=True)
        self._thread.start()

    def rest(self, batch: Batch, value: bytes) -> Batch | None:
        """The batch without its forgotten rows. If it has no others, a filler, or else None."""
        if self._error:
            raise self._error
        forgotten, layout = self._known
        if not forgotten or len(kept := forgotten.kept(vars(batch))) == len(batch.ids):
            return batch
        if not kept and not self._needs_fillers:
            return None
        record = self._decoder.record(value)
        record = with_rows(record, kept, layout) if kept else blanked(record, layout)
        return self._decoder.batch(record, is_filler=not kept or not batch.weight)

    def close(self) -> None:
        self._closed.set()
        if self._thread is not threading.current_thread():
            self._thread.join(2)

    def _run(self) -> None:
        try:
            group = trainer_group(self._description.name)
            with self._cluster.requests(), closing(self._cluster.consumer(group, {}, _FOLLOWING)) as consumer:
                self._follow(consumer)
        except Exception as error:
            self._error = error
        finally:
            self.is_ready.set()

    def _follow(self, consumer: Consumer) -> None:
        topic = self._description.meta_topic
        consumer.list_topics(topic, timeout=PATIENCE_SECONDS)
        partition = TopicPartition(topic, 0, OFFSET_BEGINNING)
        consumer.assign([partition])
        meta: dict[bytes, bytes] = {}
        has_changed = False
        while not self._closed.is_set():
            if (message := consumer.poll(0.05)) is None:
                continue
            error, key, value = message.error(), message.key() or b"", message.value()
            if error is None and value and (key == LAYOUT_KEY or key.startswith(KEY_PREFIX)):
                meta[key], has_changed = value, True
            if _is_last(message, consumer, partition):
                if has_changed:
                    self._known, has_changed = (Forgotten(meta), _layout_in(meta)), False
                self.is_ready.set()
            elif error is not None and error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise Forbidden(f"Kafka at {self._cluster.bootstrap}: {self._cluster.explain(error, topic, 'Read')}")
            elif error is not None and not self.is_ready.is_set() and error.code() in GONE:
                raise PositionLost(f"{topic} has been deleted")


def _is_last(message: Message, consumer: Consumer, partition: TopicPartition) -> bool:
    """The event for a partition's end comes only with the next fetch, for which the broker waits half a second."""
    if error := message.error():
        return error.code() == KafkaError._PARTITION_EOF
    return (message.offset() or 0) + 1 == consumer.get_watermark_offsets(partition, cached=True)[1]


def _layout_in(meta: dict[bytes, bytes]) -> Any:
    """With none, every tensor is refused."""
    return json.loads(meta.get(LAYOUT_KEY, b'{"tensors": {}, "axes": {}, "targets": []}'))


def emptied_batches(cluster: Cluster, name: str, decoder: Decoder, first: int, end: int) -> list[int]:
    """Those from `first` up to `end` whose rows are all forgotten. If anything is, this reads them all."""
    with probing(cluster, trainer_group(name)) as probe:
        description = describe(probe, name)
        if not (forgotten := Forgotten(description.meta)):
            return []
        sequence = Sequence(probe, description)
        ranges = {
            (description.batches_topic, each): range(sequence.offset_of(each, first), sequence.offset_of(each, end))
            for each in range(description.batch_partitions)
        }
    records = map(Record.of, scan(cluster, name, ranges))
    return [each.number for each in records if each.value and not forgotten.kept(decoder.record(each.value))]
