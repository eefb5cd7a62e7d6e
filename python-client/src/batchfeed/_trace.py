"""Finds the sentences behind a batch, and what became of an id. Tracer.java and Halves.java do the same."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import fastavro

from batchfeed._cluster import Cluster
from batchfeed._decode import Decoder
from batchfeed._description import Description, describe, trainer_group
from batchfeed._errors import FeedError, PositionLost
from batchfeed._forgotten import Forgotten, Origin, rows_of
from batchfeed._posted import Posted, PostedLog
from batchfeed._probe import Probe, probing
from batchfeed._retry import RejectDecoder
from batchfeed._scan import scan
from batchfeed._sequence import Sequence
from batchfeed._topic_decoder import Sentence, flattened
from batchfeed._values import reader_of

Line = dict[str, Any]


def trace(
    name: str,
    batch: int | None = None,
    id: str | int | None = None,
    *,
    bootstrap: str | None = None,
    registry: str | None = None,
    kafka_settings: Mapping[str, Any] | None = None,
    registry_settings: Mapping[str, Any] | None = None,
) -> list[Line]:
    """The sentences behind the batch of this number, or all that became of an id, as `trace --json` gives them.

    A row has `batch`, `row`, `drawn` and `sentence`; a rejection `rejected` and `code`; and any other a `state`.
    """
    if (batch is None) == (id is None):
        raise ValueError("give either batch= or id=")
    if batch is not None and not hasattr(batch, "__index__"):
        raise TypeError("batch takes a number, such as batch.number")
    cluster = Cluster.at(bootstrap, registry, kafka_settings, registry_settings)
    with probing(cluster, trainer_group(name)) as probe:
        tracer = _Tracer(cluster, probe, describe(probe, name))
        return tracer.of_id(reader_of("string")("id", id)) if batch is None else tracer.of_batch(int(batch))


class _Tracer:
    def __init__(self, cluster: Cluster, probe: Probe, description: Description) -> None:
        self._cluster = cluster
        self._probe = probe
        self._description = description
        self._posted = PostedLog(cluster, probe, description)
        self._forgotten = Forgotten(description.meta)
        self._decoder = Decoder(cluster, description, lambda array: array)

    def of_batch(self, number: int) -> list[Line]:
        sequence = Sequence(self._probe, self._description)
        if (found := sequence.batch(number) if number >= 0 else None) is None or found.value is None:
            reached = sequence.reached_if_known()
            if number >= 0 and (reached is None or number < reached.number):
                raise PositionLost(f"batch {number} of {self._description.name} is trimmed")
            raise FeedError(f"{self._description.name} has no batch {number}")
        rows = list(self._rows(found.value))
        records = self._posted.at(origin for origin, _, _ in rows)
        halves = {each.sentence["id"] for each in records.values() if self._is_half(each.sentence)}
        by_id = self._with_ids(halves)
        return [self._in_batch(row, records, by_id[row[1] or ""]) for row in rows]

    def of_id(self, sentence_id: str) -> list[Line]:
        same_id = self._with_ids({sentence_id})[sentence_id]
        records = {each.origin: each for each in same_id}
        spelled = io.BytesIO()
        fastavro.schemaless_writer(spelled, ["null", "string"], sentence_id)
        batches = self._holding(self._description.batches_topic, self._description.batch_partitions, spelled.getvalue())
        rows = (row for each in batches for row in self._rows(each.value()) if row[1] == sentence_id)
        lines = sorted((self._in_batch(row, records, same_id) for row in rows), key=lambda line: line["batch"])
        rejects = self._holding(f"{self._description.name}.rejected", 1, spelled.getvalue())
        for each in map(RejectDecoder(self._cluster).decode, rejects):
            origin, sentence = (each.get("input"), each["partition"], each["offset"]), flattened(each["sentence"] or {})
            if sentence.get("id") == sentence_id and not self._forgotten.has(
                origin, sentence_id, sentence.get("source")
            ):
                lines.append(
                    _line({"rejected": origin[2], "code": each["code"], "reason": each["reason"]}, origin, sentence)
                )
        return lines + self._unbatched(same_id, lines)

    def _holding(self, topic: str, partitions: int, part: bytes) -> Iterator[Any]:
        """Decoding is slow, so only the records that hold these bytes."""
        ranges = {(topic, each): range(*self._probe.offsets(topic, each)) for each in range(partitions)}
        return (each for each in scan(self._cluster, self._description.name, ranges) if part in (each.value() or b""))

    def _with_ids(self, ids: set[str]) -> defaultdict[str, list[Posted]]:
        found = defaultdict(list)
        for each in self._posted.read(self._posted.ranges(), ids) if ids else ():
            if not each.is_in(self._forgotten):
                found[each.sentence["id"]].append(each)
        return found

    def _rows(self, value: bytes) -> Iterator[tuple[Origin, str | None, Line]]:
        batch = self._decoder.record(value)
        whole = list(rows_of(batch))
        for place, row in enumerate(self._forgotten.kept(batch)):
            yield *whole[row][:2], {"batch": batch["number"], "row": place, "drawn": batch["drawn"][row]}

    def _in_batch(
        self, row: tuple[Origin, str | None, Line], records: dict[Origin, Posted], same_id: list[Posted]
    ) -> Line:
        origin, sentence_id, fate = row
        if (record := records.get(origin)) is None:
            return _line(fate | {"state": "trimmed", "id": sentence_id}, origin, None)
        return _line(fate, origin, self._merged(record, same_id) if self._is_half(record.sentence) else record.sentence)

    def _is_half(self, sentence: Sentence) -> bool:
        return self._description.join and "id" in sentence and not self._posted.is_complete(sentence)

    def _merged(self, last: Posted, same_id: list[Posted]) -> Sentence:
        """No topic holds the order in which the feed read, so the records' times stand in for it."""
        parts = sorted(
            (each for each in same_id if self._may_be_in(each, last)), key=lambda each: (each.time, each.origin[2])
        )
        later = [each for each in parts if each.origin[:2] != last.origin[:2] and each.time > last.time]
        merged = last.sentence
        for each in reversed([each for each in parts if each not in later]):
            merged = each.sentence | merged
        for sentence in (*(each.sentence for each in later), self._posted.defaults):
            merged = merged if self._posted.is_complete(merged) else sentence | merged
        return merged

    def _may_be_in(self, record: Posted, last: Posted) -> bool:
        if record.origin[:2] == last.origin[:2]:
            return record.origin[2] < last.origin[2]
        return record.time <= last.time or not self._posted.is_complete(last.sentence)

    def _unbatched(self, same_id: list[Posted], lines: list[Line]) -> list[Line]:
        origins = {(line["input"], line["partition"], line["position"]) for line in lines}
        settled = [each for each in same_id if each.origin in origins]
        went_on = self._description.join and any(line.get("code") != "duplicate" for line in lines)
        whole = {field: value for each in same_id for field, value in each.sentence.items()}
        trimmed_before = -math.inf if self._is_half(whole) else self._time_of_oldest_batch()
        rest = []
        for each in same_id:
            if each.origin not in origins and not (went_on and any(self._may_be_in(each, last) for last in settled)):
                is_pooled = each.sentence.get("source") in self._description.mix.keys() - {"replay"}
                state = "pooled" if is_pooled else "trimmed" if each.time < trimmed_before else "waiting"
                rest.append(_line({"state": state}, each.origin, each.sentence))
        return rest

    def _time_of_oldest_batch(self) -> float:
        """If there were older ones."""
        topic = self._description.batches_topic
        if (start := self._probe.offsets(topic, 0)[0]) == 0:
            return -math.inf
        oldest = self._probe.first(topic, 0, start)
        return math.inf if oldest is None else oldest.timestamp()[1]


def _line(fate: Line, origin: Origin, sentence: Sentence | None) -> Line:
    return fate | {"position": origin[2], "partition": origin[1], "input": origin[0], "sentence": sentence}
