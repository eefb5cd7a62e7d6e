"""Each user has only the rights that the docs list."""

import time

import pytest
import samples
from confluent_kafka import OFFSET_BEGINNING
from local_stack import Stack
from scripted import numbers
from secure_broker import secure_broker

from batchfeed import Feed, Unreachable, _numbers, _probe, post
from batchfeed._cluster import Cluster

READ = ["READ TOPIC secure.meta", "READ TOPIC secure.batches"]
RIGHTS = {
    "poster": ["READ TOPIC secure.meta", "WRITE TOPIC secure.sentences", "WRITE TRANSACTIONAL_ID secure.post.*"],
    "trainer": ["READ TOPIC secure.*", "READ GROUP secure.trainer.*", "DESCRIBE GROUP secure.batchfeed"],
    "reader": READ,
    "teller": [*READ, "READ GROUP secure.trainer.*", "WRITE TOPIC secure.batchfeed-reports"],
    "onlooker": ["READ TOPIC secure.meta", "DESCRIBE TOPIC secure.batches", "DESCRIBE TOPIC secure.sentences"],
    "untransactional": ["READ TOPIC secure.meta", "WRITE TOPIC secure.sentences"],
    "stranger": [],
}


@pytest.fixture(scope="module")
def as_user(stack, tmp_path_factory):
    """A feed on the secure broker with one epoch, and each user's keywords for it."""
    with secure_broker(tmp_path_factory.mktemp("secure"), RIGHTS) as broker:
        broker.allow(RIGHTS)
        secured = Stack(stack.folder, broker.bootstrap, stack.registry)

        def as_user(user, **changes):
            return {**secured.address, "kafka_settings": broker.login(user) | changes}

        config = {**samples.TAGGING, "name": "secure", "batch": {"max-sentences": 4}}
        with secured.running(config | {"topics": {"sentence-partitions": 2}, "kafka": broker.java_admin_login()}):
            assert post("secure", samples.tagged(16), end=True, **as_user("poster")) == 16
            assert Feed("secure", **as_user("trainer")).steps() == 4
        yield as_user


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_trainer_reads_resumes_and_reports(as_user, caplog):
    with Feed("secure", idle_timeout=60, **as_user("trainer")) as feed:
        read = [(batch.ids, feed.state_dict()) for batch in feed]
        assert sorted(each for ids, _ in read for each in ids) == sorted(each["id"] for each in samples.tagged(16))
        feed.load_state_dict(read[1][1])
        assert numbers(feed) == [2, 3]
        with _probe.probing(Cluster(**as_user("trainer")), "secure.trainer.default") as probe:
            until(lambda: probe.group_offset("secure.batches", 0) > 0)
    assert not [record for record in caplog.records if record.name == "batchfeed"]


def test_two_topics_are_enough_to_read_and_what_needs_more_names_it(as_user, caplog):
    with Feed("secure", idle_timeout=60, **as_user("reader")) as feed:
        assert feed.steps() == 4
        assert "lacks the Read permission on the topic secure.sentences" in caplog.text
        assert numbers(feed) == [0, 1, 2, 3]
        until(lambda: "lacks the Read permission on the group secure.trainer.default" in caplog.text)


@pytest.mark.parametrize(("user", "is_refused"), [("teller", False), ("trainer", True), ("reader", True)])
def test_reported_numbers_need_one_more_right_and_training_needs_none(as_user, caplog, monkeypatch, user, is_refused):
    monkeypatch.setattr(_numbers, "_CLOSE_SECONDS", 60)
    with Feed("secure", idle_timeout=60, trainer=user, **as_user(user)) as feed:
        for batch in feed:
            feed.report(batch, loss=1.0)
    assert batch.number == 3
    assert ("lacks the Write permission on the topic secure.batchfeed-reports" in caplog.text) == is_refused
    with _probe.probing(Cluster(**as_user("trainer")), "secure.trainer.default") as probe:
        written = [record.value() for record in probe.read("secure.batchfeed-reports", 0, OFFSET_BEGINNING)]
    assert any(f'"trainer":"{user}"'.encode() in value for value in written) != is_refused


def read(**keywords):
    return numbers(Feed("secure", idle_timeout=60, trainer=None, **keywords))


def send(**keywords):
    post("secure", samples.tagged(1), **keywords)


def mark(**keywords):
    post("secure", flush=True, **keywords)


@pytest.mark.parametrize(
    ("call", "user", "changes", "message"),
    [
        (read, "stranger", {}, "the user 'stranger' lacks the Read permission on the topic secure.meta"),
        (read, "onlooker", {}, "lacks the Read permission on the topic secure.batches"),
        (read, "poster", {}, "lacks the Read permission on the topic secure.batches"),
        (send, "onlooker", {}, "lacks the Write permission on the topic secure.sentences"),
        (send, "reader", {}, "lacks the Write permission on the topic secure.sentences"),
        (mark, "untransactional", {}, "lacks the Write permission on the transactional ids"),
        (read, "trainer", {"sasl.password": "wrong-Secret"}, "refuses the login"),
        (send, "poster", {"sasl.password": "wrong-Secret"}, "refuses the login"),
        (read, "trainer", {"ssl.ca.location": None}, "TLS failed"),
    ],
)
def test_an_error_names_the_right_or_the_login(as_user, call, user, changes, message):
    with pytest.raises(Unreachable, match=message) as caught:
        call(**as_user(user, **changes))
    assert "Secret" not in str(caught.value)
