import contextlib
import ctypes
import logging
import socket
import threading
import time
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, Producer, TopicPartition, cimpl

from batchfeed import _position_reporter
from batchfeed._cluster import Cluster
from batchfeed._description import trainer_group

DESCRIPTION = SimpleNamespace(name="away", batches_topic="away.batches", meta_topic="away.meta")
GROUP = trainer_group("away", _position_reporter.DEFAULT_TRAINER)
OFFSET_COMMIT, OFFSET_FETCH = 8, 9


def relay(listener, broker):
    def pipe(source, target):
        with source, contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    with contextlib.suppress(OSError):
        listener.listen()
        while True:
            ends = listener.accept()[0], socket.create_connection((broker.host, broker.port))
            for pair in (ends, ends[::-1]):
                threading.Thread(target=pipe, args=pair, daemon=True).start()


def test_a_trainer_outlives_reports_that_time_out_while_kafka_is_away(monkeypatch, caplog):
    """With librdkafka's own timeout, this aborts the process when the broker comes back."""
    monkeypatch.setattr(_position_reporter, "CONNECT_SECONDS", 0.3)
    monkeypatch.setattr(_position_reporter, "_INTERVAL_SECONDS", 0.01)
    caplog.set_level(logging.DEBUG, "batchfeed")
    mock = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = mock.list_topics("away.batches").brokers.values()
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        cluster = Cluster(f"127.0.0.1:{listener.getsockname()[1]}", "", {"reconnect.backoff.max.ms": 100})
        reporter = _position_reporter.Reporter(cluster, DESCRIPTION, _position_reporter.DEFAULT_TRAINER, 1, 0, False)
        while caplog.text.count("could not report") < 3:
            time.sleep(0.01)
        threading.Thread(target=relay, args=(listener, broker), daemon=True).start()
        while reporter.name is None:
            time.sleep(0.01)
        reporter.close()
    assert reporter.name == _position_reporter.DEFAULT_TRAINER


@contextlib.contextmanager
def broker_that_refuses(errors):
    """librdkafka's mock broker, whose first answers about offsets are these errors. Python has no API for that."""
    library = ctypes.CDLL(cimpl.__file__)

    def call(name, *arguments, result=ctypes.c_void_p):
        function = getattr(library, f"rd_kafka_{name}")
        function.restype = result
        return function(*arguments)

    client = ctypes.c_void_p(call("new", 0, None, None, ctypes.c_size_t(0)))
    mock = ctypes.c_void_p(call("mock_cluster_new", client, 1))
    for topic in (DESCRIPTION.batches_topic, DESCRIPTION.meta_topic):
        call("mock_topic_create", mock, topic.encode(), 1, 1)
    for request in (OFFSET_COMMIT, OFFSET_FETCH):
        call("mock_push_request_errors", mock, request, ctypes.c_size_t(len(errors)), *errors)
    yield call("mock_cluster_bootstraps", mock, result=ctypes.c_char_p).decode()
    call("mock_cluster_destroy", mock)
    call("destroy", client)


@pytest.mark.parametrize("error", ["NOT_COORDINATOR", "COORDINATOR_NOT_AVAILABLE", "COORDINATOR_LOAD_IN_PROGRESS"])
def test_a_trainer_outlives_a_broker_that_is_not_its_coordinator_yet(monkeypatch, error):
    """Read through librdkafka's admin client, the first two crash the process."""
    monkeypatch.setattr(_position_reporter, "_INTERVAL_SECONDS", 0.01)
    with broker_that_refuses([getattr(KafkaError, error)] * 2) as bootstrap:
        cluster = Cluster(bootstrap, "")
        reporter = _position_reporter.Reporter(cluster, DESCRIPTION, _position_reporter.DEFAULT_TRAINER, 1, 7, False)
        with contextlib.closing(reporter), contextlib.closing(cluster.consumer(GROUP, {}, {})) as consumer:
            while reporter.name is None:
                time.sleep(0.01)
            while consumer.committed([TopicPartition(DESCRIPTION.batches_topic, 0)])[0].metadata != "7":
                time.sleep(0.01)
    assert reporter.name == _position_reporter.DEFAULT_TRAINER
