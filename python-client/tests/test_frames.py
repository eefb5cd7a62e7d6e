"""A frame gives the sentences that the command reads from its Parquet file. No broker is needed."""

import json
import subprocess
import sys
import uuid
from decimal import Decimal

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from local_stack import BATCHFEED
from test_rows import INTENTS, described, read

from batchfeed._sentences import RowReader
from batchfeed._tables import rows_of

FIELDS = {"text": r"{title}\n{meta.kind} {stars}", "source": "extra.site", "alignment": "price"}
NAMES = datasets.ClassLabel(names=["bad", "good"])


def test_frames_give_what_the_command_reads_from_their_file(tmp_path):
    features = {
        "title": datasets.Value("string"),
        "stars": datasets.Value("float32"),
        "label": NAMES,
        "tags": datasets.List(NAMES),
        "words": datasets.List(datasets.Value("string")),
        "meta": {"kind": NAMES},
    }
    columns = {
        "title": ["a", "é", None],
        "stars": [1.0, 0.1, float("nan")],
        "label": [1, -1, 0],
        "tags": [[0, 1], [], None],
        "words": [["x", "y"], [], None],
        "meta": [{"kind": 0}, None, {"kind": 1}],
    }
    rows = datasets.Dataset.from_dict(columns, datasets.Features(features))
    table = (
        rows.data.table.append_column("id", pa.array([uuid.UUID(int=n).bytes for n in range(3)], pa.uuid()))
        .append_column("extra", pa.array([{"site": "web"}, {}, None], pa.map_(pa.string(), pa.string())))
        .append_column("price", pa.array([Decimal("1.50"), None, Decimal("2.00")]))
        .append_column("heads", pa.array([[2, 0], [], None], pa.list_(pa.uint8())))
        .append_column("target", pa.array(["t", None, "t"]).dictionary_encode())
    )
    named, bare = tmp_path / "named.parquet", tmp_path / "bare.parquet"
    pq.write_table(table, named)
    pq.write_table(table.drop_columns("id").replace_schema_metadata(), bare)
    flags = [f"--field={field}={name}" for field, name in FIELDS.items()]
    printed = subprocess.run([BATCHFEED, "post", "--dry-run", named, bare, *flags], check=True, stdout=subprocess.PIPE)
    sentences = [json.loads(line) for line in printed.stdout.splitlines()]
    with_names, with_numbers = sentences[:3], sentences[3:]
    assert [each.get("label") for each in sentences] == ["good", None, "bad", "1", "-1", "0"]

    def of(frame, **fields):
        return read(frame, FIELDS | fields, reads=["id", "text", "label", "words", "tags", "heads"])

    assert of(pq.read_table(named)) == with_names
    assert of(pq.ParquetFile(named).iter_batches(2)) == with_names
    assert of(pq.read_table(bare)) == with_numbers
    reader = RowReader(described(**INTENTS), {"text": FIELDS["text"]}, rows.features, None)
    assert [reader.read(row)["text"] for row in rows] == [each["text"] for each in with_names]

    # These have a map as a list of pairs.
    without_map = [{field: each[field] for field in each if field != "source"} for each in with_numbers]
    for frame in (
        pl.read_parquet(bare),
        pl.scan_parquet(bare).collect_batches(chunk_size=2),
        pd.read_parquet(bare, dtype_backend="pyarrow"),
    ):
        assert of(frame, source=None) == without_map


@pytest.mark.parametrize(
    "labels",
    [
        lambda: pd.Series([1, None, 0]),
        lambda: pd.Series([1, None, 0], dtype="float32"),
        lambda: pd.Series([1, pd.NA, 0], dtype="Int8"),
        lambda: pd.Series([1, pd.NA, 0], dtype="Float64"),
        lambda: pd.Series([1, None, 0], dtype="double[pyarrow]"),
        lambda: pd.Series([1, np.nan, 0], dtype="Sparse[float]"),
        lambda: pd.Series([np.int64(1), pd.NaT, np.array(0)], dtype=object),
        lambda: pd.Series([1, None, 0], dtype="category"),
        lambda: pd.Series(["1", None, "0"], dtype="category"),
        lambda: pd.Series(["1", None, "0"], dtype="string"),
        lambda: pl.Series([1, None, 0]),
        lambda: pl.Series(["1", None, "0"], dtype=pl.Categorical),
        lambda: pl.Series(["1", None, "0"], dtype=pl.Enum(["0", "1"])),
        lambda: pl.Series([1, None, 0], dtype=pl.Decimal(3, 0)),
    ],
    ids=range(14),
)
def test_every_kind_of_column_gives_its_values_and_leaves_out_the_missing(labels):
    labels = labels()
    library = pd if isinstance(labels, pd.Series) else pl
    frame = library.DataFrame({"text": ["x", "y", "z"], "label": labels})
    assert [each.get("label") for each in read(frame, **INTENTS)] == ["1", None, "0"]


def test_a_class_number_without_a_name_spoils_only_a_column_that_is_read():
    table = datasets.Dataset.from_dict({"text": ["x"], "label": [0]}).cast_column("label", NAMES).data.table
    table = pa.table({"text": ["x"], "label": [7]}, table.schema)
    assert read(table, reads=["text"]) == [{"text": "x"}]
    with pytest.raises(ValueError, match="'label' holds 7, beyond its ClassLabel's 2 names"):
        read(table, **INTENTS)


def test_a_stream_of_frames_is_read_only_as_far_as_needed():
    frames = iter([pl.DataFrame({"text": ["x"] * 2000}), pl.DataFrame({"text": ["y"]})])
    assert next(rows_of(frames)) == {"text": "x"}
    assert next(frames)["text"][0] == "y"
    with pytest.raises(TypeError, match="cannot read the rows of a LazyFrame"):
        rows_of(pl.LazyFrame({"text": ["x"]}))


def test_posting_imports_no_library_of_frames():
    code = "import sys; from batchfeed import post; assert not {'pandas', 'polars', 'pyarrow'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
