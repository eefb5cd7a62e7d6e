"""A sentence's bytes, in a form that the feed's `input` allows. What that cannot carry raises ValueError."""

import io
import json
from collections.abc import Callable
from typing import Any

import fastavro

from batchfeed._cluster import Cluster
from batchfeed._description import Description
from batchfeed._sentences import COLUMNS, schema_text

SENTENCE_BYTES = 4_000_000


def encoder(cluster: Cluster, description: Description) -> Callable[[dict[str, Any]], bytes]:
    def as_text(sentence: dict[str, Any]) -> bytes:
        if set(sentence) != {"text"}:
            raise ValueError(
                f"the feed has `input: text`, which carries 'text' alone, but this has {list(sentence)}; "
                "leave a field out with fields={FIELD: None}"
            )
        return _bounded(sentence["text"].encode())

    def as_json(sentence: dict[str, Any]) -> bytes:
        names = description.fields
        flat = {field: value for field, value in sentence.items() if field != COLUMNS} | sentence.get(COLUMNS, {})
        # A name that the feed gives to one field no longer carries its namesake.
        kept = (field for field in flat if field in names or field not in names.values())
        named = {names.get(field, field): flat[field] for field in kept}
        return _bounded(json.dumps(named, ensure_ascii=False, separators=(",", ":")).encode())

    if description.input in ("json", "text"):
        return as_json if description.input == "json" else as_text

    text = schema_text(description)
    schema = fastavro.parse_schema(json.loads(text))
    # Never the subject of another's topic, nor the one where producers register Protobuf or JSON Schema.
    subject = f"{description.name}.sentences-{'value' if description.input == 'avro' else 'avro'}"
    header = b"\0" + cluster.register(subject, text).to_bytes(4, "big")

    def as_avro(sentence: dict[str, Any]) -> bytes:
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, sentence)
        return header + _bounded(body.getvalue())

    return as_avro


def _bounded(value: bytes) -> bytes:
    if len(value) > SENTENCE_BYTES:
        raise ValueError(f"it takes {len(value):,} bytes, and the limit is {SENTENCE_BYTES:,}; split it")
    return value
