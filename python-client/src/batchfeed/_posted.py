"""Reads back the sentences that were posted to a feed, on its own topic and its inputs, as the feed reads them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from confluent_kafka import Message

from batchfeed._cluster import Cluster
from batchfeed._description import Description
from batchfeed._errors import FeedError
from batchfeed._forgotten import Forgotten, Origin
from batchfeed._probe import Probe
from batchfeed._scan import Ranges, scan
from batchfeed._topic_decoder import Sentence, TopicDecoder

READING_KEY = b"reading"

_NEAR = 2000  # To read on over this many offsets costs less than a new fetch.


class Posted(NamedTuple):
    origin: Origin
    sentence: Sentence
    retried: Origin | None  # Where it was rejected.
    time: int

    def is_in(self, forgotten: Forgotten) -> bool:
        names = self.sentence.get("id"), self.sentence.get("source")
        return forgotten.has(self.origin, *names) or (self.retried is not None and forgotten.has(self.retried, *names))


class PostedLog:
    def __init__(self, cluster: Cluster, probe: Probe, description: Description) -> None:
        if READING_KEY not in description.meta:
            raise FeedError(f"an earlier release last ran the feed {description.name!r}; start it with this one first")
        reading = json.loads(description.meta[READING_KEY])
        own: dict[str, Any] = {
            "topic": description.sentences_topic,
            "input": description.input,
            "fields": description.fields,
        }
        self.defaults: Sentence = reading["defaults"]
        self._cluster = cluster
        self._probe = probe
        self._description = description
        self._topics = {form["topic"]: TopicDecoder(cluster, description, form) for form in (own, *reading["inputs"])}
        counts = probe.topics()
        for topic in self._topics.keys() - counts.keys():
            probe.require_permission(topic)
        self.partitions = {topic: counts.get(topic, 0) for topic in self._topics}

    def ranges(self) -> dict[tuple[str, int], range]:
        logs = ((topic, each) for topic, count in self.partitions.items() for each in range(count))
        return {log: range(*self._probe.offsets(*log)) for log in logs}

    def input_of(self, topic: str) -> str | None:
        return None if topic == self._description.sentences_topic else topic

    def is_complete(self, sentence: Sentence) -> bool:
        return all(any(field in sentence for field in need) for need in self._description.needs)

    def read(self, ranges: Ranges, ids: set[str] | None = None) -> Iterator[Posted]:
        """All sentences, or those with one of the ids."""
        for message in scan(self._cluster, self._description.name, ranges):
            posted = self._decode(message, ids)
            if posted and (ids is None or posted.sentence.get("id") in ids):
                yield posted

    def at(self, origins: Iterable[Origin]) -> dict[Origin, Posted]:
        """Those of the records that are still there."""
        found = {}
        messages: Iterator[Message] = iter(())
        message, place = None, None
        for origin in sorted(set(origins), key=lambda each: (each[0] or "", each[1:])):
            topic, (_, partition, offset) = origin[0] or self._description.sentences_topic, origin
            if partition >= self.partitions.get(topic, 0):
                continue
            if message is None or place != (topic, partition) or offset - (message.offset() or 0) > _NEAR:
                messages, place = self._probe.read(topic, partition, offset), (topic, partition)
                message = next(messages, None)
            while message is not None and (message.offset() or 0) < offset:
                message = next(messages, None)
            if message is not None and message.offset() == offset and (posted := self._decode(message, None)):
                found[origin] = posted
        return found

    def _decode(self, message: Message, ids: set[str] | None) -> Posted | None:
        topic = message.topic() or ""
        if (sentence := self._topics[topic].decode(message, ids)) is None:
            return None
        header = dict(message.headers() or ()).get("batchfeed-retry")
        retry = (
            re.fullmatch(r"(\S+) (\d+) (\d+)(?: (\S+))?", header.decode(errors="replace"))
            if isinstance(header, bytes)
            else None
        )
        if retry and retry[1] != self._description.batches_topic_id:
            return None
        origin = (self.input_of(topic), message.partition() or 0, message.offset() or 0)
        retried = (retry[4], int(retry[2]), int(retry[3])) if retry else None
        return Posted(origin, sentence, retried, message.timestamp()[1])
