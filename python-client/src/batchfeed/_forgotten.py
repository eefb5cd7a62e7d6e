"""The posted records that `forget` has withdrawn. docs/tracing.md gives the JSON, and Forgotten.java does the same."""

import bisect
import hashlib
import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from batchfeed._errors import FeedError

KEY_PREFIX = b"forgotten:"
FORMAT = 1
_DIGEST_BYTES = 12

# A partition of an input, or with None of the feed's own sentences topic.
Log = tuple[str | None, int]
Origin = tuple[str | None, int, int]


def digest(sentence_id: str) -> str:
    return hashlib.sha256(sentence_id.encode()).digest()[:_DIGEST_BYTES].hex()


def rows_of(batch: Mapping[str, Any]) -> Iterator[tuple[Origin, str | None, str | None]]:
    """Each row's origin, id and source, from a batch's record or a Batch's attributes."""
    origins = zip(batch["inputs"], batch["partitions"], batch["offsets"], strict=True)
    return zip(origins, batch["ids"], batch["sources"], strict=True)


class Forgotten:
    """Does not change once it is built."""

    def __init__(self, meta: Mapping[bytes, bytes]) -> None:
        self._ids: dict[str, dict[Log, int]] = {}
        self._sources: dict[str, dict[Log, int]] = {}
        runs: defaultdict[Log, list[tuple[int, int]]] = defaultdict(list)
        try:
            for key, value in meta.items():
                if key.startswith(KEY_PREFIX):
                    self._add(json.loads(value), runs)
        except (ValueError, LookupError, TypeError) as error:
            raise FeedError(f"a record of what is forgotten cannot be read ({error!r})") from None
        self._edges = {log: _edges(each) for log, each in runs.items()}

    def __bool__(self) -> bool:
        return bool(self._ids or self._sources or self._edges)

    def has(self, origin: Origin, sentence_id: str | None, source: str | None) -> bool:
        log, offset = origin[:2], origin[2]
        return (
            bisect.bisect_right(self._edges.get(log, ()), offset) % 2 == 1
            or (source is not None and offset < self._sources.get(source, {}).get(log, 0))
            or (
                bool(self._ids)
                and sentence_id is not None
                and offset < self._ids.get(digest(sentence_id), {}).get(log, 0)
            )
        )

    def kept(self, batch: Mapping[str, Any]) -> list[int]:
        """The numbers of a batch's other rows."""
        return [row for row, each in enumerate(rows_of(batch)) if not self.has(*each)]

    def _add(self, withdrawal: Any, runs: defaultdict[Log, list[tuple[int, int]]]) -> None:
        if withdrawal["format"] > FORMAT:
            raise FeedError("a later release of batchfeed has forgotten sentences; upgrade the Python package")
        before = {(log["input"], log["partition"]): log["before"] for log in withdrawal["logs"]}
        for log in withdrawal["logs"]:
            edges = list(itertools.accumulate(log["runs"]))
            runs[log["input"], log["partition"]].extend(zip(edges[::2], edges[1::2], strict=True))
        for known, names in ((self._ids, withdrawal["ids"]), (self._sources, withdrawal["sources"])):
            for name in names:
                earlier = known.get(name)
                known[name] = before if earlier is None else _later(earlier, before)


def _later(some: dict[Log, int], others: dict[Log, int]) -> dict[Log, int]:
    return {log: max(some.get(log, 0), others.get(log, 0)) for log in some | others}


def _edges(runs: Iterable[tuple[int, int]]) -> list[int]:
    """The start of each run and its end, once those that touch are merged."""
    edges: list[int] = []
    for start, end in sorted(runs):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    return edges
