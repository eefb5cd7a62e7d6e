import itertools

import pytest
from scripted import END, numbers

from batchfeed import FeedError


def events_of(source, state=None, **settings):
    """The batch numbers of one iteration, with the callback's names between them."""
    events = []
    feed = source.open(on_new_labels=events.append, **settings)
    if state:
        feed.load_state_dict(state)
    return feed, lambda: [events.append(batch.number) for batch in feed] and events


def test_the_callback_comes_before_the_first_batch_that_can_hold_a_new_label(scripted):
    source = scripted().add_labels("a").write(1)
    feed, read = events_of(source)
    source.write(1).add_labels("b", "c").write(1, {"label_count": 1}).add_labels("d").write(1, END)
    assert feed.labels == ["a"]
    assert read() == [0, 1, ["b", "c"], 2, 3, ["d"], 4]
    assert feed.labels == ["a", "b", "c", "d"]

    late, read = events_of(source)
    assert (late.labels, read()) == (feed.labels, [0, 1, 2, 3, 4])


def test_a_resumed_trainer_hears_of_the_labels_that_its_checkpoint_lacks(scripted):
    source = scripted().add_labels("a").write(2)
    first = source.open()
    next(iter(first))
    state = first.state_dict()
    source.add_labels("b").write(1).add_labels("c").write(1, END)
    resumed, read = events_of(source, state)
    assert (resumed.labels, resumed.state_dict()) == (["a", "b", "c"], state)
    assert read() == [1, ["b", "c"], 2, 3]
    assert resumed.state_dict()["label_count"] == 3


def test_a_rank_that_cannot_talk_is_told_before_its_peers_batch_holds_the_label(scripted):
    source = scripted().add_labels("a").write(1)
    _, read = events_of(source, rank=0, world_size=2)
    source.add_labels("b").write(1, END)
    assert read() == [["b"], 0]


def test_a_callback_that_fails_is_called_again_and_no_batch_is_lost(scripted):
    calls = []

    def grow(names):
        calls.append(names)
        if len(calls) == 1:
            raise MemoryError

    source = scripted()
    feed = source.open(on_new_labels=grow)
    source.add_labels("a").write(2, END)
    with pytest.raises(MemoryError):
        numbers(feed)
    assert (numbers(feed), calls) == ([0, 1], [["a"], ["a"]])


def test_new_labels_that_nobody_listens_for_are_warned_of(scripted, caplog):
    source = scripted()
    feed = source.open()
    source.add_labels("a").write(1, {"label_count": 2}, END)
    assert (numbers(itertools.islice(feed, 1)), feed.labels) == ([0], ["a"])
    assert "has new labels: a" in caplog.text
    with pytest.raises(FeedError, match="made with 2 labels"):
        numbers(feed)
