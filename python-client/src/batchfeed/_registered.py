"""Reads records that name their schema in a registry, as SentenceDecoder.java does."""

import io
import json
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

import fastavro
from confluent_kafka import Message
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError

from batchfeed._cluster import Cluster

_HEADER = "__value_schema_id"
_ID_ENDS = {b"\0": 5, b"\1": 17}  # By the first byte: a number, or a GUID.
_TYPES = {"avro": "AVRO", "protobuf": "PROTOBUF", "json-schema": "JSON"}
_MOST_REFERENCES = 1000


class Writer(NamedTuple):
    read: Callable[[io.BytesIO, io.BytesIO], Any]  # From what follows the id, and from the body.
    is_own: bool = False


class Framed(NamedTuple):
    writer: Writer
    after_id: io.BytesIO
    body: io.BytesIO  # The same object, unless the id is in a header.

    def read(self) -> Any:
        """Raises ValueError, LookupError or EOFError for broken bytes."""
        return self.writer.read(self.after_id, self.body)


class RegisteredTopic:
    """`empty_list` is the path of a Protobuf list that is there even when it is empty."""

    def __init__(self, cluster: Cluster, topic: str, input: str, context: str | None, empty_list: str | None) -> None:
        self._cluster = cluster
        self._subject = f"{topic}-value" if context is None else f":.{context.removeprefix('.')}:"
        self._type = _TYPES.get(input)
        self._empty_list = empty_list
        self._writers: dict[bytes, Writer | None] = {}

    def framed(self, message: Message) -> Framed | None:
        """None if the record names no schema that the feed would read it by."""
        value = message.value() or b""
        header = dict(message.headers() or ()).get(_HEADER)
        carrier = header if isinstance(header, bytes) else value
        if (end := _ID_ENDS.get(carrier[:1])) is None or len(carrier) < end:
            return None
        if (schema_id := carrier[:end]) not in self._writers:
            self._writers[schema_id] = self._writer(schema_id)
        if (writer := self._writers[schema_id]) is None:
            return None
        after_id = io.BytesIO(carrier[end:])
        return Framed(writer, after_id, io.BytesIO(value) if isinstance(header, bytes) else after_id)

    def _writer(self, schema_id: bytes) -> Writer | None:
        with self._cluster.registry_client() as client:
            try:
                schema, context = self._find(client, schema_id)
                texts = _texts(client, "", schema, context, set())
            except SchemaRegistryError as error:
                if error.http_status_code == 404:
                    return None
                raise
        kind = schema.schema_type or "AVRO"
        try:
            if kind == "AVRO":
                writer = _avro(texts)
                return writer if writer.is_own or self._type == kind else None
        except (ValueError, fastavro.schema.SchemaParseException):
            return None
        if kind != self._type:
            return None
        if kind == "JSON":
            return Writer(lambda _, body: json.load(body))
        from batchfeed._protobuf import reader_of  # Its library is needed for nothing else.

        return Writer(reader_of(texts, self._empty_list))

    def _find(self, client: SchemaRegistryClient, schema_id: bytes) -> tuple[Schema, str]:
        """The schema, and the prefix of its context."""
        # The client's own methods drop the answer's subject, which tells the context.
        get = client._rest_client.get
        form = {"format": "serialized"} if self._type == "PROTOBUF" else {}
        if schema_id[0]:
            answer = get(f"schemas/guids/{uuid.UUID(bytes=schema_id[1:])}", form)
            return Schema.from_dict(answer), _context_of(answer.get("subject"))
        path, sought = f"schemas/ids/{int.from_bytes(schema_id[1:], 'big')}", {"subject": self._subject}
        named = _context_of(self._subject)
        try:
            answer = get(path, form | sought)
        except SchemaRegistryError as error:
            if named or error.http_status_code // 100 != 4:
                raise
            answer, sought = get(path, form), {}  # The producer may name its subjects otherwise than by the topic.
        subject = answer.get("subject")
        if answer.get("references") and not (named or subject):
            subject = next(iter(get(f"{path}/subjects", sought)), None)
        return Schema.from_dict(answer), named or _context_of(subject)


def _context_of(subject: str | None) -> str:
    return subject[: subject.find(":", 1) + 1] if subject and subject.startswith(":.") else ""


def _texts(client: SchemaRegistryClient, name: str, schema: Schema, context: str, seen: set[str]) -> dict[str, str]:
    """By their names, each after those that it refers to."""
    texts: dict[str, str] = {}
    for reference in schema.references or ():
        if reference.name and reference.name not in seen and len(seen) < _MOST_REFERENCES:
            seen.add(reference.name)
            subject = ("" if _context_of(reference.subject) else context) + (reference.subject or "")
            form = "serialized" if schema.schema_type == "PROTOBUF" else None
            found = client.get_version(subject, reference.version or "latest", True, form).schema
            texts |= _texts(client, reference.name, found, _context_of(subject), seen)
    return texts | {name: schema.schema_str or ""}


def _avro(texts: dict[str, str]) -> Writer:
    named: dict[str, Any] = {}
    schemas = (json.loads(text, object_hook=_without_logical_type) for text in texts.values())
    *_, parsed = (fastavro.parse_schema(schema, named) for schema in schemas)
    is_own = isinstance(parsed, dict) and parsed.get("name") == "batchfeed.Sentence"
    return Writer(lambda _, body: fastavro.schemaless_reader(body, parsed), is_own)


def _without_logical_type(part: dict[str, Any]) -> dict[str, Any]:
    """The feed reads a UUID or a time as the string or number that it is written as."""
    return {key: value for key, value in part.items() if key != "logicalType"}
