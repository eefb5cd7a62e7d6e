"""One run's reported numbers, in a size that does not grow. docs/monitoring.md gives the JSON."""

import json
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

NO_SOURCE = "(none)"
OTHER = "(other)"
LONGEST_NAME = 100
LARGEST_RECORD_BYTES = 900_000

_MOST_SOURCES = 20
_MOST_OLDER = 400
_LEAST_NEWER = 50
_ALL, _FRESH, _DRAWN = range(3)


class Rows(NamedTuple):
    """What is kept of a batch."""

    number: int
    sources: list[str | None]
    drawn: list[bool]


@dataclass(slots=True)
class _Point:
    """One number over a range of batches. A peak that was not finite is kept as infinity."""

    first: int
    last: int
    peak_batch: int
    peak: float
    sums: dict[Hashable, tuple[float, int]]  # By source, and for _ALL, _FRESH and _DRAWN: the sum and the rows.

    def add(self, group: Hashable, total: float, rows: int) -> None:
        before = self.sums.get(group, (0.0, 0))
        self.sums[group] = before[0] + total, before[1] + rows

    def absorb(self, other: "_Point") -> None:
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        if other.peak > self.peak:
            self.peak_batch, self.peak = other.peak_batch, other.peak
        for group, (total, rows) in other.sums.items():
            self.add(group, total, rows)

    def to_json(self) -> list[Any]:
        means = {group: [_rounded(total / rows), rows] for group, (total, rows) in self.sums.items()}
        kinds = [means.pop(group, None) for group in (_ALL, _FRESH, _DRAWN)]
        return [self.first, self.last, self.peak_batch, _rounded(self.peak), *kinds, means]


class Curves:
    """The newer steps one by one, and the older ones merged.

    An older point holds the batches that agree in `number // span`, for a power of two. So the points of several ranks
    nest, and a reader can merge them.
    """

    def __init__(self) -> None:
        self._newer: dict[str, list[_Point]] = {}
        self._older: dict[str, dict[int, _Point]] = {}
        self._span = 1
        self._sources: dict[str | None, str] = {}
        self.newer_changed = self.older_changed = False

    def add(self, name: str, rows: Rows, values: list[float]) -> None:
        """`values` has one number for the batch, or one for each row."""
        mean = sum(values) / len(values)
        point = _Point(rows.number, rows.number, rows.number, mean if math.isfinite(mean) else math.inf, {})
        if len(values) > 1:
            self._add_rows(point, rows, values)
        elif math.isfinite(mean):
            self._add_whole(point, rows, mean)
        newer = self._newer.setdefault(name, [])
        newer.append(point)
        self.newer_changed = True
        if len(newer) > 2 * _LEAST_NEWER:
            self._age(name, newer[:-_LEAST_NEWER])
            del newer[:-_LEAST_NEWER]

    def newer(self, head: Mapping[str, Any]) -> bytes:
        while len(record := _encode(head, self._newer)) > LARGEST_RECORD_BYTES:
            for name, newer in self._newer.items():
                self._age(name, newer[: len(newer) // 2])
                del newer[: len(newer) // 2]
        return record

    def older(self, head: Mapping[str, Any]) -> bytes:
        while True:
            record = _encode(head, {name: list(points.values()) for name, points in self._older.items()})
            if len(record) <= LARGEST_RECORD_BYTES:
                return record
            self._widen()

    def _add_rows(self, point: _Point, rows: Rows, values: list[float]) -> None:
        alike: dict[tuple[str | None, bool], list[float]] = {}
        for source, drawn, value in zip(rows.sources, rows.drawn, values, strict=True):
            if math.isfinite(value):
                alike.setdefault((source, drawn), []).append(value)
        for (source, drawn), own in alike.items():
            total = sum(own)
            for group in (_ALL, _DRAWN if drawn else _FRESH, self._shown(source)):
                point.add(group, total, len(own))

    def _add_whole(self, point: _Point, rows: Rows, value: float) -> None:
        """It says nothing of a part of the batch, so it counts only for what all the rows share."""
        count = len(rows.drawn)
        point.add(_ALL, value * count, count)
        if rows.drawn.count(rows.drawn[0]) == count:
            point.add(_DRAWN if rows.drawn[0] else _FRESH, value * count, count)
        if rows.sources.count(rows.sources[0]) == count:
            point.add(self._shown(rows.sources[0]), value * count, count)

    def _shown(self, source: str | None) -> str:
        if source not in self._sources and len(self._sources) < _MOST_SOURCES:
            self._sources[source] = (source or NO_SOURCE)[:LONGEST_NAME]
        return self._sources.get(source, OTHER)

    def _age(self, name: str, points: list[_Point]) -> None:
        self._older[name] = self._merged(self._older.get(name, {}), points)
        self.older_changed = True
        while len(self._older[name]) > _MOST_OLDER:
            self._widen()

    def _widen(self) -> None:
        self._span *= 2
        self._older = {name: self._merged({}, list(points.values())) for name, points in self._older.items()}

    def _merged(self, into: dict[int, _Point], points: list[_Point]) -> dict[int, _Point]:
        for point in points:
            if (there := into.setdefault(point.first // self._span, point)) is not point:
                there.absorb(point)
        return into


def _encode(head: Mapping[str, Any], curves: Mapping[str, list[_Point]]) -> bytes:
    listed = {name: [point.to_json() for point in points] for name, points in curves.items()}
    return json.dumps({**head, "curves": listed}, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")


def _rounded(value: float) -> float | None:
    return float(f"{value:.7g}") if math.isfinite(value) else None
