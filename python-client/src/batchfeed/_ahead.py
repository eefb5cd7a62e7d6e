"""Holds a post back while it is too far ahead of the trainers."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from confluent_kafka import TopicPartition

from batchfeed._allowance import Allowance, Sight, Trainer
from batchfeed._cluster import PATIENCE_SECONDS, Cluster
from batchfeed._description import Description, trainer_group
from batchfeed._group_offsets import GroupOffsets
from batchfeed._log_ends import decided_records, log_ends
from batchfeed._probe import Probe, once_led, probing
from batchfeed._sequence import Sequence
from batchfeed._warn_once import WarnOnce

_LOOK_SECONDS = 0.2
_QUIET_SECONDS = 3.0
_MOST_PER_PARCEL = 256  # The stages pass sentences on in parcels.


class Pace:
    def __init__(self, watch: "_Watch", batches: int, deliver: Callable[[], None]) -> None:
        self._watch = watch
        self._allowance = Allowance(batches)
        self._deliver = deliver
        self._left = 0
        self._warn = WarnOnce()

    def await_turn(self) -> None:
        """Returns when one more sentence may be sent."""
        if self._left == 0:
            self._deliver()  # Or the look would miss what is on its way.
            self._left = self._await_allowance()
        self._left -= 1

    def _await_allowance(self) -> int:
        start = time.monotonic()
        while (count := self._allowance.sentences(self._watch.look(), time.time())) == 0:
            awaited = self._allowance.awaited
            if time.monotonic() - start > _QUIET_SECONDS:
                self._warn(f"the post is as far ahead as it may be, and waits for {awaited}", awaited.partition(",")[0])
            time.sleep(_LOOK_SECONDS)
        return count


@contextmanager
def pacing(cluster: Cluster, description: Description, batches: int, deliver: Callable[[], None]) -> Iterator[Pace]:
    with probing(cluster, description.application) as probe, closing(GroupOffsets(cluster)) as groups:
        yield Pace(_Watch(cluster, probe, groups, description), batches, deliver)


class _Watch:
    def __init__(self, cluster: Cluster, probe: Probe, groups: GroupOffsets, description: Description) -> None:
        self._admin = cluster.admin()
        self._probe = probe
        self._groups = groups
        self._description = description
        self._standstill: dict[tuple[str, int], tuple[int, int, int]] = {}
        self._first_seen: dict[str, tuple[int, float]] = {}

    def look(self) -> Sight:
        description, topics = self._description, self._probe.topics()
        taken, unread = self._progress(description.sentences_topic, topics)
        *parcels, (_, unnumbered) = (self._progress(relay, topics) for relay in description.relay_topics)
        relayed = sum(left * min(max(1, taken // max(1, passed)), _MOST_PER_PARCEL) for passed, left in parcels)
        made = Sequence(self._probe, description).reached().number + unnumbered
        return Sight(max(0, taken - relayed), unread + relayed, made, self._trainers())

    def _progress(self, topic: str, topics: dict[str, int]) -> tuple[int, int]:
        """The offsets that the feed has passed, and those that it has yet to."""
        if topic not in topics:
            return 0, 0
        committed = self._commits(self._description.application, topic, topics[topic])
        taken = unread = 0
        for partition, end in enumerate(log_ends(self._admin, topic, topics[topic])):
            at = committed[partition].offset
            at = at if at >= 0 else self._probe.offsets(topic, partition)[0]
            taken += at
            unread += self._unread(topic, partition, at, end)
        return taken, unread

    def _unread(self, topic: str, partition: int, at: int, end: int) -> int:
        """Commits and aborted records take offsets too, which the feed need never pass."""
        if at >= end:
            return 0
        *before, unread = self._standstill.get((topic, partition), (-1, -1, -1))
        if before != [at, end]:
            unread = -1
        elif unread < 0:
            unread = 0 if next(decided_records(self._probe, topic, partition, at, end), None) is None else end - at
        self._standstill[topic, partition] = (at, end, unread)
        return end - at if unread < 0 else unread

    def _trainers(self) -> list[Trainer]:
        prefix = trainer_group(self._description.name, "")
        listing = self._admin.list_consumer_groups(request_timeout=PATIENCE_SECONDS).result()
        trainers = []
        for group in (each.group_id for each in listing.valid if each.group_id.startswith(prefix)):
            (report,) = self._commits(group, self._description.batches_topic, 1)
            if (number := (report.metadata or "").strip("\0")).isdecimal():
                (ranks,) = self._commits(group, self._description.meta_topic, 1)
                # Release 0.1.0 reports no time, so its sign of life is that it moves.
                if self._first_seen.get(group, (-1, 0))[0] != int(number):
                    self._first_seen[group] = (int(number), time.time())
                heard_at = report.offset or self._first_seen[group][1]
                trainers.append(Trainer(group.removeprefix(prefix), int(number), max(1, ranks.offset), heard_at))
        return trainers

    def _commits(self, group: str, topic: str, partitions: int) -> list[TopicPartition]:
        return once_led(lambda: self._groups.read(group, topic, partitions, PATIENCE_SECONDS))
