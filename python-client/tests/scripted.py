"""Writes a feed's topics on the real broker by docs/topics.md, for histories that a real feed makes only by chance."""

import io
import json
import uuid
from pathlib import Path

import fastavro
import numpy as np
from confluent_kafka import ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from batchfeed import Feed
from batchfeed._topic_watch import topic_id

SCHEMAS = Path(__file__).resolve().parents[2] / "schemas"
BATCH_SCHEMA = json.loads((SCHEMAS / "Batch.avsc").read_text())
END = "end"
ABORTED = "aborted"


class ScriptedFeed:
    def __init__(self, stack, partitions=1, width=1, schema=BATCH_SCHEMA, compression="lz4", name=None):
        self.name = name or f"scripted-{uuid.uuid4().hex[:8]}"
        self.topic = f"{self.name}.batches"
        self.stack = stack
        self.partitions = partitions
        self.width = width
        self.schema = fastavro.parse_schema(schema)
        self.fingerprint = "first"
        self.labels = []
        self.number = self.ends = 0
        self.offsets = {}
        kafka = {"bootstrap.servers": stack.bootstrap, "enable.metrics.push": False, "log_level": 0}
        self.admin = AdminClient(kafka)
        topics = [
            NewTopic(self.topic, partitions, config={"max.message.bytes": "70000000"}),
            NewTopic(f"{self.name}.meta", 1),
        ]
        for created in self.admin.create_topics(topics).values():
            created.result()
        registry = SchemaRegistryClient({"url": stack.registry})
        self.schema_id = registry.register_schema(f"{self.topic}-value", Schema(json.dumps(schema), "AVRO"))
        self.producer = Producer(
            {
                **kafka,
                "transactional.id": self.name,
                "message.max.bytes": 70_000_000,
                "compression.type": compression,
                "batch.num.messages": 1,
                "retry.backoff.ms": 10,
            }
        )
        for topic in topics:
            self.producer.list_topics(topic.topic, 30)
        self.producer.init_transactions(60)
        self.topic_id = topic_id(self.admin, self.topic)
        self.describe()

    def open(self, **settings):
        return Feed(
            self.name, **{"format": "numpy", "idle_timeout": 60, "trainer": None, **self.stack.address, **settings}
        )

    def describe(self, **changes):
        description = {
            "format": 1,
            "name": self.name,
            "task": "masked-lm",
            "mode": "train",
            "packed": False,
            "input": "avro",
            "fields": {},
            "sentences_topic": f"{self.name}.sentences",
            "sentence_partitions": 1,
            "batch_partitions": self.partitions,
            "batches_topic_id": self.topic_id,
            "fingerprint": self.fingerprint,
            "labels": self.labels,
        }
        self.producer.begin_transaction()
        self.producer.produce(f"{self.name}.meta", json.dumps(description | changes), "feed")
        self.producer.commit_transaction(60)

    def add_labels(self, *names):
        self.labels = [*self.labels, *names]
        self.producer.begin_transaction()
        self.producer.produce(f"{self.name}.meta", json.dumps(names), f"labels:{uuid.uuid4()}")
        self.producer.commit_transaction(60)
        return self

    def reports(self):
        """Each trainer's commits, by topic."""
        prefix = f"{self.name}.trainer."
        groups = [each.group_id for each in self.admin.list_consumer_groups().result().valid]
        found = {}
        for group in (group for group in groups if group.startswith(prefix)):
            (answer,) = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)]).values()
            found[group.removeprefix(prefix)] = {each.topic: each for each in answer.result().topic_partitions}
        return found

    def write(self, *script):
        """A number is a window of that many batches, and a dict one batch's fields. Each item is a transaction."""
        for item in script:
            self.producer.begin_transaction()
            if item == ABORTED:
                self._batch(self.number)
                self._progress(self.number + 1, self.ends + 1, [("batchfeed-marker", "end")])
                self.producer.flush()
                self.producer.abort_transaction(60)
                continue
            if item == END:
                self.ends += 1
                self._progress(self.number, self.ends, [("batchfeed-marker", "end")])
            else:
                for fields in [item] if isinstance(item, dict) else [{}] * item:
                    self._batch(self.number, **fields)
                    self.number += 1
                self._progress(self.number, self.ends, [])
            self.producer.commit_transaction(60)
        return self

    def delete_before(self, number):
        """As retention does, in that batch's partition. None empties the first partition."""
        place = (0, -1) if number is None else (number % self.partitions, self.offsets[number])
        for deleted in self.admin.delete_records([TopicPartition(self.topic, *place)]).values():
            deleted.result()

    def delete_all(self):
        everything = [TopicPartition(self.topic, partition, -1) for partition in range(self.partitions)]
        for deleted in self.admin.delete_records(everything).values():
            deleted.result()

    def delete(self):
        for deleted in self.admin.delete_topics([self.topic, f"{self.name}.meta"]).values():
            deleted.result()

    def _batch(self, number, **fields):
        data = np.full(self.width, number, "<i4").tobytes()
        record = {
            "number": number,
            "fingerprint": self.fingerprint,
            "tensors": [{"name": "input_ids", "dtype": "int32", "shape": [1, self.width], "data": data}],
            "strings": {},
            "ids": [str(number)],
            "partitions": [0],
            "offsets": [number],
            "parts": [0],
            "lengths": [self.width],
            "padding": 0,
            "truncated": 0,
            "target_count": 1,
            "sources": [None],
            "drawn": [False],
            "inputs": [None],
            "label_count": len(self.labels),
            **fields,
        }
        body = io.BytesIO()
        body.write(b"\0" + self.schema_id.to_bytes(4, "big"))
        fastavro.schemaless_writer(body, self.schema, record)
        self.producer.produce(
            self.topic,
            body.getvalue(),
            partition=number % self.partitions,
            headers=[("batchfeed-number", str(number)), ("batchfeed-ends", str(self.ends))],
            on_delivery=lambda _, message: self.offsets.update({number: message.offset()}),
        )

    def _progress(self, number, ends, marker):
        for partition in range(self.partitions):
            headers = [("batchfeed-next", str(number)), ("batchfeed-ends", str(ends)), *marker]
            self.producer.produce(self.topic, None, partition=partition, headers=headers)


def numbers(batches):
    return [batch.number for batch in batches]
