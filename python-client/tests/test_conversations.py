"""Conversations through a real feed, from every kind of producer, with SmolLM2's own tokenizer and template."""

import json
import os
import subprocess
import sys

import chats
import datasets
import pytest
import samples
import transformers
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from test_rows import CAUSAL, read

from batchfeed import Feed, post

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROWS = chats.generated(1000, seed=1)
FEW = ROWS[:50]
WAYS = {"command": ROWS, "json": ROWS, "python": ROWS}
WAYS |= dict.fromkeys(["nested-avro", "sharegpt", "trl", "data-set", "csv", "parquet", "rendered-in-python"], FEW)
TURN = "{{'<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>' + '\n'}}"
MARKED_TURN = (
    "{{ '<|im_start|>' + message.role + '\n' }}{% set said = message.content + '<|im_end|>\n' %}"
    "{% if message.role == 'assistant' and message.weight != 0 %}{% generation %}{{ said }}{% endgeneration %}"
    "{% else %}{{ said }}{% endif %}"
)
CHATTING = CAUSAL | {"needs": [["text", "segments", "messages"]]}
MESSAGE = {
    "type": "record",
    "name": "Turn",
    "fields": [
        {"name": "role", "type": {"type": "enum", "name": "Role", "symbols": ["system", "user", "assistant"]}},
        {"name": "content", "type": "string"},
        {"name": "weight", "type": ["null", "int"], "default": None},
    ],
}
CHAT = {
    "type": "record",
    "name": "Chat",
    "fields": [{"name": "id", "type": "string"}, {"name": "messages", "type": {"type": "array", "items": MESSAGE}}],
}


@pytest.fixture(scope="module")
def tokenizer():
    """Downloaded by a process of its own, since this one is kept offline."""
    script = f"import huggingface_hub as h; print(h.snapshot_download({MODEL!r}, allow_patterns=['*token*.json']))"
    online = {name: value for name, value in os.environ.items() if name != "HF_HUB_OFFLINE"}
    done = subprocess.run([sys.executable, "-c", script], env=online, stdout=subprocess.PIPE, text=True, check=True)
    return transformers.AutoTokenizer.from_pretrained(done.stdout.strip())


@pytest.fixture(scope="module")
def expected(tokenizer):
    """The ids are the model's own template's. Transformers tells what is learned only for a template with marks."""
    assert TURN in tokenizer.chat_template
    conversations = [row["messages"] for row in ROWS]
    ids = tokenizer.apply_chat_template(conversations)["input_ids"]
    marked = tokenizer.apply_chat_template(
        conversations,
        chat_template=tokenizer.chat_template.replace(TURN, MARKED_TURN),
        return_assistant_tokens_mask=True,
    )
    assert marked["input_ids"] == ids
    return [
        (row, [token if learned else -100 for token, learned in zip(row, mask, strict=True)])
        for row, mask in zip(ids, marked["assistant_masks"], strict=True)
    ]


def rows(way):
    return [row | {"id": f"{way} {row['id']}"} for row in WAYS[way]]


def as_sharegpt(row):
    names = {"user": "human", "assistant": "gpt", "system": "system"}
    turns = [{"from": names[m["role"]], "value": m["content"], "weight": m.get("weight")} for m in row["messages"]]
    return {"id": row["id"], "conversations": turns}


def as_trl(row):
    """The prompt takes the turns before the first that is learned, and says nothing of their weights."""
    first = next(i for i, m in enumerate(row["messages"]) if m["role"] == "assistant" and m.get("weight") != 0)
    prompt = [{"role": m["role"], "content": m["content"]} for m in row["messages"][:first]]
    return {"id": row["id"], "prompt": prompt, "completion": row["messages"][first:]}


@pytest.fixture(scope="module")
def batched(stack, tokenizer):
    # As transformers has rebuilt it. The published file cuts before digits; docs/tokenizers.md has the difference.
    tokenizer.save_pretrained(stack.folder / "smol")
    admin = AdminClient({"bootstrap.servers": stack.bootstrap})
    admin.create_topics([NewTopic("chat-log", 1)])["chat-log"].result()
    config = {
        "name": "conversations",
        "task": "causal-lm",
        "tokenizer": {"path": "smol"},
        "max-length": 1024,
        "overflow": "reject",
        "inputs": [{"topic": "chat-log", "input": "json"}],
    }
    files = [stack.folder / f"chats.{ending}" for ending in ("jsonl", "csv", "parquet")]
    files[0].write_text(
        "".join(json.dumps(row) + "\n" for row in [*rows("command"), *map(as_sharegpt, rows("sharegpt"))])
    )
    datasets.Dataset.from_list(rows("csv")).to_csv(files[1])
    datasets.Dataset.from_list(rows("parquet")).to_parquet(files[2])
    serialize = AvroSerializer(SchemaRegistryClient({"url": stack.registry}), json.dumps(CHAT))
    with stack.running(config):
        producer = Producer({"bootstrap.servers": stack.bootstrap})
        for row in rows("json"):
            producer.produce("chat-log", json.dumps(row))
        for row in rows("nested-avro"):
            producer.produce("conversations.sentences", serialize(row, SerializationContext("own", MessageField.VALUE)))
        assert producer.flush(60) == 0
        stack.command("post", "conversations", *map(str, files))
        post("conversations", [*rows("python"), *map(as_trl, rows("trl"))], **stack.address)
        post("conversations", datasets.Dataset.from_list(rows("data-set")), **stack.address)
        post("conversations", rows("rendered-in-python"), chat_template=tokenizer, end=True, **stack.address)
        return {
            id: (ids[:length].tolist(), labels[:length].tolist())
            for batch in Feed("conversations", idle_timeout=120, trainer=None, **stack.address)
            for id, ids, labels, length in zip(
                batch.ids, batch["input_ids"], batch["labels"], batch.lengths, strict=True
            )
        }


@pytest.mark.parametrize("way", WAYS)
def test_ids_and_learned_tokens_are_those_of_apply_chat_template(batched, expected, way):
    for row, wanted in zip(rows(way), expected, strict=False):
        assert batched[row["id"]] == wanted, row


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"messages": [{"content": "A"}]}, "must be like"),
        ({"messages": {"role": "user"}}, "must be a list of dicts"),
        ({"prompt": [chats.user("A")], "completion": "B"}, "'completion' must be a list"),
        ({"messages": chats.ROUND, "tools": [len]}, "'tools' must be a list of dicts"),
        ({"messages": [chats.user(b"A")]}, "plain lists, dicts, text and numbers"),
    ],
)
def test_what_is_no_conversation_is_not_posted(row, cause):
    with pytest.raises(ValueError, match=cause):
        read([row], **CHATTING)


def test_a_row_with_a_text_gives_it_unless_the_conversation_is_asked_for(caplog):
    row = {"text": "T", "messages": chats.ROUND, "chat": chats.ROUND[:1]}
    assert read([row, row], **CHATTING) == [{"text": "T"}] * 2
    assert len(caplog.messages) == 1
    for fields, messages in [({"text": None}, row["messages"]), ({"messages": "chat"}, row["chat"])]:
        (sentence,) = read([row], fields, **CHATTING)
        assert (list(sentence), json.loads(sentence["messages"])) == (["messages"], messages)


def test_a_conversation_that_the_given_tokenizer_does_not_render_is_not_left_to_another_template():
    with pytest.raises(ValueError, match="needs 'text'"):
        read([as_sharegpt(ROWS[0])], chat_template=samples.byte_level(), **CHATTING)
