"""Checksums of rows, which let two sides be compared however they batch, pad and order them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
WEIGHTS = np.random.default_rng(0).integers(1, 2**63, 1 << 20)


def checksums(values: Array, lengths: Array) -> Array:
    """A 64-bit checksum for each row, given the rows end to end."""
    starts = np.cumsum(lengths) - lengths
    places = np.arange(len(values)) - np.repeat(starts, lengths)
    return np.add.reduceat((values.astype(np.int64) + 1) * WEIGHTS[places], starts)


def of_lists(rows: list[list[int]]) -> Array:
    return checksums(np.fromiter(itertools.chain.from_iterable(rows), np.int64), np.array(list(map(len, rows))))


def of_batch(batch: Mapping[str, Any], tensors: Iterable[str]) -> Array:
    values = np.sum([batch[name].numpy() << 24 * place for place, name in enumerate(tensors)], axis=0)
    if "attention_mask" in batch:
        real = batch["attention_mask"].numpy() == 1
        return checksums(values[real], real.sum(axis=1))
    starts = np.flatnonzero(batch["position_ids"][0].numpy() == 0)
    return checksums(values[0], np.diff(starts, append=values.size))


def differing(ours: Array, theirs: Array) -> int:
    """The rows that one side has more often than the other, on the side that has more of them."""
    _, kinds = np.unique(np.concatenate([ours, theirs]), return_inverse=True)
    surplus = np.bincount(kinds, np.repeat([1, -1], [len(ours), len(theirs)]))
    return int(max(surplus[surplus > 0].sum(), -surplus[surplus < 0].sum()))
