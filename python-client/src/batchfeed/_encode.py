"""A sentence's bytes, in the form that the feed's `input` names. What that cannot carry raises ValueError."""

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

    if description.input != "avro":
        return as_json if description.input == "json" else as_text

    text = schema_text(description)
    schema = fastavro.parse_schema(json.loads(text))
    # The feed's own subject even for another's topic, whose subject may hold a schema that ours would break.
    header = b"\0" + cluster.register(f"{description.name}.sentences-value", text).to_bytes(4, "big")

    def as_avro(sentence: dict[str, Any]) -> bytes:
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, sentence)
        return header + _bounded(body.getvalue())

    return as_avro


def _bounded(value: bytes) -> bytes:
    if len(value) > SENTENCE_BYTES:
        raise ValueError(f"it takes {len(value):,} bytes, and the limit is {SENTENCE_BYTES:,}; split it")
    return value
