"""Finds places in a feed's one sequence of batches and ends, by bisecting the batch topic."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import fastavro
from confluent_kafka import OFFSET_BEGINNING, Message

from batchfeed._description import Description
from batchfeed._errors import FeedError, Forbidden, PositionLost
from batchfeed._probe import Probe


class Position(NamedTuple):
    """The next batch to train, and the ends passed. Batches that an end left over keep `number` before that end."""

    number: int
    ends: int


BEGINNING = Position(0, 0)

# How the feed's stored counter begins. What follows these fields is the feed's own business.
_COUNTER = {
    "type": "record",
    "name": "Counter",
    "fields": [
        {"name": "format", "type": "long"},
        {"name": "next", "type": "long"},
        {"name": "ends", "type": {"type": "array", "items": "long"}},
    ],
}


@dataclass(frozen=True)
class Record:
    """A batch, or else a progress record or end, whose `number` is that of the next batch."""

    offset: int
    number: int
    ends: int
    is_end: bool
    value: bytes | None
    timestamp: int = 0

    @staticmethod
    def of(message: Message) -> "Record":
        headers = dict(message.headers() or ())
        value = message.value()
        try:
            return Record(
                offset=message.offset() or 0,
                number=int(headers["batchfeed-next" if value is None else "batchfeed-number"] or b""),
                ends=int(headers["batchfeed-ends"] or b""),
                is_end=headers.get("batchfeed-marker") == b"end",
                value=value,
                timestamp=message.timestamp()[1],
            )
        except (KeyError, ValueError):
            raise FeedError(
                f"{message.topic()} holds a record that no feed wrote, in partition {message.partition()} at offset "
                f"{message.offset()}; only the feed may write there"
            ) from None

    @property
    def reached(self) -> Position:
        """How far the whole sequence is known to have come, once this record is read."""
        return Position(self.number + (self.value is not None), self.ends)

    def skips(self, expected: Position) -> bool:
        """Whether a batch or an end is missing, if this comes where its partition was to go on with `expected`."""
        return self.number > expected.number or self.ends - self.is_end > expected.ends


class Sequence:
    def __init__(self, probe: Probe, description: Description) -> None:
        self._probe = probe
        self._topic = description.batches_topic
        self._counter_topic = f"{description.application}-sequence-changelog"
        self._partitions = description.batch_partitions

    def reached(self) -> Position:
        """The batches and ends that the feed has made."""
        reached = self.reached_if_known()
        if reached is None:
            raise PositionLost(
                f"trim or retention has deleted every record of {self._topic}, and {self._counter_topic} cannot be "
                "read, so nothing shows where the feed stands. Post more sentences, then try again"
            )
        return reached

    def reached_if_known(self) -> Position | None:
        partitions = range(self._partitions)
        lasts = [last for each in partitions if (last := self._probe.last(self._topic, each)) is not None]
        if lasts:
            return max(Record.of(last).reached for last in lasts)
        return self._counter() if any(self._probe.offsets(self._topic, each)[0] for each in partitions) else BEGINNING

    def batch(self, number: int) -> Record | None:
        _, found = self._bisect(number % self._partitions, lambda record: record.reached.number > number)
        return found if found and found.value is not None and found.number == number else None

    def end(self, count: int) -> Record | None:
        """The `count`-th end, if it exists and is kept. Its `number` counts the batches before it."""
        for partition in range(self._partitions):  # A commit reaches the partitions one by one.
            _, found = self._bisect(partition, lambda record: record.ends >= count)
            if found and found.is_end and found.ends == count:
                return found
        return None

    def coming_ends(self, position: Position) -> Iterator[int]:
        """For each end after `position`, the number of batches before it."""
        deleted = self.require_kept(position).ends
        for count in range(position.ends + 1, (self.reached_if_known() or position).ends + 1):
            if count <= deleted:
                yield position.number
            elif end := self.end(count):
                yield end.number
            else:
                raise PositionLost(f"trim or retention has deleted end marker {count} from {self._topic}")

    def locate(self, start: str | int) -> Position:
        """Where Feed's `start` lies."""
        if start in ("beginning", 0):
            return BEGINNING
        if start == "oldest":
            return self._oldest()
        reached = self.reached()
        number = start if isinstance(start, int) else max(reached.number - 1, 0)
        if number > reached.number:
            raise FeedError(f"start={number} is past the feed's {reached.number} batches")
        batch = self.batch(number)
        if batch is None and start != "newest" and number < reached.number:
            self.require_kept(Position(number, reached.ends))
        return reached if batch is None else Position(number, batch.ends)

    def offset_of(self, partition: int, number: int) -> int:
        """Where to read from, to miss nothing of batch `number` and after."""
        if number == 0:
            return self._probe.offsets(self._topic, partition)[0]
        return self._bisect(partition, lambda record: record.number >= number)[0]

    def expected(self, partition: int, position: Position) -> Position:
        """The first batch that `partition` holds from `position` on."""
        return Position(position.number + (partition - position.number) % self._partitions, position.ends)

    def require_kept(self, position: Position) -> Position:
        """Returns `position`, moved past those deleted ends that can only have stood right there.

        Looks at every partition, not just a rank's own, so that all ranks come to the same verdict. An emptied topic
        with no counter passes, since a reader notices a gap at the next record that comes.
        """
        oldest = self._oldest_records()
        kept = self._kept_from(position, oldest)
        if kept is None:
            raise PositionLost(
                f"trim or retention has deleted the position before batch {position.number} from {self._topic}. "
                f"To continue without what is lost, pass start={max(first.number for first in oldest.values())} or "
                'start="oldest", and load no state'
            )
        return kept

    def _kept_from(self, position: Position, oldest: dict[int, Record]) -> Position | None:
        gone = [first.ends - first.is_end for first in oldest.values() if first.number <= position.number]
        position = Position(position.number, max([position.ends, *gone]))
        is_lost = any(first.skips(self.expected(partition, position)) for partition, first in oldest.items())
        return None if is_lost else position

    def _oldest(self) -> Position:
        reached, oldest = self.reached(), self._oldest_records()
        if not oldest:
            return BEGINNING
        latest = max(first.number for first in oldest.values())
        for number in range(max(latest - self._partitions + 1, 0), reached.number):
            batch = self.batch(number)
            if batch and self._kept_from(Position(number, batch.ends), oldest):
                return Position(number, batch.ends)
        return reached

    def _oldest_records(self) -> dict[int, Record]:
        """The first record of each partition that retention has cut. For an empty one, what its next will say."""
        cut = [each for each in range(self._partitions) if self._probe.offsets(self._topic, each)[0] > 0]
        oldest = {each: self._first(each, OFFSET_BEGINNING) for each in cut}
        if None in oldest.values() and (reached := self.reached_if_known()):
            coming = Record(0, *reached, is_end=False, value=None)
            # Read again, since `reached` may count a window that came in between.
            oldest = {each: first or self._first(each, OFFSET_BEGINNING) or coming for each, first in oldest.items()}
        return {each: first for each, first in oldest.items() if first}

    def _counter(self) -> Position | None:
        """The feed's own count, which is compacted and so outlasts retention."""
        try:
            last = self._probe.last(self._counter_topic, 0) if self._counter_topic in self._probe.topics() else None
        except Forbidden:
            return None
        value = None if last is None else last.value()
        if value is None or value[:1] != b"\x02":  # Avro's 1.
            return None
        counter: Any = fastavro.schemaless_reader(io.BytesIO(value), _COUNTER)
        return Position(counter["next"], min(counter["ends"]))

    def _first(self, partition: int, offset: int) -> Record | None:
        message = self._probe.first(self._topic, partition, offset)
        return None if message is None else Record.of(message)

    def _bisect(self, partition: int, wanted: Callable[[Record], bool]) -> tuple[int, Record | None]:
        """The first wanted record, if any, and an offset from which it is the next one read."""
        low, high = self._probe.offsets(self._topic, partition)
        found = None
        while low < high:
            middle = (low + high) // 2
            record = self._first(partition, middle)
            if record is None or wanted(record):
                high, found = middle, record or found
            else:
                low = record.offset + 1
        return low, found
