"""A Protobuf record as the row that the feed makes of it. ProtoRecord.java has the rules."""

import base64
import io
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import fastavro
import numpy as np

from batchfeed._errors import FeedError

try:
    # It loads the types that registries have built in.
    import confluent_kafka.schema_registry.protobuf  # noqa: F401
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
    from google.protobuf.message import DecodeError
except ImportError as error:
    raise FeedError("to read Protobuf records back, run: pip install 'confluent-kafka[protobuf]'") from error


def reader_of(files: dict[str, str], empty_list: str | None) -> Callable[[io.BytesIO, io.BytesIO], Any]:
    """`files` are descriptors in base64 by their paths, each after its imports."""
    pool, added = descriptor_pool.DescriptorPool(), set[str]()

    def add(file: Any) -> None:
        added.add(file.name)
        for name in file.dependency:
            if name not in added:
                add(_file(descriptor_pool.Default().FindFileByName(name).serialized_pb, name))
        pool.Add(file)

    try:
        for name, text in files.items():
            if name not in added:
                add(root := _file(base64.b64decode(text, validate=True), name or "schema.proto"))
    except (ValueError, KeyError, TypeError, DecodeError) as error:
        raise FeedError(
            f"Python cannot load the registry's Protobuf schema ({error}); use the `batchfeed` command instead"
        ) from None

    def read(after_id: io.BytesIO, body: io.BytesIO) -> Any:
        names, choices = [root.package] if root.package else [], root.message_type
        for index in [_varint(after_id) for _ in range(_varint(after_id))] or [0]:
            names.append(choices[index].name)
            choices = choices[index].nested_type
        kind = message_factory.GetMessageClass(pool.FindMessageTypeByName(".".join(names)))
        try:
            return _tree(kind.FromString(body.read()), (empty_list or "").split("."))
        except DecodeError as error:
            raise ValueError(str(error)) from None

    return read


def _varint(source: io.BytesIO) -> int:
    """Message indexes are written as Avro writes numbers."""
    number: Any = fastavro.schemaless_reader(source, "long")
    if number < 0:
        raise ValueError("a message index is negative")
    return int(number)


def _file(descriptor: bytes, name: str) -> Any:
    file = descriptor_pb2.FileDescriptorProto.FromString(descriptor)
    file.name = name
    return file


def _tree(message: Any, empty_list: list[str]) -> Any:
    kind = message.DESCRIPTOR
    match kind.file.name:
        case "google/protobuf/timestamp.proto":
            return message.ToJsonString()
        case "google/protobuf/duration.proto":
            return f"{(message.seconds + Decimal(message.nanos).scaleb(-9)).normalize():f}s"
        case "google/protobuf/struct.proto" if kind.name == "Value":
            chosen = message.WhichOneof("kind")
            value = None if chosen in (None, "null_value") else _field(message, kind.fields_by_name[chosen], [])
            return int(value) if isinstance(value, float) and value.is_integer() else value
        case "google/protobuf/struct.proto" | "google/protobuf/wrappers.proto":
            return _field(message, kind.fields[0], [])
    written = {field.name for field, _ in message.ListFields()}
    return {
        field.name: _field(message, field, empty_list[1:] if empty_list[:1] == [field.name] else [])
        for field in kind.fields
        if field.name in written or (empty_list == [field.name] if field.is_repeated else _is_zeroed(field))
    }


def _is_zeroed(field: Any) -> bool:
    return not field.has_presence and field.type not in (field.TYPE_STRING, field.TYPE_BYTES)


def _field(message: Any, field: Any, empty_list: list[str]) -> Any:
    value = getattr(message, field.name)
    if field.message_type is not None and field.message_type.GetOptions().map_entry:
        of_values = field.message_type.fields_by_name["value"]
        return {
            key if isinstance(key, str) else str(key).lower(): _single(of_values, each, [])
            for key, each in value.items()
        }
    return [_single(field, each, []) for each in value] if field.is_repeated else _single(field, value, empty_list)


def _single(field: Any, value: Any, empty_list: list[str]) -> Any:
    if field.message_type is not None:
        return _tree(value, empty_list)
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return float(str(np.float32(value))) if field.type == field.TYPE_FLOAT else value
