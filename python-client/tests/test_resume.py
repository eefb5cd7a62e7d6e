import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import samples
import torch
from confluent_kafka import TopicPartition
from scripted import END, numbers

from batchfeed import Feed, FingerprintChanged, PositionLost, StateMismatch, _probe, post


def run(feed):
    """What happens up to the tagging feed's second end, each with the state after it."""
    while feed.state_dict()["ends"] < 2:
        for batch in feed:
            yield (batch.number, batch.weight, batch["input_ids"].tolist()), json.loads(json.dumps(feed.state_dict()))
        yield END, feed.state_dict()


def loaded(feed, state):
    feed.load_state_dict(state)
    return feed


@pytest.mark.parametrize(
    "settings", [{}, {"rank": 1, "world_size": 2}, {"rank": 2, "world_size": 3, "remainder": "pad"}], ids=str
)
def test_restoring_at_every_step_gives_the_same_remainder_also_a_second_time(tagging, settings):
    whole = list(run(tagging(**settings)))
    for step, (_, state) in enumerate(whole[:-1], start=1):
        resumed = list(run(loaded(tagging(**settings), state)))
        assert resumed == whole[step:]
        if step % 4 == 1:
            assert list(run(loaded(tagging(**settings), resumed[0][1]))) == whole[step + 1 :]


def test_two_ranks_resume_as_three_at_every_step(tagging):
    two = [list(run(tagging(rank=rank, world_size=2))) for rank in range(2)]
    for step, (_, state) in enumerate(two[0][:-1], start=1):
        three = [list(run(loaded(tagging(rank=rank, world_size=3, remainder="pad"), state))) for rank in range(3)]
        assert len({len(each) for each in three}) == 1
        steps = [*list(zip(*two, strict=True))[:step], *zip(*three, strict=True)]
        assert [event[0] for each in steps for event, _ in each if event != END and event[1]] == list(range(13))


def test_a_state_loads_into_a_feed_that_is_being_read(tagging):
    feed = tagging()
    batches = iter(feed)
    next(batches)
    state, second = feed.state_dict(), next(batches)
    feed.load_state_dict(state)
    assert torch.equal(next(batches)["input_ids"], second["input_ids"])


def test_resuming_bisects(scripted, monkeypatch):
    source = scripted(2000, END)
    feed = source.open()
    assert numbers(itertools.islice(feed, 1995))[-1] == 1994
    read, records = _probe.Probe.read, []
    monkeypatch.setattr(_probe.Probe, "read", lambda *each: (records.append(one) or one for one in read(*each)))
    assert numbers(loaded(source.open(), feed.state_dict())) == list(range(1995, 2000))
    assert 0 < len(records) < 25


def test_a_deleted_position_is_an_error_on_every_rank(scripted):
    source = scripted(8, END, partitions=2)
    feed = source.open()
    states = [feed.state_dict() for _ in feed]
    source.delete_before(5)
    assert numbers(loaded(source.open(), states[3])) == [4, 5, 6, 7]
    for rank in range(2):
        with pytest.raises(PositionLost, match=r"retention has deleted.*start=5"):
            loaded(source.open(rank=rank, world_size=2), states[2])
    for start in ("beginning", 2, 3):
        with pytest.raises(PositionLost, match="retention has deleted"):
            numbers(source.open(start=start))
    assert numbers(source.open(start=5)) == [5, 6, 7]
    assert numbers(source.open(start="oldest")) == [4, 5, 6, 7]
    source.delete_before(None)
    with pytest.raises(PositionLost, match="retention has deleted the position"):
        loaded(source.open(), states[3])
    assert source.open(start="oldest").state_dict() == feed.state_dict()


def test_an_emptied_topic_resumes_those_who_had_read_it_all_and_no_others(stack, scripted):
    config = {**samples.TAGGING, "name": "emptied", "batch": {"max-sentences": 4}, "topics": {"batch-partitions": 2}}

    def open_feed(**settings):
        return Feed("emptied", idle_timeout=60, trainer=None, **stack.address, **settings)

    with stack.running(config):
        post("emptied", samples.tagged(12), end=True, **stack.address)
        feed = open_feed()
        *_, behind, in_last_step = [feed.state_dict() for _ in feed]
        everything = [TopicPartition("emptied.batches", partition, -1) for partition in range(2)]
        admin = scripted().admin
        for deleted in admin.delete_records(everything).values():
            deleted.result()

        for attempt in (lambda: loaded(open_feed(), behind), lambda: numbers(open_feed()), open_feed().steps):
            with pytest.raises(PositionLost, match=r'start=3 or start="oldest"'):
                attempt()
        unfinished = loaded(open_feed(), in_last_step)
        assert (unfinished.epoch_steps(), numbers(unfinished)) == ([0], [])
        waiting = [unfinished, loaded(open_feed(), feed.state_dict())]
        waiting += [open_feed(start=start) for start in ("oldest", "newest", 3)]
        assert [each.state_dict() for each in waiting] == [feed.state_dict()] * 5
        post("emptied", samples.tagged(8), end=True, **stack.address)
        assert [numbers(each) for each in (feed, *waiting)] == [[3, 4]] * 6
        late = loaded(open_feed(), in_last_step)
        assert (late.epoch_steps(), numbers(late), numbers(late)) == ([0, 2], [], [3, 4])


