import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import datasets
import numpy as np
import pandas as pd
import pytest
import samples
import tokenizers
import transformers
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import NewTopic
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from scripted import SCHEMAS

from batchfeed import BadSentence, Feed, Poster, UnknownFeed, Unreachable, post
from batchfeed._chat import segments_of
from batchfeed._log_ends import log_ends

NAME = "posted"
GOOD = {"id": "good", "words": ["fox"], "tags": ["NOUN"]}


@pytest.fixture(scope="module")
def feed(stack):
    """Every test leaves it read to its last end."""
    with stack.running({**samples.TAGGING, "name": NAME}), Feed(NAME, idle_timeout=60, **stack.address) as feed:
        yield feed


def labels_by_id(feed):
    rows = (row for batch in feed for row in zip(batch.ids, batch["labels"], strict=True))
    return {name: [feed.labels[label] for label in labels if label != -100] for name, labels in rows}


def test_the_packaged_schema_is_the_first_releases():
    assert files("batchfeed").joinpath("Sentence.avsc").read_text() == (SCHEMAS / "v1" / "Sentence.avsc").read_text()


def test_confluents_own_serializers_post_a_sentence_and_decode_a_batch(feed, stack):
    registry = SchemaRegistryClient({"url": stack.registry})
    kafka = {"bootstrap.servers": stack.bootstrap, "enable.metrics.push": False}
    serialize = AvroSerializer(registry, (SCHEMAS / "Sentence.avsc").read_text())
    producer = Producer(kafka)
    producer.produce(
        f"{NAME}.sentences",
        serialize({**GOOD, "id": "confluent"}, SerializationContext(f"{NAME}.sentences", MessageField.VALUE)),
    )
    producer.produce(f"{NAME}.sentences", None, headers={"batchfeed-marker": "end"})
    assert producer.flush(60) == 0
    (ours,) = feed

    consumer = Consumer({**kafka, "group.id": "confluent"})
    consumer.assign([TopicPartition(f"{NAME}.batches", 0, OFFSET_BEGINNING)])
    deserialize, context = AvroDeserializer(registry), SerializationContext(f"{NAME}.batches", MessageField.VALUE)
    theirs = None
    while theirs is None or theirs["number"] < ours.number:
        theirs = deserialize(consumer.poll(60).value(), context)
    consumer.close()
    assert theirs["ids"] == ["confluent"]
    tensors = {tensor["name"]: np.frombuffer(tensor["data"], tensor["dtype"]).tolist() for tensor in theirs["tensors"]}
    assert tensors["input_ids"] == [2, 7, 3]


@pytest.mark.parametrize("shape", [lambda rows: rows, lambda rows: rows.with_format("numpy").to_iterable_dataset()])
def test_a_data_sets_class_numbers_are_posted_as_their_names(feed, stack, shape):
    rows = datasets.Dataset.from_dict({"id": [7], "tokens": [["the", "hens"]], "pos": [[1, 0]]})
    rows = rows.cast_column("pos", datasets.List(datasets.ClassLabel(names=["NOUN", "DET"])))
    assert post(NAME, shape(rows), fields={"words": "tokens", "tags": "pos"}, end=True, **stack.address) == 1
    assert labels_by_id(feed) == {"7": ["DET", "NOUN"]}


def test_steps_counts_what_was_posted_a_moment_ago(feed, stack):
    post(NAME, samples.tagged(3000), end=True, **stack.address)
    steps = feed.steps()
    assert steps == len(list(feed)) > 1


def test_flush_closes_the_window_but_not_the_epoch(feed, stack):
    post(NAME, [GOOD], flush=True, **stack.address)
    post(NAME, [GOOD], end=True, **stack.address)
    assert [batch.ids for batch in feed] == [["good"], ["good"]]


def test_a_sentence_just_under_the_limit_is_batched(feed, stack):
    noise = random.Random(0).randbytes(1_999_900).hex()
    post(NAME, [{**GOOD, "text": noise}], end=True, **stack.address)
    assert labels_by_id(feed) == {"good": ["NOUN"]}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"words": "a fox"}, "'words' must be a list"),
        ({"words": ["a", None]}, "'words' holds None in place of text"),
        ({"words": ["\ud83d"]}, "surrogates not allowed"),
        ({"text": "x" * 4_000_000}, "the limit is 4,000,000"),
        (7, "expected a dict"),
    ],
    ids=range(5),
)
def test_a_bad_sentence_stops_the_post_and_says_how_far_it_came(feed, stack, bad, message):
    with pytest.raises(BadSentence, match=f"sentence 1: .*{message}.*The 1 before it were posted"):
        post(NAME, [GOOD, bad, GOOD], end=True, **stack.address)
    post(NAME, end=True, **stack.address)
    assert [each for batch in feed for each in batch.ids] == ["good"]


