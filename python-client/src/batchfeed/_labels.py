"""A feed's labels as they grow, and how many of them the trainer has been told of."""

import logging
from collections.abc import Callable

from batchfeed._cluster import Cluster
from batchfeed._description import Description, describe, read_description, trainer_group
from batchfeed._errors import FeedError
from batchfeed._prefetch import Step
from batchfeed._probe import probing
from batchfeed._ranks import Ranks
from batchfeed._sequence import Sequence


class Labels:
    def __init__(
        self, cluster: Cluster, description: Description, on_new: Callable[[list[str]], object] | None
    ) -> None:
        self.names = description.labels
        self.told = len(self.names)
        self._cluster = cluster
        self._description = description
        self._on_new = on_new
        self._checked_batches = 0
        self._newest_count = 0

    def resume(self, description: Description, told: int | None) -> None:
        """The model that comes with a state has room for the labels that its trainer had been told of."""
        self.names = description.labels
        self.told = min(self.told if told is None else told, len(self.names))

    def are_needed_by(self, step: Step, ranks: Ranks) -> bool:
        return self._count_for(step, ranks) > self.told

    def grow(self, step: Step, ranks: Ranks) -> None:
        """Every rank calls this before the same step, and ends up with the same names."""
        count = max(ranks.gather(max(self._count_for(step, ranks), len(self.names))))
        name = self._description.name
        if count > len(self.names):
            newest = read_description(self._cluster, name).labels
            if len(newest) < count:
                raise FeedError(f"a batch was made with {count} labels, but {name} now has only {len(newest)}")
            self.names = newest[:count]
        added = self.names[self.told :]
        if added and self._on_new:
            self._on_new(added)
        elif added:
            logging.getLogger("batchfeed").warning(
                "batchfeed: %s has new labels: %s. The model needs room for them; see Feed's on_new_labels=",
                name,
                ", ".join(added),
            )
        self.told = count

    def _count_for(self, step: Step, ranks: Ranks) -> int:
        if step.batch is None:
            return 0
        if self._on_new and ranks.world_size > 1 and not ranks.can_talk and step.after.number > self._checked_batches:
            # Nobody tells this rank what the step's other batches hold. But a label is listed before a batch has it.
            with probing(self._cluster, trainer_group(self._description.name)) as probe:
                reached = Sequence(probe, self._description).reached().number
                self._newest_count = len(describe(probe, self._description.name).labels)
            self._checked_batches = reached
        return max(step.batch.label_count, self._newest_count)
