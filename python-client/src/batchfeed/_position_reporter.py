"""Tells `batchfeed status` and `post --ahead` how far a trainer has come, and that it is alive."""

import logging
import threading
import time
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient

from batchfeed._cluster import CONNECT_SECONDS, Cluster, ask_about_group
from batchfeed._description import Description, trainer_group
from batchfeed._group_offsets import GroupOffsets

DEFAULT_TRAINER = "default"

_log = logging.getLogger("batchfeed")
_INTERVAL_SECONDS = 2.0
_SILENT_SECONDS = 10
_DEFAULT_NAMES = [DEFAULT_TRAINER, *(f"{DEFAULT_TRAINER}-{place}" for place in range(2, 17))]


class _Report(NamedTuple):
    """A commit's offset and metadata."""

    time: int
    number: int


class Reporter:
    """Best effort, on a thread and a connection of its own: the trainer only ever sets `number`.

    A trainer that was given no name must not overwrite another's position. So it takes the name of the run that it
    resumes, or else an unused one, and moves to another if someone else writes there.
    """

    def __init__(
        self, cluster: Cluster, description: Description, trainer: str, world_size: int, number: int, resumes: bool
    ) -> None:
        self.number = number
        self._cluster = cluster
        self._groups = GroupOffsets(cluster)
        self._description = description
        self._name = trainer
        self._has_name = trainer != DEFAULT_TRAINER
        self._world_size = world_size
        self._resumed_at = number if resumes else None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="batchfeed-report", daemon=True)
        self._thread.start()

    @property
    def name(self) -> str | None:
        """None until it has been chosen."""
        return self._name if self._has_name else None

    def close(self) -> None:
        self._closed.set()
        if self._thread is not threading.current_thread():
            self._thread.join(2)

    def _run(self) -> None:
        with closing(self._groups):
            self._report_until_closed()

    def _report_until_closed(self) -> None:
        admin = self._cluster.admin()
        is_named = self._has_name
        is_last = False
        written = None
        while True:
            try:
                admin.poll(0)  # Drains the client's log.
                if not is_named and (not self._has_name or (written and self._read(self._name) != written)):
                    self._name, self._has_name = self._choose(), True
                    self._groups.close()  # Choosing opened a consumer for each name that it tried.
                    self._resumed_at = None
                written = None  # A commit that fails may have been made all the same.
                written = self._write(admin)
            except KafkaException as failure:
                if failure.args[0].code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
                    cause = self._cluster.explain(failure.args[0], self._group(self._name), "Read")
                    _log.warning(
                        "batchfeed: status will not show this trainer: %s. trainer=None reports nothing", cause
                    )
                    return
                _log.debug("could not report the position as %s: %s", self._name, failure.args[0])
                if failure.args[0].code() == KafkaError._TIMED_OUT:
                    admin = self._cluster.admin()
            if is_last:
                return
            is_last = self._closed.wait(_INTERVAL_SECONDS)

    def _choose(self) -> str:
        used: dict[str, _Report] = {}
        unused = None
        for name in _DEFAULT_NAMES:
            try:
                report = self._read(name)
            except KafkaException as failure:
                if failure.args[0].code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
                    raise
                report = None  # Writing will say so, if it comes to this name.
            if report is None:
                unused = name
                break
            used[name] = report
        if (start := self._resumed_at) is not None:
            silent = time.time() - _SILENT_SECONDS
            left = [name for name, report in used.items() if report.time < silent or report.number == start]
            if left:
                return min(left, key=lambda name: abs(used[name].number - start))
        return unused or min(_DEFAULT_NAMES[1:], key=lambda name: used[name].time)

    def _read(self, name: str) -> _Report | None:
        (commit,) = self._groups.read(self._group(name), self._description.batches_topic, 1, CONNECT_SECONDS)
        number = (commit.metadata or "").strip("\0")
        return _Report(commit.offset, int(number)) if commit.offset >= 0 and number.isdecimal() else None

    def _write(self, admin: AdminClient) -> _Report:
        report = _Report(int(time.time()), self.number)
        commit = TopicPartition(self._description.batches_topic, 0, report.time, str(report.number))
        # `post --ahead` must allow a whole step.
        step = TopicPartition(self._description.meta_topic, 0, self._world_size)
        asked = ConsumerGroupTopicPartitions(self._group(self._name), [commit, step])
        for each in ask_about_group(admin.alter_consumer_group_offsets, asked, CONNECT_SECONDS).topic_partitions:
            if each.error:
                raise KafkaException(each.error)
        return report

    def _group(self, name: str) -> str:
        return trainer_group(self._description.name, name)