def test_misnamed_columns_are_refused_before_anything_is_posted(feed, stack):
    with pytest.raises(BadSentence, match=r"columns are 'tokens', 'tags'; pass fields=\{'words': COLUMN\}"):
        post(NAME, [{"tokens": ["fox"], "tags": ["NOUN"]}], **stack.address)
    with pytest.raises(BadSentence, match="fields= names 'token'"):
        post(NAME, [GOOD], fields={"words": "token"}, **stack.address)
    with pytest.raises(ValueError, match="'tokens' is none of"):
        post(NAME, [GOOD], fields={"tokens": "words"}, **stack.address)
    with pytest.raises(TypeError, match="put a single one in a list"):
        post(NAME, GOOD, **stack.address)
    with pytest.raises(UnknownFeed):
        post("nowhere", [GOOD], **stack.address)
    post(NAME, end=True, **stack.address)
    assert list(feed) == []


def test_a_frame_is_posted_by_its_rows_and_its_unknown_label_is_warned_of(feed, stack, caplog):
    assert post(NAME, pd.DataFrame([GOOD, {**GOOD, "tags": ["ADJ"]}]), end=True, **stack.address) == 2
    assert labels_by_id(feed) == {"good": ["NOUN"]}
    assert "sentence 1 has the label 'ADJ'" in caplog.text


def test_a_poster_takes_sentences_from_many_threads_and_outlasts_a_bad_one(feed, stack):
    def serve(sentence):
        poster.send(sentence)
        if sentence["id"].endswith("00"):
            poster.flush()
            with pytest.raises(BadSentence, match="must be a list"):
                poster.send({"words": "a fox"})

    sentences = samples.tagged(1000)
    # Each with other keys than the last, which the reader caches.
    mixed = [dict(reversed(each.items())) if index % 2 else each for index, each in enumerate(sentences)]
    with Poster(NAME, **stack.address) as poster, ThreadPoolExecutor(8) as pool:
        list(pool.map(serve, mixed))
        poster.mark("end")
    assert sorted(each for batch in feed for each in batch.ids) == sorted(each["id"] for each in sentences)
    with pytest.raises(RuntimeError, match="closed"):
        poster.send(GOOD)


def test_a_poster_that_is_never_closed_delivers_at_exit(feed, stack):
    script = f"import batchfeed; poster = batchfeed.Poster({NAME!r}, **{stack.address}); poster.send({GOOD})"
    subprocess.run([sys.executable, "-c", script], check=True)
    post(NAME, end=True, **stack.address)
    assert labels_by_id(feed) == {"good": ["NOUN"]}


def test_a_full_queue_refuses_and_loses_nothing_that_it_took(feed, stack):
    settings = {"queue.buffering.max.messages": 2, "linger.ms": 600_000}
    with Poster(NAME, max_block=0, kafka_settings=settings, **stack.address) as poster:
        poster.send({**GOOD, "id": "1"})
        poster.send({**GOOD, "id": "2"})
        with pytest.raises(Unreachable, match="this one was not taken"):
            poster.send(GOOD)
        poster.mark("end")
    assert labels_by_id(feed).keys() == {"1", "2"}


def test_where_the_feed_joins_an_id_keeps_to_the_partition_that_java_chooses_too(scripted, stack):
    joining = scripted()
    topic = f"{joining.name}.sentences"
    joining.admin.create_topics([NewTopic(topic, 7)])[topic].result()
    joining.describe(join=True, sentence_partitions=7)
    post(joining.name, [{"id": "ticket-é", "text": "a"}] * 3 + ["no id"] * 7, **stack.address)
    assert log_ends(joining.admin, topic, 7) == [1, 1, 4, 1, 1, 1, 1]


def test_what_kafka_refuses_is_raised_once_and_the_poster_goes_on(scripted, stack):
    feed = scripted()
    topic = NewTopic(f"{feed.name}.small", 1, config={"max.message.bytes": "1000"})
    feed.admin.create_topics([topic])[topic.topic].result()
    feed.describe(sentences_topic=topic.topic, sentence_partitions=1)
    noise = random.Random(0).randbytes(2000).hex()
    poster = Poster(feed.name, **stack.address)
    poster.send(noise)
    with pytest.raises(Unreachable, match="did not take 1 of the 1 records"):
        poster.flush()
    poster.send("small")
    poster.flush()
    poster.send(noise)
    with pytest.raises(Unreachable, match="did not take 1 of the 3 records"):
        poster.close()


