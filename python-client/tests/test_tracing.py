"""trace and forget, as commands and as functions, on one running feed. The tests build on each other."""

import json
import subprocess
import time

import pytest
import samples
import torch
import transformers
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from local_stack import BATCHFEED
from scripted import numbers
from test_trainer import Recording

from batchfeed import Feed, PositionLost, add_labels, forget, post, trace

NAME = "traced"
CONFIG = {
    "name": NAME,
    "task": "classification",
    "tokenizer": {"path": "pieces/tokenizer.json"},
    "labels": ["a", "b"],
    "inputs": [{"topic": "verdicts", "input": "json", "fields": {"id": "ticket.number", "label": "verdict"}}],
    "join": {},
    "dedupe": {},
    "window": {"max-wait": "1h"},
    "batch": {"max-sentences": 2, "shuffle": False},
    "topics": {"batch-partitions": 2},
}


def sentence(length, source="good", **changes):
    """They sort by their ids."""
    return {"id": str(length), "source": source, "text": " ".join(["fox"] * length), "label": "a"} | changes


class Traced:
    def __init__(self, stack):
        self.stack = stack
        self.kafka = {"bootstrap.servers": stack.bootstrap, "enable.metrics.push": False, "log_level": 0}
        self.admin = AdminClient(self.kafka)

    def call(self, function, *arguments, **keywords):
        return function(NAME, *arguments, **keywords, **self.stack.address)

    def command(self, *arguments, answer=""):
        call = [BATCHFEED, *arguments, "--config", self.stack.config(NAME), *self.stack.flags]
        return subprocess.run(call, input=answer, capture_output=True, text=True, check=False)

    def lines(self, *arguments):
        return [
            json.loads(line) for line in self.stack.command(arguments[0], NAME, *arguments[1:], "--json").splitlines()
        ]

    def open(self, **settings):
        return self.call(Feed, idle_timeout=60, trainer=None, **settings)

    def end_epoch(self, sentences):
        self.call(post, sentences, end=True)
        self.open().steps()

    def judge(self, ticket, verdict):
        producer = Producer(self.kafka)
        producer.produce("verdicts", json.dumps({"ticket": {"number": ticket}, "verdict": verdict}))
        assert producer.flush(60) == 0


@pytest.fixture(scope="module")
def feed(stack):
    """Batches 0 to 5 hold the ids 1 to 12, of which 3 to 7 have the source `bad`. 20 waits, and 21 is rejected."""
    feed = Traced(stack)
    feed.admin.create_topics([NewTopic("verdicts", 1)])["verdicts"].result()
    with stack.running(CONFIG):
        rows = [sentence(each, "bad" if 3 <= each <= 7 else "good") for each in range(1, 13)]
        rows[2]["label"] = rows[7]["label"] = None
        feed.call(post, [*rows, sentence(20, "bad", label=None), sentence(21, "bad", label="c"), sentence(1)])
        feed.judge(3, "b")
        feed.judge(8, "b")
        feed.end_epoch([])
        yield feed


def test_a_batch_gives_its_sentences_with_their_halves_joined(feed):
    lines = feed.call(trace, batch=1)
    assert [(line["batch"], line["row"], line["drawn"], line["sentence"]) for line in lines] == [
        (1, 0, False, sentence(3, "bad", label="b")),
        (1, 1, False, sentence(4, "bad")),
    ]
    assert feed.lines("trace", "--batch", "1") == lines


def test_an_id_gives_its_rows_and_rejections_or_else_its_state(feed):
    row, repeat = lines = feed.call(trace, id=1)
    assert (row["batch"], row["row"], repeat["rejected"], repeat["code"]) == (0, 0, 14, "duplicate")
    assert feed.lines("trace", "--id", "1") == lines
    assert [line["batch"] for line in feed.call(trace, id="8")] == [3]
    assert [line["state"] for line in feed.call(trace, id="20")] == ["waiting"]
    assert feed.call(trace, id="nobody") == []


def test_the_command_counts_and_asks(feed):
    refused = feed.command("forget", "--source", "bad", answer="n\n")
    assert (refused.returncode, "This permanently withdraws 7 sentences" in refused.stderr) == (1, True)
    assert len(feed.call(trace, batch=2)) == 2


