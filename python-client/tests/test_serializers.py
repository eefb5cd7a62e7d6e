"""Confluent's own serializers against the local registry and a real feed."""

import base64
import importlib
import io
import itertools
import json
from pathlib import Path

import pytest
import samples
from confluent_kafka import Producer
from confluent_kafka import schema_registry as confluent
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.type import date_pb2
from grpc_tools import protoc

from batchfeed import Feed, post, trace
from batchfeed._protobuf import reader_of

CASES = json.loads(Path(__file__).with_name("protobuf_cases.json").read_text())["cases"]
LABELS = ["REFUND", "DELIVERY"]
FIELDS = {"id": "ticket", "text": "body.text", "label": "intent"}
BODY_PROTO = """
    syntax = "proto3";
    package common;
    message Body { string text = 1; }
    enum Intent { REFUND = 0; DELIVERY = 1; OTHER = 2; }
"""
TICKET_PROTO = """
    syntax = "proto3";
    package support;
    import "feed_body.proto";
    import "google/protobuf/timestamp.proto";
    message Unrelated { int32 ticket = 1; }
    message Events {
      map<string, string> before_the_nested = 1;
      message Ticket {
        uint32 ticket = 1;
        common.Body body = 2;
        common.Intent intent = 3;
        google.protobuf.Timestamp at = 4;
        map<string, int32> counts = 5;
        optional string text_pair = 6;
        oneof by { string agent = 7; int64 robot = 8; }
      }
      Ticket last = 2;
    }
"""
BODY_AVRO = {"type": "record", "name": "common.Body", "fields": [{"name": "text", "type": "string"}]}
TICKET_AVRO = {
    "type": "record",
    "name": "Ticket",
    "fields": [
        {"name": "ticket", "type": "long"},
        {"name": "body", "type": "common.Body"},
        {"name": "intent", "type": "string"},
    ],
}
BODY_JSON = {"type": "object", "properties": {"text": {"type": "string"}}}
TICKET_JSON = {"title": "Ticket", "type": "object", "properties": {"body": {"$ref": "body.json"}}}


def compile_protos(folder, files, *options):
    for name, text in files.items():
        (folder / name).write_text(text)
    includes = [folder, Path(protoc.__file__).with_name("_proto"), Path(date_pb2.__file__).parents[2]]
    assert protoc.main(["protoc", *(f"-I{each}" for each in includes), *options, *files]) == 0


@pytest.fixture(scope="module")
def events_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protos")
    compile_protos(folder, {"feed_body.proto": BODY_PROTO, "feed_ticket.proto": TICKET_PROTO}, f"--python_out={folder}")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("feed_ticket_pb2").Events


def referring(client, kind, ticket, name, body):
    subject = f"body-{kind}"
    client.register_schema(subject, Schema(json.dumps(body), kind))
    return Schema(json.dumps(ticket), kind, [SchemaReference(name, subject, 1)])


def serializer_of(kind, client, settings, ticket_class):
    if kind == "avro":
        return AvroSerializer(client, referring(client, "AVRO", TICKET_AVRO, "common.Body", BODY_AVRO), conf=settings)
    if kind == "json-schema":
        return JSONSerializer(referring(client, "JSON", TICKET_JSON, "body.json", BODY_JSON), client, conf=settings)
    serialize = ProtobufSerializer(ticket_class, client, settings)
    return lambda row, context: serialize(ticket_class(**row, counts={"a": 1}, robot=0, at={"seconds": 1}), context)


