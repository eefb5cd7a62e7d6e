"""Withdraws posted sentences. Forgetting.java does the same, and says why halves go along."""

import itertools
import json
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from batchfeed._cluster import Cluster
from batchfeed._description import Description, describe, trainer_group
from batchfeed._forgotten import FORMAT, KEY_PREFIX, Forgotten, Log, Origin, digest
from batchfeed._log_ends import log_ends
from batchfeed._posted import Posted, PostedLog
from batchfeed._probe import Probe, probing
from batchfeed._scan import Ranges
from batchfeed._sender import send_marker, send_one
from batchfeed._topic_watch import topic_id
from batchfeed._values import reader_of

_MOST_ITEMS = 20_000  # In a record, which then stays under a megabyte.
_FEEDS_LAG_SECONDS = 0.5
_MOST_ROUNDS_FOR_LATE_HALVES = 5


def forget(
    name: str,
    ids: Iterable[str | int] | None = None,
    source: str | None = None,
    *,
    bootstrap: str | None = None,
    registry: str | None = None,
    kafka_settings: Mapping[str, Any] | None = None,
    registry_settings: Mapping[str, Any] | None = None,
) -> int:
    """Withdraws the sentences posted so far that have one of the ids, or else the source, and returns their number.

    It does not ask, and cannot be undone. Older clients and plain Kafka consumers still see the sentences.
    """
    if (ids is None) == (source is None):
        raise ValueError("give either ids= or source=")
    if isinstance(ids, str | bytes) or not isinstance(source, str | None):
        raise TypeError("ids must be a list, even of one, and source a single name")
    spelled = None if ids is None else {reader_of("string")("ids", each) for each in ids}
    cluster = Cluster.at(bootstrap, registry, kafka_settings, registry_settings)
    with probing(cluster, trainer_group(name)) as probe:
        return _Forgetting(cluster, probe, describe(probe, name)).run(spelled, source)


class _Forgetting:
    def __init__(self, cluster: Cluster, probe: Probe, description: Description) -> None:
        self._cluster = cluster
        self._probe = probe
        self._description = description
        self._posted = PostedLog(cluster, probe, description)
        self._admin = cluster.admin()
        self._topic_ids = {topic: topic_id(self._admin, topic) for topic in self._posted.partitions}
        self._seen: Ranges = {}

    def run(self, ids: set[str] | None, source: str | None) -> int:
        already = Forgotten(self._description.meta)
        needs_offsets = source is not None and self._batches_lack_sources()
        origins: list[Origin] = []
        joined_ids: set[str] = set()
        others = 0
        for each in self._posted.read(self._advance(), ids):
            if source in (None, each.sentence.get("source")) and not each.is_in(already):
                if self._description.join and each.sentence.get("id"):
                    joined_ids.add(each.sentence["id"])
                else:
                    others += 1
                origins += [each.origin] * needs_offsets
        if source is not None:
            halves = self._halves(self._seen, joined_ids)
            origins += [each.origin for each in halves if each.sentence.get("source") != source]

        ends = [
            self._log((self._posted.input_of(topic), each), before=seen.stop)
            for (topic, each), seen in self._seen.items()
        ]
        for digests in _pieces(sorted(map(digest, ids or ()))):
            self._write(ends, ids=digests)
        if source is not None:
            self._write(ends, sources=[source])
        for _ in range(_MOST_ROUNDS_FOR_LATE_HALVES + 1):
            self._write_offsets(origins)
            time.sleep(_FEEDS_LAG_SECONDS)
            if not (origins := [each.origin for each in self._halves(self._advance(), joined_ids)]):
                break
        send_marker(self._cluster, self._description, "forget", {"batchfeed-feed": self._description.name})
        return others + len(joined_ids)

    def _advance(self) -> Ranges:
        """What has come since the last call. An open transaction hides the records behind it, so that counts too."""
        earlier, kept = self._seen, self._posted.ranges()
        ends = {topic: log_ends(self._admin, topic, count) for topic, count in self._posted.partitions.items()}
        self._seen = {log: range(offsets.start, ends[log[0]][log[1]]) for log, offsets in kept.items()}
        return {
            log: range(max(now.start, earlier.get(log, range(0)).stop), now.stop) for log, now in self._seen.items()
        }

    def _halves(self, ranges: Ranges, ids: set[str]) -> Iterator[Posted]:
        records = self._posted.read(ranges, ids) if ids else ()
        return (each for each in records if each.retried or not self._posted.is_complete(each.sentence))

    def _batches_lack_sources(self) -> bool:
        """The first release's batches do not name their rows' sources, nor their version."""
        topic = self._description.batches_topic
        for partition in range(self._description.batch_partitions):
            oldest = next((each for each in self._probe.read(topic, partition, 0) if each.value()), None)
            if oldest is not None and "batchfeed-version" not in dict(oldest.headers() or ()):
                return True
        return False

    def _write_offsets(self, origins: list[Origin]) -> None:
        by_log: defaultdict[Log, set[int]] = defaultdict(set)
        for origin in origins:
            by_log[origin[:2]].add(origin[2])
        for log, offsets in by_log.items():
            # Where a run starts or ends, an offset and the one before it differ.
            for edges in _pieces(sorted(offsets ^ {offset + 1 for offset in offsets}), 2 * _MOST_ITEMS):
                self._write([self._log(log, runs=[end - start for start, end in itertools.pairwise([0, *edges])])])

    def _log(self, log: Log, **taken: Any) -> dict[str, Any]:
        kafkas_id = self._topic_ids[log[0] or self._description.sentences_topic]
        return {"input": log[0], "topic_id": kafkas_id, "partition": log[1], "before": 0, "runs": []} | taken

    def _write(self, logs: list[dict[str, Any]], **names: list[str]) -> None:
        value = json.dumps({"format": FORMAT, "logs": logs, "ids": [], "sources": []} | names, separators=(",", ":"))
        key = KEY_PREFIX + str(uuid.uuid4()).encode()
        send_one(self._cluster, self._description.meta_topic, value.encode(), key=key)


def _pieces(items: list[Any], size: int = _MOST_ITEMS) -> Iterator[list[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
