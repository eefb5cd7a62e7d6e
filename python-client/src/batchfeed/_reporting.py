"""A Feed's side of `report()`."""

from collections.abc import Mapping
from typing import Any

from batchfeed._batch import Batch
from batchfeed._cluster import Cluster
from batchfeed._numbers import Numbers, Run
from batchfeed._position_reporter import DEFAULT_TRAINER, Reporter
from batchfeed._ranks import Ranks
from batchfeed._warn_once import WarnOnce


class Reporting:
    """Knows which run the numbers belong to. It starts a thread only once some come, and never raises."""

    def __init__(self, cluster: Cluster, topic: str, trainer: str | None) -> None:
        self._cluster = cluster
        self._topic = topic
        self._trainer = trainer
        self._run: Run | None = None
        self._numbers: Numbers | None = None
        self._warn = WarnOnce()

    def begin(self, ranks: Ranks, start: int, reporter: Reporter | None) -> None:
        """The Feed begins to read at this batch. Only rank 0 has a reporter."""
        given = None if self._trainer == DEFAULT_TRAINER else self._trainer
        self._run = Run(lambda: reporter.name if reporter else given, ranks.rank, ranks.world_size, start)

    def add(self, batch: object, numbers: Mapping[str, Any]) -> None:
        if self._trainer is None:
            return
        if not isinstance(batch, Batch) or self._run is None:
            self._warn("report() takes a Batch as this Feed gave it, and leaves out anything else")
        elif batch.weight:
            self._numbers = self._numbers or Numbers(self._cluster, self._topic, self._warn)
            self._numbers.add(self._run, batch, numbers)

    def close(self) -> None:
        if self._numbers:
            self._numbers.close()
            self._numbers = None