def llama_2_like(template):
    """Like Llama 2's, it puts a space before each stretch of text, and <s> before the whole."""
    pieces = ["<unk>", "<s>", "</s>", *"▁[]:QAHiNo", "▁N", "▁No", "▁A"]
    model = tokenizers.models.BPE(
        {piece: index for index, piece in enumerate(pieces)}, [("▁", "N"), ("▁N", "o"), ("▁", "A")], unk_token="<unk>"
    )
    tokenizer = tokenizers.Tokenizer(model)
    normalizers = tokenizers.normalizers
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", unk_token="<unk>", chat_template=template
    )


def test_a_conversation_gets_the_ids_of_apply_chat_template(stack):
    turns = (
        "{% for m in messages %}{% if m.role == 'user' %}Q: {{ m.content }} A:{% else %} {{ m.content }}</s>{% endif %}"
        "{% endfor %}"
    )
    texts = {"Hi": "user", "No No": "assistant", "Hi Hi": "user", "No": "assistant"}
    messages = [{"role": role, "content": text, "weight": int(text == "No")} for text, role in texts.items()]
    templates = {"bare": llama_2_like(turns), "begun": llama_2_like("<s>" + turns)}
    templates["bare"].save_pretrained(stack.folder / "llama-2")
    config = {"name": "turns", "task": "causal-lm", "tokenizer": {"path": "llama-2/tokenizer.json"}}
    with stack.running(config | {"window": {"max-wait": "1h"}}):
        for name, tokenizer in templates.items():
            post("turns", [{"id": name, "messages": messages}], chat_template=tokenizer, **stack.address)
        post("turns", end=True, **stack.address)
        (batch,) = Feed("turns", idle_timeout=60, trainer=None, **stack.address)
    assert sorted(batch.ids) == sorted(templates)
    for name, ids, labels, length in zip(batch.ids, batch["input_ids"], batch["labels"], batch.lengths, strict=True):
        assert ids[:length].tolist() == templates[name].apply_chat_template(messages)["input_ids"]
        assert templates[name].convert_ids_to_tokens(labels[labels != -100]) == ["▁No", "</s>"]


def test_status_shows_the_trainer(feed, stack):
    post(NAME, [GOOD], end=True, **stack.address)
    list(feed)
    feed.close()
    (trainer,) = json.loads(stack.command("status", NAME, "--json"))["trainers"]
    assert (trainer["name"], trainer["behind"]) == ("default", 0)


CONVERSATION = [{"role": role, "content": text} for role, text in zip(["user", "assistant"] * 2, "ABCD", strict=True)]
PROMPT = "{% if add_generation_prompt %}<assistant>{% endif %}"


@pytest.mark.parametrize(
    ("turn", "learned"),
    [
        ("{{ m.content }}|", ["B|", "D|"]),
        ("{% if loop.last and m.role == 'assistant' %}(think){% endif %}{{ m.content }}|", ["B|", "(think)D|"]),
        ("{{ m.content }}|{% if loop.last and m.role == 'assistant' %}</s>{% endif %}", ["B|", "D|</s>"]),
    ],
)
def test_templates_that_treat_the_last_turn_apart_are_cut_rightly(turn, learned):
    tokenizer = samples.byte_level("{% for m in messages %}<{{ m.role }}>" + turn + "{% endfor %}" + PROMPT)
    segments = segments_of(CONVERSATION, tokenizer, None, False)
    assert "".join(each["text"] for each in segments) == tokenizer.apply_chat_template(CONVERSATION, tokenize=False)
    assert [each["text"] for each in segments if each["train"]] == learned


def test_an_answer_that_its_closing_token_spells_too_is_found():
    turn = "{% if loop.last and m.role == 'assistant' %}<think>{% endif %}{{ m.content }}<end>"
    tokenizer = samples.byte_level("{% for m in messages %}<{{ m.role }}>" + turn + "{% endfor %}" + PROMPT)
    messages = [{"role": role, "content": "d"} for role in ("user", "assistant", "user")]
    assert [each["text"] for each in segments_of(messages, tokenizer, None, False) if each["train"]] == ["d<end>"]


def test_a_conversation_to_be_answered_ends_in_the_generation_prompt():
    tokenizer = samples.byte_level()
    prompt = tokenizer.apply_chat_template(CONVERSATION[:-1], tokenize=False, add_generation_prompt=True)
    assert segments_of(CONVERSATION[:-1], tokenizer, None, True) == [{"text": prompt, "train": False}]


def test_a_template_that_rewrites_the_prompt_is_refused():
    tokenizer = samples.byte_level("{{ messages | length }}{% for m in messages %}{{ m.content }}{% endfor %}")
    with pytest.raises(ValueError, match="post 'segments' of your own"):
        segments_of(CONVERSATION, tokenizer, None, False)