def test_without_the_feeds_counter_a_gap_shows_at_the_next_batch(scripted):
    source = scripted(3, partitions=2)
    feed = source.open()
    states = [feed.state_dict() for _ in itertools.islice(feed, 3)]
    source.delete_all()
    behind, caught_up = (loaded(source.open(), state) for state in states[1:])
    with pytest.raises(PositionLost, match="nothing shows where the feed stands"):
        source.open(start="oldest")
    source.write(2, END)
    assert numbers(caught_up) == [3, 4]
    with pytest.raises(PositionLost):
        next(iter(behind))


def test_a_loop_that_reads_ahead_saves_the_state_after_the_batch_that_it_trained(tagging, caplog):
    feed = tagging()
    with ThreadPoolExecutor(1) as reader:
        batches = reader.submit(list, feed).result()
    assert numbers(loaded(tagging(), feed.state_dict(after=batches[1].to("cpu")))) == [2, 3, 4]
    assert not caplog.messages
    feed.state_dict()
    assert "state_dict(after=batch)" in caplog.text
    with pytest.raises(ValueError, match="takes a Batch"):
        feed.state_dict(after=dict(batches[1]))


def test_batches_deleted_under_a_running_trainer_are_an_error(scripted):
    source = scripted(40, END, width=100_000, compression="none")
    batches = iter(source.open(prefetch=1, kafka_settings={"queued.max.messages.kbytes": 1}))
    read = [next(batches).number]
    source.delete_before(35)
    with pytest.raises(PositionLost, match="retention has deleted"):
        read.extend(batch.number for batch in batches)
    assert read == list(range(len(read)))


def test_a_topic_made_anew_is_an_error(scripted):
    source = scripted(3)
    feed = source.open()
    batches = iter(feed)
    next(batches)
    state = feed.state_dict()
    source.delete()
    with pytest.raises(PositionLost, match="deleted or recreated"):
        numbers(batches)
    with pytest.raises(PositionLost, match="recreated"):
        loaded(scripted(3, 2, END, name=source.name).open(), state)
    with pytest.raises(PositionLost, match="recreated"):
        numbers(feed)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"feed": "other"}, StateMismatch, "saved from the feed 'other'"),
        ({"format": 2}, StateMismatch, "later release"),
        ({"format": None}, StateMismatch, "not a feed's state"),
        ({"number": "3"}, StateMismatch, "damaged"),
        ({"number": -1}, StateMismatch, "damaged"),
        ({"label_count": "3"}, StateMismatch, "damaged"),
        ({"number": 14}, PositionLost, "only come to batch 13"),
    ],
)
def test_a_state_that_is_not_this_feeds_is_refused(tagging, change, error, message):
    feed = tagging()
    with pytest.raises(error, match=message):
        feed.load_state_dict(feed.state_dict() | change)
    assert numbers(feed) == [0, 1, 2, 3, 4]


def test_a_state_of_the_first_format_loads(scripted):
    source = scripted(2, END, 3, END)
    state = {"format": 1, "feed": source.name, "topic_id": source.topic_id, "fingerprint": "first"}
    assert numbers(loaded(source.open(), state | {"number": 3, "ends": 1})) == [3, 4]


def test_appended_labels_pass_but_reordered_ones_are_refused_until_accepted(stack):
    def epoch_with(labels):
        with stack.running({**samples.TAGGING, "name": "relabelled", "labels": labels}):
            post("relabelled", samples.tagged(3), end=True, **stack.address)
            open_feed().steps()

    def open_feed(**settings):
        return Feed("relabelled", idle_timeout=60, **stack.address, **settings)

    epoch_with(samples.LABELS)
    running = open_feed()
    assert numbers(running) == [0]
    state = running.state_dict()
    epoch_with([*samples.LABELS, "ADJ"])
    assert numbers(running) == numbers(loaded(open_feed(), state)) == [1]

    state = running.state_dict()
    epoch_with(samples.LABELS[::-1])
    for _ in range(2):
        with pytest.raises(FingerprintChanged, match="batch 2"):
            numbers(running)
    with pytest.raises(FingerprintChanged, match="since this state was saved"):
        loaded(open_feed(), state)
    with pytest.raises(FingerprintChanged, match="batch 0"):
        numbers(open_feed())
    accepting = loaded(open_feed(accept_new_fingerprint=True), state)
    assert numbers(accepting) == [2]
    assert loaded(open_feed(), accepting.state_dict()).labels == samples.LABELS[::-1]
