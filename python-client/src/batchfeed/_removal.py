"""Takes rows out of a finished batch, by the layout that the feed publishes. RowLayout.java explains that, and
RowRemoval.java does the same.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from batchfeed._errors import FeedError

LAYOUT_KEY = b"rows"

Record = dict[str, Any]  # A batch's, whose "tensors" are arrays by name.

_LENGTHS = ""
_COLUMN: dict[str, Any] = {"kind": "ROWS", "axes": [], "blocks": 1, "content": True}
_PER_ROW = ("ids", "partitions", "offsets", "parts", "lengths", "sources", "drawn", "inputs")


def with_rows(record: Record, kept: list[int], layout: Mapping[str, Any]) -> Record:
    """The batch that these rows alone would have made. There must be at least one."""
    rest: dict[str, Any] = record | {name: [record[name][row] for row in kept] for name in _PER_ROW}
    rest["strings"] = {name: [rows[row] for row in kept] for name, rows in record["strings"].items()}
    lengths = np.array(record["lengths"])
    stays = np.isin(np.arange(len(lengths)), kept)
    rules = _rules(record, layout)
    rest["tensors"] = {name: _rest(array, rules[name], stays, lengths) for name, array in record["tensors"].items()}
    for mismatch in layout["mismatches"]:
        if mismatch["made"][0] in rules:
            rest["tensors"] |= _paired_anew(record["tensors"], kept, mismatch)

    places = []  # Of one sentence, on each budgeted axis.
    for name, axis in layout["axes"].items():
        along = {tensor: 1 + rule["axes"].index(name) for tensor, rule in rules.items() if name in rule["axes"]}
        if along:
            width = _narrow(rest, along, axis)
            places.append(width * rules[next(iter(along))]["blocks"] if axis["budgeted"] else 0)
    each = sum(places) if layout["summed"] else max([*places, *rest["lengths"]])
    rest["padding"] = max(0, each * len(kept) - sum(rest["lengths"])) if layout["axes"] else 0
    rest["truncated"] = min(record["truncated"], len(kept))
    fitting = (_count(rest, way) for way in layout["targets"] if _count(record, way) == record["target_count"])
    rest["target_count"] = next(fitting, record["target_count"] * len(kept) // len(lengths))
    return rest


def blanked(record: Record, layout: Mapping[str, Any]) -> Record:
    """A filler of the same shape, which a model can take, and which holds nothing else of the sentences."""
    rules, rows = _rules(record, layout), len(record["ids"])
    return record | {
        "tensors": {
            name: _blank(array) if rules[name]["content"] else array for name, array in record["tensors"].items()
        },
        "strings": {name: [[""] * len(row) for row in each] for name, each in record["strings"].items()},
        "offsets": [-1] * rows,
        **{name: [None] * rows for name in ("ids", "sources", "inputs")},
    }


def _blank(array: Any) -> Any:
    """A label that is ignored stays so."""
    return np.minimum(array, 0) if array.dtype.kind == "i" else np.zeros_like(array)


def _rules(record: Record, layout: Mapping[str, Any]) -> dict[str, Any]:
    rules = {}
    for name, array in record["tensors"].items():
        is_column = array.dtype == np.float32 and array.size == len(record["ids"])
        rules[name] = layout["tensors"].get(name, _COLUMN if is_column else None)
        if rules[name] is None or not _fits(array, rules[name], record["lengths"]):
            raise FeedError(
                f"cannot take forgotten rows out of the tensor {name!r} of batch {record['number']}; upgrade the "
                "Python package to the release that runs the feed"
            )
    return rules


def _fits(array: Any, rule: Mapping[str, Any], lengths: list[int]) -> bool:
    match rule["kind"]:
        case "ROWS":
            return bool(array.ndim > len(rule["axes"]) and len(array) == rule["blocks"] * len(lengths))
        case "LINKS":
            return bool(array.ndim > 1)
        case "PACKED" | "ROW_NUMBERS":
            return bool(array.shape[:2] == (1, sum(lengths)))
        case "BOUNDS":
            return bool(array.size == len(lengths) + 1)
        case kind:
            return bool(kind == "LONGEST" and array.size == 1)


def _rest(array: Any, rule: Mapping[str, Any], stays: Any, lengths: Any) -> Any:
    numbers = (np.cumsum(stays) - 1).astype(array.dtype)
    match rule["kind"]:
        case "ROWS":
            return array[np.tile(stays, rule["blocks"])]
        case "LINKS":
            links = array[stays[array[:, 0].ravel()]]
            links[:, 0] = numbers[links[:, 0]]
            return links
        case "PACKED":
            return array.compress(stays.repeat(lengths), axis=1)
        case "ROW_NUMBERS":
            return numbers[array.compress(stays.repeat(lengths), axis=1)]
        case "BOUNDS":
            return np.cumsum([0, *lengths[stays]], dtype=array.dtype).reshape(-1, *array.shape[1:])
        case _:
            return np.full_like(array, lengths[stays].max())


def _paired_anew(tensors: Mapping[str, Any], kept: list[int], mismatch: Mapping[str, Any]) -> dict[str, Any]:
    """Each kept prompt with the kept answer before it, as NewPairs.java explains."""

    def parts(names: list[str], marks: int) -> list[Any]:
        ids, real, answer = (tensors[name].reshape(len(tensors[name]), -1) for name in names)
        return [row[marked == marks] for row, marked in zip(ids, real + answer, strict=True)]

    own, made = mismatch["own"], mismatch["made"]
    prompts, answers, lent = parts(own, 1), parts(own, 2), parts(made, 2)
    rows = [
        np.concatenate([prompts[row], max(answers[before], lent[(before + 1) % len(lent)], key=len)])
        for row, before in zip(kept, np.roll(kept, 1), strict=True)
    ]
    starts = np.array([[len(prompts[row])] for row in kept])
    ends = np.minimum([[len(row)] for row in rows], np.maximum(mismatch["longest"], starts + 1))
    places = np.arange(-(-ends.max() // mismatch["multiple"]) * mismatch["multiple"])
    real = places < ends
    ids = np.full(real.shape, np.concatenate([*parts(own, 0), *parts(made, 0), [0]])[0])
    ids[real] = np.concatenate([row[:end] for row, (end,) in zip(rows, ends, strict=True)])
    return {
        name: values.astype(tensors[name].dtype).reshape(*real.shape, *tensors[name].shape[2:])
        for name, values in zip(made, (ids, real, real & (places >= starts)), strict=True)
    }


def _narrow(record: Record, along: dict[str, int], axis: Mapping[str, Any]) -> int:
    """Cuts off what is now padding in every row, and returns the axis's width."""
    tensors = record["tensors"]
    width: int = next(tensors[name].shape[dimension] for name, dimension in along.items())
    measure = next((each for each in axis["extents"] if _measured(record, each) is not None), None)
    if measure is None:
        return width
    values, is_left = _measured(record, measure), False
    if measure["pad"] is None:
        longest = int(values.max(initial=0)) - measure["skip"]
    else:
        used = np.nonzero(values != measure["pad"])[along[measure["tensor"]]]
        is_left = axis["either_side"] and used.size > 0 and used.min() > 0
        longest = int(width - used.min() if is_left else used.max(initial=-1) + 1)
    narrowed: int = min(width, -(-longest // axis["multiple"]) * axis["multiple"])
    for name, dimension in along.items():
        tensors[name] = tensors[name].take(np.arange(narrowed) + (width - narrowed if is_left else 0), dimension)
    return narrowed


def _count(record: Record, measure: Mapping[str, Any]) -> int | None:
    if (values := _measured(record, measure)) is None:
        return None
    pad, skip = measure["pad"], measure["skip"]
    return int((values - skip if pad is None else values[:, skip:] != pad).sum())


def _measured(record: Record, measure: Mapping[str, Any]) -> Any:
    return np.array(record["lengths"]) if measure["tensor"] == _LENGTHS else record["tensors"].get(measure["tensor"])
