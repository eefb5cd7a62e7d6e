"""Looks at each epoch as it ends, for sentences that a trainer would miss without noticing."""

import io
import itertools
import logging
from collections import Counter

import fastavro

from batchfeed._batch import Batch
from batchfeed._cluster import Cluster
from batchfeed._description import Description, trainer_group
from batchfeed._errors import FeedError
from batchfeed._probe import Probe, probing
from batchfeed._sequence import Position, Record, Sequence

_log = logging.getLogger("batchfeed")
_SAMPLED_REJECTS = 2000
_WIRE_HEADER = 5


class EpochReview:
    """Best effort: a trainer needs no permission on the rejected topic."""

    def __init__(self, cluster: Cluster, description: Description) -> None:
        self._cluster = cluster
        self._description = description
        self._batches = self._sentences = 0

    def after(self, position: Position, batch: Batch | None, ends_replay: bool) -> tuple[str, ...]:
        """The warnings that a step calls for. With no batch, it is an epoch's end."""
        if batch is not None:
            self._batches += 1
            self._sentences += sum(not drawn and not part for drawn, part in zip(batch.drawn, batch.parts, strict=True))
            return ()
        try:
            with probing(self._cluster, trainer_group(self._description.name)) as probe:
                found = self._rejects(probe, position.ends), self._left_out(probe, position) if ends_replay else None
        except FeedError as error:
            _log.debug("could not review epoch %d: %s", position.ends, error)
            return ()
        finally:
            self._batches = self._sentences = 0
        return tuple(filter(None, found))

    def _rejects(self, probe: Probe, epoch: int) -> str | None:
        name = self._description.name
        topic = f"{name}.rejected"
        if topic not in probe.topics():
            return None
        low, high = probe.offsets(topic, 0)
        if high - low <= self._sentences:
            return None
        sequence = Sequence(probe, self._description)
        begin = sequence.end(epoch - 1) if epoch > 1 else Record(0, 0, 0, is_end=False, value=None)
        end = sequence.end(epoch)
        if begin is None or end is None or (end.number > begin.number and not self._batches):
            return None
        # This rank may have seen only some of the epoch's batches.
        batched = round((end.number - begin.number) * self._sentences / max(self._batches, 1))
        # Both topics bear the broker's time, and the feed writes an end between the rejects of two epochs.
        low, high = (probe.offset_after(topic, 0, each.timestamp) for each in (begin, end))
        if high - low <= batched:
            return None
        codes: Counter[object] = Counter()
        passed = low
        for record in itertools.islice(probe.read(topic, 0, low), _SAMPLED_REJECTS):
            if (record.offset() or 0) >= high:
                break
            passed = (record.offset() or 0) + 1
            codes[fastavro.schemaless_reader(io.BytesIO((record.value() or b"")[_WIRE_HEADER:]), "string")] += 1
        rejected = codes.total()
        if rejected == _SAMPLED_REJECTS:
            rejected = round(rejected * (high - low) / (passed - low))
        if rejected <= batched:
            return None
        return (
            f"{name} rejected most of epoch {epoch}: about {rejected:,} of {rejected + batched:,} sentences, most "
            f"often as {codes.most_common(1)[0][0]}. `batchfeed tail --rejected` gives the reasons"
        )

    def _left_out(self, probe: Probe, position: Position) -> str | None:
        later = Sequence(probe, self._description).reached().number - position.number
        if later <= 0:
            return None
        return (
            f"the replay of {self._description.name} leaves out {later:,} later batch{'es' * (later > 1)}. If "
            'sentences were retried or added, follow them with an end marker, and pass replay="all"'
        )
