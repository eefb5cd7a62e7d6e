import io
import json
import random
from pathlib import Path

import fastavro

from batchfeed._batch_avro import BatchAvro

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas" / "Batch.avsc").read_bytes())
VALUES = {
    "null": [None],
    "boolean": [False, True],
    "int": [0, 1, 64, 65],
    "long": [0, 2**40, 2**40 + 1],
    "string": ["", "a", "\0", "é"],
    "bytes": [b"", b"\0\0"],
}


def drawn(schema, draws):
    if isinstance(schema, list):
        return drawn(draws.choice(schema), draws)
    if isinstance(schema, str):
        return draws.choice(VALUES[schema])
    if schema["type"] == "record":
        return {field["name"]: drawn(field["type"], draws) for field in schema["fields"]}
    if schema["type"] == "map":
        return {"key": drawn(schema["values"], draws)}
    items = [drawn(schema["items"], draws)] * draws.choice([0, 1, 2, 70])
    if items and draws.random() < 0.5:
        items[draws.choice([0, -1])] = drawn(schema["items"], draws)
    return items


def written(schema, record):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, record)
    return b"head" + body.getvalue()


def test_every_batch_reads_as_it_was_written():
    draws, reader = random.Random(1), BatchAvro(SCHEMA)
    for _ in range(200):
        record = drawn(SCHEMA, draws)
        assert reader.read(written(SCHEMA, record), 4) == record


def test_a_later_field_may_use_an_earlier_fields_type():
    later = SCHEMA | {"fields": [*SCHEMA["fields"], {"name": "extra", "type": "Tensor"}]}
    record = drawn(SCHEMA, random.Random(1)) | {"extra": {"name": "x", "dtype": "int8", "shape": [1], "data": b"\1"}}
    assert BatchAvro(later).read(written(later, record), 4) == record


def test_an_array_in_several_blocks_is_read_whole():
    schema = {
        "type": "record",
        "name": "Batch",
        "fields": [{"name": "parts", "type": {"type": "array", "items": "int"}}],
    }
    assert BatchAvro(schema).read(bytes([4, 2, 2, 2, 2, 0]), 0) == {"parts": [1, 1, 1]}
