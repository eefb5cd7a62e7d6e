"""Undoes a feed's sorting, for inference."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from batchfeed._batch import Batch, Place


def in_posting_order(
    results: Iterable[tuple[Batch, Iterable[Any]]],
    *,
    ids: Iterable[str | int] | None = None,
    join: Callable[[list[Any]], Any] | None = None,
) -> list[Any]:
    """One result for each sentence, in the order of posting. Fillers, and rows drawn from a pool, are left out.

    Args:
        results: Pairs of a batch and its results, one for each row.
        ids: The ids as posted. The answer then runs in step with them, with None for a rejected sentence. Needed with
            several sentence partitions or inputs, among which Kafka keeps no order.
        join: Makes one result of a split sentence's, given in order. By default, lists are concatenated.
    """
    parts: defaultdict[Place, dict[int, Any]] = defaultdict(dict)
    names: dict[Place, str | None] = {}
    for batch, rows in results:
        if not batch.weight:
            continue
        rows = list(rows)
        if len(rows) != len(batch.ids):
            raise ValueError(f"batch {batch.number} has {len(batch.ids)} rows, but came with {len(rows)} results")
        for row, place in enumerate(batch._places()):
            if not batch.drawn[row]:
                parts[place][batch.parts[row]] = rows[row]
                names[place] = batch.ids[row]

    whole = {place: _joined(parts[place], join) for place in sorted(parts)}
    if ids is None:
        if len({place[:2] for place in whole}) > 1:
            raise ValueError(
                "the sentences came through several partitions or inputs; post them with ids, and pass ids="
            )
        return list(whole.values())
    by_id = {names[place]: result for place, result in whole.items()}
    if None in by_id or len(by_id) < len(whole):
        raise ValueError("ids= needs every sentence to have been posted with an id of its own")
    return [by_id.get(str(each)) for each in ids]


def _joined(parts: dict[int, Any], join: Callable[[list[Any]], Any] | None) -> Any:
    if max(parts) >= len(parts):
        raise ValueError("some rows of a split sentence are missing; pass the results of every rank's batches")
    ordered = [parts[part] for part in range(len(parts))]
    if join is not None:
        return join(ordered)
    if len(ordered) == 1:
        return ordered[0]
    if not all(isinstance(part, list) for part in ordered):
        raise ValueError("a sentence was split into several rows; give each row's result as a list, or pass join=")
    return [item for part in ordered for item in part]