def test_a_feed_batches_every_format_with_references_in_contexts_and_by_headers(stack, events_class):
    topics = {"formats.sentences": "protobuf"} | {f"in-{kind}": kind for kind in ("avro", "protobuf", "json-schema")}
    inputs = [{"topic": topic, "input": kind, "fields": FIELDS} for topic, kind in list(topics.items())[1:]]
    admin = AdminClient({"bootstrap.servers": stack.bootstrap})
    for created in admin.create_topics([NewTopic(each["topic"], 1) for each in inputs]).values():
        created.result()
    config = {
        "name": "formats",
        "task": "classification",
        "tokenizer": {"path": "pieces/tokenizer.json"},
        "labels": LABELS,
        "input": "protobuf",
        "fields": FIELDS,
        "inputs": inputs,
        "window": {"max-wait": "1h"},
        "batch": {"max-sentences": 64},
    }
    rows = [{"id": str(index), "text": each["text"]} for index, each in enumerate(samples.texts(40))]
    sent = {}
    producer = Producer({"bootstrap.servers": stack.bootstrap})
    ways = itertools.product(topics.items(), ("", "/contexts/.team"), ("prefix", "header"))
    with stack.running(config):
        for (topic, kind), context, place in ways:
            client = SchemaRegistryClient({"url": stack.registry + context})
            settings = {"schema.id.serializer": getattr(confluent, f"{place}_schema_id_serializer")}
            serialize = serializer_of(kind, client, settings, events_class.Ticket)
            for intent in (*LABELS, "OTHER"):
                # Past the largest int32.
                row = {
                    "ticket": 2**32 - 1 - len(sent),
                    "body": {"text": rows[len(sent) % 40]["text"]},
                    "intent": intent,
                }
                sent[str(row["ticket"])] = (row["body"]["text"], intent)
                headers = []
                value = serialize(row, SerializationContext(topic, MessageField.VALUE, headers))
                assert bool(headers) == (place == "header")
                producer.produce(topic, value, headers=headers)
        assert producer.flush(60) == 0
        sent["posted"] = ("a fox", "REFUND")
        post("formats", [{"id": "posted", "text": "a fox", "label": "REFUND"}], end=True, **stack.address)
        feed = Feed("formats", idle_timeout=60, trainer=None, **stack.address)
        batches = list(feed)
        assert [len(batch.ids) for batch in batches] == [33]
        # The rejected third is posted again, by the command's own writer.
        stack.command("labels", "formats", "--add", "OTHER")
        post("formats", end=True, **stack.address)
        batches += list(feed)

    tokenizer, labels = samples.word_pieces(), [*LABELS, "OTHER"]
    got = [
        (name, ids[:length].tolist(), labels[label])
        for batch in batches
        for name, ids, length, label in zip(batch.ids, batch["input_ids"], batch.lengths, batch["labels"], strict=True)
    ]
    assert sorted(got) == sorted((name, tokenizer(text)["input_ids"], label) for name, (text, label) in sent.items())

    # The first batch has records of every kind, which the command and Python each read back.
    lines = [json.loads(line) for line in stack.command("trace", "formats", "--batch", "0", "--json").splitlines()]
    assert [line["sentence"] for line in lines] == [
        {"id": name, "text": sent[name][0], "label": sent[name][1]} for name in batches[0].ids
    ]
    assert trace("formats", batch=0, **stack.address) == lines


@pytest.mark.parametrize("registered_as", ["text", "descriptor"])
def test_the_local_registry_serves_a_schema_as_text_or_compiled(stack, events_class, registered_as):
    client = SchemaRegistryClient({"url": f"{stack.registry}/contexts/.{registered_as}"})
    settings = {}
    if registered_as == "text":
        client.register_schema("body", Schema(BODY_PROTO, "PROTOBUF"))
        client.register_schema(
            "t-value", Schema(TICKET_PROTO, "PROTOBUF", [SchemaReference("feed_body.proto", "body", 1)])
        )
        settings = {"auto.register.schemas": False, "use.latest.version": True}
    context = SerializationContext("t", MessageField.VALUE)
    events = events_class(last={"ticket": 7, "body": {"text": "hi"}, "counts": {"a": 1}, "text_pair": "", "robot": 0})
    value = ProtobufSerializer(events_class, client, settings)(events, context)

    fresh = SchemaRegistryClient({"url": f"{stack.registry}/contexts/.{registered_as}"})
    assert ProtobufDeserializer(events_class, schema_registry_client=fresh)(value, context) == events
    assert "uint32 ticket = 1;" in fresh.get_latest_version("t-value").schema.schema_str


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['fields']} {case['hex']}")
def test_python_reads_a_record_back_as_the_feed_reads_it(case, tmp_path):
    paths = ("protobuf/struct", "protobuf/wrappers", "protobuf/duration", "protobuf/timestamp", "type/date")
    imports = "".join(f'import "google/{path}.proto";' for path in paths)
    text = f'syntax = "proto3"; {imports} message M {{ {case["fields"]} }}'
    compile_protos(tmp_path, {"m.proto": text}, f"--descriptor_set_out={tmp_path / 'set'}")
    (file,) = FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    read = reader_of({"": base64.b64encode(file.SerializeToString()).decode()}, "labels")
    row = read(io.BytesIO(b"\0"), io.BytesIO(bytes.fromhex(case["hex"])))
    row.pop("unwanted", None)
    assert json.dumps(row) == json.dumps(case["row"])
