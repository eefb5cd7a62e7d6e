"""Posts again the sentences that were rejected for labels which the feed now has.

It shares its position with the command's RejectedPost.java, so that none is posted twice; docs/posting.md has the JSON.
"""

import io
import json
import time
from collections.abc import Iterator
from typing import Any

import fastavro
from confluent_kafka import KafkaError, KafkaException, Message

from batchfeed._cluster import PATIENCE_SECONDS, Cluster
from batchfeed._description import Description, trainer_group
from batchfeed._encode import encoder
from batchfeed._errors import FeedError
from batchfeed._forgotten import Forgotten
from batchfeed._log_ends import decided_records, log_ends
from batchfeed._lookout import labels_of
from batchfeed._probe import Probe, probing
from batchfeed._sender import partition_of, transactional_producer

_KEY = "rejected"
_FORMAT = 1
_COMMIT_SECONDS = 1.0
_COMMIT_BYTES = 8_000_000


def retry_for_labels(cluster: Cluster, description: Description) -> None:
    try:
        with probing(cluster, trainer_group(description.name)) as probe:
            _Retry(cluster, probe, description).run()
    except FeedError as error:
        cause = error.__cause__
        if isinstance(cause, KafkaException) and cause.args[0].code() == KafkaError._FENCED:
            raise FeedError(
                "the labels are added, but another retry of rejected sentences took over; call again"
            ) from None
        raise


class _Retry:
    def __init__(self, cluster: Cluster, probe: Probe, description: Description) -> None:
        self._probe = probe
        self._description = description
        self._admin = cluster.admin()
        self._encode = encoder(cluster, description)
        self._ids = {label: index for index, label in enumerate(description.labels)}
        self._decode = RejectDecoder(cluster).decode
        self._forgotten = Forgotten(description.meta)
        # Before the position is read, so that nobody moves it afterwards.
        self._producer = transactional_producer(cluster, description, _KEY)
        self._position = self._read_position()

    def run(self) -> None:
        unsent: list[tuple[str | None, bytes, str]] = []
        size, since, next_offset = 0, time.monotonic(), self._position["next_offset"]
        for record in self._records("rejected", next_offset):
            offset, rejected = record.offset() or 0, self._decode(record)
            next_offset = offset + 1
            if self._is_due(offset, rejected):
                value = self._encode({field: each for field, each in rejected["sentence"].items() if each is not None})
                origin = (
                    self._description.batches_topic_id,
                    rejected["partition"],
                    rejected["offset"],
                    rejected.get("input"),
                )
                header = " ".join(str(part) for part in origin if part is not None)
                unsent.append((rejected["sentence"]["id"], value, header))
                size += len(value)
            if unsent and (size > _COMMIT_BYTES or time.monotonic() - since > _COMMIT_SECONDS):
                self._commit(unsent, next_offset)
                unsent, size, since = [], 0, time.monotonic()
        if unsent:
            self._commit(unsent, next_offset)

    def _is_due(self, offset: int, rejected: dict[str, Any]) -> bool:
        if rejected["code"] != "unknown-label" or rejected["sentence"] is None:
            return False
        origin = (rejected.get("input"), rejected["partition"], rejected["offset"])
        if self._forgotten.has(origin, rejected["sentence"]["id"], rejected["sentence"]["source"]):
            return False
        count = len(self._ids)
        needed = 1 + max(
            (self._ids.get(each, count) for each in labels_of(rejected["sentence"], self._description)), default=count
        )
        was_tried = any(
            offset < each["next_offset"] and needed <= each["labels"] for each in self._position["labels_tried"]
        )
        return needed <= count and not was_tried

    def _commit(self, sentences: list[tuple[str | None, bytes, str]], next_offset: int) -> None:
        description, count = self._description, len(self._ids)
        kept = [
            each
            for each in self._position["labels_tried"]
            if each["labels"] > count or each["next_offset"] > next_offset
        ]
        position = self._position | {"labels_tried": [*kept, {"labels": count, "next_offset": next_offset}]}
        self._producer.begin_transaction()
        for index, (sentence_id, value, origin) in enumerate(sentences):
            partition = partition_of(description, sentence_id, next_offset + index)
            self._producer.produce(
                description.sentences_topic, value, partition=partition, headers={"batchfeed-retry": origin}
            )
        self._producer.produce(f"{description.name}.posts", json.dumps(position).encode(), _KEY.encode(), partition=0)
        self._producer.commit_transaction(PATIENCE_SECONDS)

    def _read_position(self) -> dict[str, Any]:
        topic_id = self._description.batches_topic_id
        fresh = {"format": _FORMAT, "batches_topic_id": topic_id, "next_offset": 0, "labels_tried": []}
        value = None
        for record in self._records("posts", 0):
            value = record.value() if record.key() == _KEY.encode() else value
        stored = json.loads(value or "{}")
        if stored.get("format", _FORMAT) > _FORMAT:
            raise FeedError(
                f"a newer batchfeed has written to {self._description.name}.posts; upgrade the Python package"
            )
        # A reset keeps the position, but makes the rejected topic anew.
        return fresh | stored if stored.get("batches_topic_id") == topic_id else fresh

    def _records(self, suffix: str, start: int) -> Iterator[Message]:
        topic = f"{self._description.name}.{suffix}"
        return decided_records(self._probe, topic, 0, start, *log_ends(self._admin, topic))


class RejectDecoder:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._schemas: dict[bytes, Any] = {}

    def decode(self, record: Message) -> Any:
        body = io.BytesIO(record.value() or b"")
        header = body.read(5)
        if len(header) < 5 or header[0] != 0:
            raise FeedError(f"{record.topic()} holds a record that no feed wrote, at offset {record.offset()}")
        if header not in self._schemas:
            self._schemas[header] = fastavro.parse_schema(self._cluster.schema(int.from_bytes(header[1:], "big")))
        return fastavro.schemaless_reader(body, self._schemas[header])
