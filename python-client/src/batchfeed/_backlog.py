"""Waits for a feed to work through what has been posted."""

import logging
import time

from batchfeed._cluster import Cluster
from batchfeed._description import Description
from batchfeed._errors import Forbidden
from batchfeed._probe import Probe, probing
from batchfeed._sequence import Sequence

_log = logging.getLogger("batchfeed")
_STALL_SECONDS = 30.0
_HELD_SECONDS = 15.0
_TAIL_OFFSETS = 10_000


def await_backlog(cluster: Cluster, description: Description) -> bool:
    """Returns True once what was posted so far has reached its window, and the ends the batch topic.

    Warns and returns False if the feed shows no sign of life, or the user may not see how far it has come.
    """
    try:
        with probing(cluster, description.application) as probe:
            topics = probe.topics()
            if description.sentences_topic not in topics:
                probe.require_permission(description.sentences_topic)
            markers = _recent_ends(probe, description) if description.inputs else []
            for topic in (description.sentences_topic, *description.inputs, *description.relay_topics):
                ends = [probe.offsets(topic, partition) for partition in range(topics.get(topic, 0))]
                if not all(_await_offset(probe, topic, partition, *each) for partition, each in enumerate(ends)):
                    _log.warning("batchfeed: %s has a backlog and does not move; is it running?", description.name)
                    return False
            _await_held_ends(Sequence(probe, description), markers)
    except Forbidden as error:
        _log.warning("batchfeed: cannot wait for the backlog of %s. %s", description.name, error)
        return False
    return True


def _await_offset(probe: Probe, topic: str, partition: int, low: int, high: int) -> bool:
    deadline = time.monotonic() + _STALL_SECONDS
    while time.monotonic() < deadline:
        committed = probe.group_offset(topic, partition)
        if committed > low:
            low, deadline = committed, time.monotonic() + _STALL_SECONDS
        # A transaction's commit takes an offset too, which the feed need never pass.
        if low >= high or (low >= high - 100 and probe.first(topic, partition, low) is None):
            return True
        time.sleep(0.1)
    return False


def _recent_ends(probe: Probe, description: Description) -> list[int]:
    """When each of the end markers near the end of the first sentence partition was posted."""
    topic = description.sentences_topic
    low, high = probe.offsets(topic, 0)
    times = []
    for record in probe.read(topic, 0, max(low, high - _TAIL_OFFSETS)):
        if (record.offset() or 0) >= high:
            break
        if record.value() is None and dict(record.headers() or ()).get("batchfeed-marker") == b"end":
            times.append(record.timestamp()[1])
    return times


def _await_held_ends(sequence: Sequence, markers: list[int]) -> None:
    """An end that waits for the inputs is in no topic meanwhile, so offsets cannot show it.

    Each marker must be followed in time by an end of its own. The wait is bounded, since clocks may disagree.
    """
    deadline = time.monotonic() + _HELD_SECONDS
    while markers and time.monotonic() < deadline:
        first = sequence.reached().ends - len(markers) + 1
        ends = (sequence.end(first + index) for index in range(len(markers)))
        if first > 0 and all(end is None or end.timestamp >= posted for end, posted in zip(ends, markers, strict=True)):
            return
        time.sleep(0.1)
