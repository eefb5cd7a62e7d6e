"""Writes this folder's Parquet files with pyarrow and datasets. Run it here, when the samples are to change."""

import datetime
import decimal
import json
import uuid
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = [
    {
        "text": f"Row {row} café 😀" * (row % 3) if row % 7 else None,
        "count": row * row * (-1) ** row,
        "score": [1.0, 0.1, 1e-05, 1e16, None, -2.5][row % 6],
        "flag": row % 2 == 0,
        "words": [None, [], ["a", None, "b"], ["c"] * row][row % 4],
        "pair": None if row % 5 == 0 else {"en": f"e{row}", "de": None},
        "messages": [{"role": "user", "calls": None}, None, {"role": None, "calls": [{"ids": [row, 2**40]}]}][
            : row % 4
        ],
    }
    for row in range(24)
]
SMALL_PAGES = {"data_page_size": 64, "write_batch_size": 4, "row_group_size": 16}
WAYS = {
    "snappy": {},
    "none": {"compression": "none", **SMALL_PAGES},
    "zstd": {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True},
    "gzip": {"compression": "gzip", "use_dictionary": False, "use_compliant_nested_type": False},
    "lz4": {"compression": "lz4"},
    "delta": {
        "compression": "none",
        "data_page_version": "2.0",
        "use_dictionary": False,
        "column_encoding": {"text": "DELTA_BYTE_ARRAY", "count": "DELTA_BINARY_PACKED", "score": "BYTE_STREAM_SPLIT"},
    },
}


def write(name: str, table: pa.Table, **options: object) -> None:
    pq.write_table(table, f"{name}.parquet", **{"store_schema": False, "write_statistics": False, **options})


Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
for way, settings in WAYS.items():
    write(way, pa.Table.from_pylist(ROWS), **settings)
write("brotli", pa.table({"text": ["a"]}), compression="brotli")
write("empty", pa.table({"text": pa.array([], pa.string())}))
write(
    "types",
    pa.table(
        {
            "text": ["a"],
            "unsigned": pa.array([2**64 - 1], pa.uint64()),
            "unsigned32": pa.array([2**32 - 1], pa.uint32()),
            "decimal": [decimal.Decimal("-1.50")],
            "uuid": pa.array([uuid.UUID(int=1).bytes], pa.uuid()),
            "map": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
            "category": pa.array(["x"]).dictionary_encode(),
            "image": [b"\x89PNG"],
            "day": [datetime.date(2020, 1, 2)],
        }
    ),
)
huge = {"compression": "zstd", "use_dictionary": False}
write("large-row", pa.table({"text": ["before", "x" * 5_000_000, "after"]}), **huge)
write("huge-value", pa.table({"text": ["x" * 500_000_000]}), **huge)
write(
    "huge-list", pa.table({"words": pa.ListArray.from_arrays([0, 60_000_000], pa.nulls(60_000_000, pa.int8()))}), **huge
)

features = {
    "text": datasets.Value("string"),
    "label": datasets.ClassLabel(names=["neg", "pos"]),
    "tags": datasets.List(datasets.ClassLabel(names=["O", "B-PER"])),
    "extra": datasets.List(datasets.Json()),
}
columns = {"text": ["a", "b"], "label": [1, -1], "tags": [[1, 0], []], "extra": [[{"x": 1}, {"y": [None]}], None]}
datasets.Dataset.from_dict(columns, features=datasets.Features(features)).to_parquet("labels.parquet")
