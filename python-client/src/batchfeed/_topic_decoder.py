"""A posted record's bytes to its sentence, as SentenceDecoder.java reads them. It refuses the forms that it cannot."""

import dataclasses
import io
import json
from collections.abc import Callable
from typing import Any

import fastavro
from confluent_kafka import Message

from batchfeed._cluster import Cluster
from batchfeed._conversation import MESSAGES, TOOLS
from batchfeed._description import Description
from batchfeed._errors import FeedError
from batchfeed._sentences import COLUMNS, RowReader, schema_text

Sentence = dict[str, Any]
# Takes a record's body, and the ids that are sought.
_Writer = Callable[[bytes, set[str] | None], Sentence | None]

_WIRE_HEADER = 5


def flattened(record: dict[str, Any]) -> Sentence:
    """A sentence of the feed's own schema, in the form that `trace --json` gives."""
    sentence = {field: value for field, value in record.items() if value is not None}
    parsed = {field: json.loads(sentence[field]) for field in (MESSAGES, TOOLS) if field in sentence}
    columns: Sentence = sentence.pop(COLUMNS, {})
    return sentence | parsed | columns


class TopicDecoder:
    def __init__(self, cluster: Cluster, description: Description, form: dict[str, Any]) -> None:
        self._cluster = cluster
        self._form = form
        self._writers: dict[bytes, _Writer] = {}
        names = form["fields"]
        fields = (field["name"] for field in json.loads(schema_text(description))["fields"])
        # A name that is given to one field no longer feeds its namesake.
        taken = {field: None for field in fields if field in names.values() and field != COLUMNS}
        # As with a join, no row is refused for the columns that it lacks.
        self._rows = RowReader(dataclasses.replace(description, fields={}, join=True), taken | names, None, None)

    def decode(self, message: Message, ids: set[str] | None) -> Sentence | None:
        """None for a marker or a record that the feed rejects as unreadable, and maybe for one with none of the ids."""
        if not (value := message.value()):
            return None
        header = value[:_WIRE_HEADER] if value[0] == 0 and len(value) >= _WIRE_HEADER else b""
        try:
            if self._form["input"] == "text":
                sentence: Sentence | None = {"text": value.decode("utf-8-sig")}
            elif self._form["input"] == "json":
                sentence = self._from_row(json.loads(value[len(header) :]))
            elif "__value_schema_id" in dict(message.headers() or ()):
                raise self._unreadable("records whose schema is named in a header")
            else:
                if header not in self._writers:
                    self._writers[header] = self._writer(header)
                sentence = self._writers[header](value[_WIRE_HEADER:], ids)
        except (ValueError, LookupError, EOFError, RecursionError):
            return None
        source = self._form.get("source")
        return sentence if sentence is None or source is None else sentence | {"source": source}

    def _writer(self, header: bytes) -> _Writer:
        if self._form.get("context"):
            raise self._unreadable("schemas of a registry's context")
        kind, text = self._cluster.typed_schema(int.from_bytes(header[1:], "big")) if header else (None, "")
        if kind is None:
            return lambda body, ids: None
        if kind == "JSON":
            return lambda body, ids: self._from_row(json.loads(body))
        if kind != "AVRO":
            raise self._unreadable(kind.capitalize())
        # The feed reads a UUID or a time as the string or number that it is written as.
        plain = json.loads(text, object_hook=lambda part: {key: part[key] for key in part if key != "logicalType"})
        try:
            schema: Any = fastavro.parse_schema(plain)
        except fastavro.schema.UnknownType:
            raise self._unreadable("schemas that refer to others") from None
        if not isinstance(schema, dict) or schema.get("name") != "batchfeed.Sentence":
            return lambda body, ids: self._from_row(fastavro.schemaless_reader(io.BytesIO(body), schema))

        def own(body: bytes, ids: set[str] | None) -> Sentence | None:
            if ids is not None and len(ids) == 1 and next(iter(ids)).encode() not in body:
                return None
            record: Any = fastavro.schemaless_reader(io.BytesIO(body), schema)
            return flattened(record)

        return own

    def _from_row(self, row: Any) -> Sentence | None:
        return flattened(self._rows.read(row)) if isinstance(row, dict) else None

    def _unreadable(self, what: str) -> FeedError:
        return FeedError(
            f"{self._form['topic']} holds {what}, which Python cannot read back; use the `batchfeed` command instead"
        )
