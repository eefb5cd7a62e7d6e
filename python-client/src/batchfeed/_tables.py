"""The rows of pandas, Polars and Arrow tables, none of which yields them when it is iterated. Imports none of those."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from batchfeed._features import decoder_of, features_in

_ROWS_AT_ONCE = 1024


def rows_of(sentences: Any) -> Iterator[Any]:
    """The rows of a table, the items of any other iterable, and the rows of the tables among those items."""
    if isinstance(sentences, str | bytes | Mapping):
        raise TypeError("sentences must be an iterable of them: put a single one in a list, or pick a data set's split")
    table = _table_rows(sentences)
    if table is not None:
        return iter(table)
    if hasattr(type(sentences), "iloc") and any(key in ("text", "words", "label") for key in sentences.index[:100]):
        raise TypeError("this Series is one row of a frame, and its cells are no sentences; pass [row.to_dict()]")
    return _flattened(iter(sentences))


def _flattened(items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        table = None if isinstance(item, str | Mapping) else _table_rows(item)
        yield from (item,) if table is None else table


def _table_rows(table: Any) -> Iterable[Any] | None:
    kind = type(table)  # A pandas object has its columns and index as attributes, so ask its class.
    if not hasattr(kind, "columns"):
        return None
    if hasattr(kind, "iter_rows"):
        return table.iter_rows(named=True)  # type: ignore[no-any-return]
    if hasattr(kind, "to_pylist"):
        _refuse_twins(table.column_names)
        return _arrow_rows(table)
    if hasattr(kind, "iloc") and hasattr(kind, "to_dict"):
        _refuse_twins(list(table.columns))
        return _pandas_rows(table)
    raise TypeError(f"cannot read the rows of a {kind.__name__}; collect it into a pandas, Polars or Arrow table")


def _arrow_rows(table: Any) -> Iterator[dict[str, Any]]:
    decoded = decoder_of(features_in(table.schema))
    # Releases of pyarrow before 20 lack this option, so it is given only where it matters.
    options = {"maps_as_pydicts": "strict"} if any("map<" in str(kind) for kind in table.schema.types) else {}
    for start in range(0, table.num_rows, _ROWS_AT_ONCE):
        rows = table.slice(start, _ROWS_AT_ONCE).to_pylist(**options)
        yield from rows if decoded is None else map(decoded, rows)


def _pandas_rows(frame: Any) -> Iterator[dict[Any, Any]]:
    # One missing cell turns a column of whole numbers into floats, and so the label 1 into 1.0.
    whole = [
        name
        for name, cells in frame.items()
        if cells.dtype.kind == "f" and cells.hasnans and all(map(float.is_integer, map(float, cells.dropna())))
    ]
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        for row in frame.iloc[start : start + _ROWS_AT_ONCE].to_dict("records"):
            yield row | {
                name: int(row[name]) for name in whole if isinstance(row[name], float) and row[name].is_integer()
            }


def _refuse_twins(names: list[Any]) -> None:
    if twins := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the table has several columns named {twins[0]!r}; drop or rename all but one")
