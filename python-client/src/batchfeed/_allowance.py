"""How much a post may send while it keeps a number of batches ahead. Allowance.java has the same rules."""

from typing import NamedTuple

_SILENT_SECONDS = 300
_STARVED_SECONDS = 2  # As long as a trainer takes to report.
_FIRST_GUESS = 8
_MOST_PER_BATCH = 1024
_MOST_UNREAD_EXCUSED = 16_384


class Trainer(NamedTuple):
    name: str
    next_batch: int
    ranks: int
    heard_at: float


class Sight(NamedTuple):
    """A feed at one moment: the records that it has `taken` and has `unread`, and the batches that it has `made`."""

    taken: int
    unread: int
    made: int
    trainers: list[Trainer]


class Allowance:
    """What the feed has taken since its last batch is in an open window, and counts like what is unread.

    But a window may close only once it holds more. So whenever the slowest trainer starves though the feed has read
    everything, twice the window's contents are excused from then on. That ends where the trainer is kept busy.
    """

    def __init__(self, batches: int) -> None:
        self._batches = batches
        self._first: Sight | None = None
        self._last_closing: Sight | None = None
        self._excused = 0
        self._starved_since: float | None = None
        self.awaited = ""

    def sentences(self, sight: Sight, now: float) -> int:
        """How many may be sent before the next look. If none, `awaited` says what the post waits for."""
        self._first = first = self._first or sight
        if self._last_closing is None or sight.made != self._last_closing.made:
            self._last_closing = sight
        closing = self._last_closing
        if closing.made > first.made:
            per_batch = (closing.taken - first.taken) // (closing.made - first.made)
        else:
            per_batch = closing.taken // closing.made if closing.made else _FIRST_GUESS
        held = max(0, sight.taken - closing.taken)

        alive = [each for each in sight.trainers if now - each.heard_at < _SILENT_SECONDS]
        nobody = Trainer("", max((each.next_batch for each in sight.trainers), default=0), 1, now)
        # A step takes a batch for each rank, so fewer would never be trained on.
        slowest = min(alive, key=lambda each: each.next_batch + max(self._batches, each.ranks), default=nobody)
        behind = max(0, sight.made - slowest.next_batch)
        room = (max(self._batches, slowest.ranks) - behind) * min(max(1, per_batch), _MOST_PER_BATCH)
        excused = min(self._excused, held + _MOST_UNREAD_EXCUSED)
        count = max(0, room + excused - sight.unread - held) if room > 0 else 0

        if count > 0 or sight.unread > 0 or behind >= slowest.ranks:
            self._starved_since = None
        elif self._starved_since is None:
            self._starved_since = now
        elif now - self._starved_since >= _STARVED_SECONDS:
            self._excused = 2 * held
        if room > 0 and sight.unread > 0:
            self.awaited = "the feed to read what has been posted; is it running?"
        elif slowest.name:
            self.awaited = f"the trainer {slowest.name!r}, which is at batch {slowest.next_batch:,} of {sight.made:,}"
        else:
            self.awaited = "a trainer to report its position; none has in the last five minutes"
        return count