def test_a_trainer_that_has_counted_its_steps_finishes_without_the_forgotten_rows(feed, tmp_path):
    seen = []

    class Forgetting(Recording):
        def training_step(self, model, inputs, num_items_in_batch=None):
            seen.extend(inputs.ids)
            if inputs.number == 0:
                assert feed.call(forget, source="bad") == 7
                deadline = time.monotonic() + 60
                while not self.train_dataset._loop._threads.prefetcher._sieve._known[0].has(
                    ("verdicts", 0, 0), None, None
                ):
                    assert time.monotonic() < deadline
                    time.sleep(0.01)
            return super().training_step(model, inputs, num_items_in_batch)

    model = samples.bert(transformers.BertForSequenceClassification, num_labels=2)
    trainer = Forgetting(model, samples.settings(tmp_path, num_train_epochs=1), train_dataset=feed.open())
    trainer.train()
    assert (trainer.numbers, seen) == ([0, 3, 4, 5], ["1", "2", "8", "9", "10", "11", "12"])


def test_a_filler_goes_through_a_model(feed):
    filler = next(iter(feed.open(rank=1, world_size=2)))
    loss = samples.bert(transformers.BertForSequenceClassification, num_labels=2)(**filler).loss
    assert (filler.number, filler.weight, filler["input_ids"].any(), torch.isfinite(loss)) == (1, 0, False, True)


def test_trace_and_tail_hide_what_is_forgotten(feed):
    assert [feed.call(trace, id=each) for each in (3, 20, 21)] == [[], [], []]
    assert feed.call(trace, batch=2) == feed.lines("trace", "--id", "21") == []
    tail = feed.lines("tail", "--from", "2", "--until-end")
    assert [(line["number"], line["ids"]) for line in tail] == [(3, ["8"]), (4, ["9", "10"]), (5, ["11", "12"])]


def test_they_are_neither_joined_nor_retried_and_can_be_posted_again(feed):
    feed.judge(20, "a")
    feed.call(add_labels, ["c"])
    feed.end_epoch([sentence(4, "bad")])
    assert [batch.ids for batch in feed.open(start=6)] == [["4"]]
    assert [line["sentence"] for line in feed.call(trace, id=20)] == [{"id": "20", "label": "a"}]


def test_a_file_is_matched_by_content_and_takes_its_halves_along(feed, tmp_path):
    file = tmp_path / "mistake.csv"
    file.write_text(f"id,body,label\n8,,b\n9,{sentence(9)['text']},a\n10,{sentence(10)['text']},b\n")
    done = feed.command("forget", "--file", file, "--field", "text=body", answer="y\n")
    assert (done.returncode, done.stdout) == (0, "forgot 2 sentences\n")
    assert "no match for 1 sentence" in done.stderr
    assert "plain Kafka consumers still see them" in done.stderr
    assert [batch.ids for batch in feed.open()] == [["1", "2"], ["10"], ["11", "12"]]
    assert feed.call(trace, id=8) == []


def test_an_id_is_forgotten_even_if_its_record_is_trimmed(feed):
    logs = [TopicPartition(f"{NAME}.sentences", 0, 11), TopicPartition(f"{NAME}.batches", 0, 1)]
    for deleted in feed.admin.delete_records(logs).values():
        deleted.result()
    with pytest.raises(PositionLost, match="batch 0 of traced is trimmed"):
        feed.call(trace, batch=0)
    assert "batch 0 is trimmed" in feed.command("trace", "--batch", "0").stderr
    assert [(line.get("state"), line["sentence"]) for line in feed.call(trace, batch=5)] == [
        ("trimmed", None),
        (None, sentence(12)),
    ]
    assert feed.command("forget", "--id", "10", "12", "--yes").stdout.startswith("forgot 1 sentence, and any that")
    assert feed.call(forget, ids=[11]) == 0
    rest = feed.open(start=1)
    assert (rest.epoch_steps(), numbers(rest), numbers(rest)) == ([0, 1], [], [6])
