"""A batch's Avro body to its fields."""

import io
from typing import Any

import fastavro

_PLAIN = frozenset({"null", "boolean", "int", "long", "string"})


class BatchAvro:
    """Most lists with an item for each row repeat one value. Decoding that once is three times as fast."""

    def __init__(self, schema: dict[str, Any]) -> None:
        named: dict[str, Any] = {}
        self._fields = []
        for place, field in enumerate(schema["fields"]):
            # A record of its own, since only a record remembers the types that earlier fields have named.
            alone = schema | {"name": f"{schema['name']}{place}", "fields": [field]}
            self._fields.append((field["name"], fastavro.parse_schema(alone, named), _plain_items(field["type"])))

    def read(self, value: bytes, start: int) -> dict[str, Any]:
        body = io.BytesIO(value)
        body.seek(start)
        record: dict[str, Any] = {}
        for name, alone, item in self._fields:
            repeated = _repeated(value, body, item) if item else None
            field: Any = {name: repeated} if repeated else fastavro.schemaless_reader(body, alone)
            record |= field
        return record


def _plain_items(schema: Any) -> Any:
    """The type of an array's items, if they are immutable and so can be shared."""
    items = schema.get("items") if isinstance(schema, dict) else None
    branches = items if isinstance(items, list) else [items]
    return items if all(isinstance(branch, str) and branch in _PLAIN for branch in branches) else None


def _repeated(value: bytes, body: io.BytesIO, item: Any) -> list[Any] | None:
    """Reads an array that is one block of equal items. Any other is left unread."""
    start = body.tell()
    count: Any = fastavro.schemaless_reader(body, "long")
    if 0 < count < len(value):
        first = body.tell()
        only = fastavro.schemaless_reader(body, item)
        size = body.tell() - first
        if count * size < len(value) and value.startswith(value[first : first + size] * count + b"\0", first):
            body.seek(first + size * count + 1)
            return [only] * count
    body.seek(start)
    return None
