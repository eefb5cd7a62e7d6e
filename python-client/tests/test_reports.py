import itertools
import time

import pytest
from scripted import END

from batchfeed import _position_reporter


@pytest.fixture
def source(scripted, monkeypatch):
    monkeypatch.setattr(_position_reporter, "_INTERVAL_SECONDS", 0.1)
    return scripted(20, END)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def positions(source):
    return {name: int(each[source.topic].metadata) for name, each in source.reports().items() if each}


def read(feed, steps):
    list(itertools.islice(feed, steps))
    return feed


def test_a_trainer_reports_its_position_its_ranks_and_that_it_is_alive(source):
    started = int(time.time())
    with read(source.open(trainer="nightly", rank=0, world_size=3), 2):
        eventually(lambda: positions(source) == {"nightly": 6})
        commits = source.reports()["nightly"]
        assert commits[f"{source.name}.meta"].offset == 3
        assert started <= commits[source.topic].offset <= time.time()
        eventually(lambda: source.reports()["nightly"][source.topic].offset > commits[source.topic].offset)


def test_a_feed_that_only_looks_leaves_the_trainers_position_alone(source, monkeypatch):
    with read(source.open(trainer="default"), 5) as trainer:
        state = trainer.state_dict()
        read(trainer, 4)
        eventually(lambda: positions(source) == {"default": 9})
        with read(source.open(trainer="default"), 1):
            eventually(lambda: positions(source) == {"default": 9, "default-2": 1})
    monkeypatch.setattr(_position_reporter, "_SILENT_SECONDS", -1)
    with read(source.open(trainer="default"), 2):
        eventually(lambda: positions(source) == {"default": 9, "default-2": 1, "default-3": 2})
    with source.open(trainer="default") as resumed:
        resumed.load_state_dict(state | {"number": 7})
        read(resumed, 5)
        eventually(lambda: positions(source) == {"default": 12, "default-2": 1, "default-3": 2})


def test_trainers_that_start_together_are_both_shown(source):
    with source.open(trainer="default") as first, source.open(trainer="default") as second:
        for feed in (first, second):
            feed._loop._begin()
            feed._loop._prefetcher()
        read(first, 3), read(second, 8)
        eventually(lambda: sorted(positions(source).values()) == [3, 8])
