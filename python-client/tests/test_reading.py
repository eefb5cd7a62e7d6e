import gc
import json
import pickle
import random
import socket
import threading
import time

import numpy as np
import pytest
import samples
import torch
from scripted import ABORTED, BATCH_SCHEMA, END, numbers
from torch.utils.data import DataLoader, IterableDataset

from batchfeed import Feed, FeedError, IdleTimeout, UnknownFeed, Unreachable, _reader, in_posting_order


@pytest.fixture
def closed_port():
    """Ours, and not listening."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_each_iteration_is_one_epoch(tagging):
    feed = tagging()
    assert (feed.labels, feed.steps(), feed.epoch_steps()) == (["DET", "NOUN", "VERB"], 13, [5, 8])
    first, second = list(feed), list(feed)
    assert (numbers(first), numbers(second)) == ([0, 1, 2, 3, 4], list(range(5, 13)))
    assert sorted(each for batch in first for each in batch.ids) == sorted(f"s{index}" for index in range(19))
    assert feed.steps() == 0


def test_batches_equal_what_tail_prints(tagging, stack):
    printed = [json.loads(line) for line in stack.command("tail", "tagging", "--json", "--until-end").splitlines()]
    for batch, line in zip(tagging(format="numpy"), printed, strict=True):
        assert (batch.number, batch.ids, batch.offsets) == (line["number"], line["ids"], line["positions"])
        assert batch.keys() == line["tensors"].keys()
        for name, tensor in line["tensors"].items():
            assert np.array_equal(batch[name], np.reshape(tensor["values"], tensor["shape"]))
            assert batch[name].dtype == np.int64
            assert batch[name].flags.writeable


def test_five_batches_give_two_ranks_two_steps_and_the_fifth_opens_the_next_epoch(tagging):
    ranks = [tagging(rank=rank, world_size=2) for rank in range(2)]
    assert [numbers(feed) for feed in ranks] == [[0, 2], [1, 3]]
    assert [numbers(feed) for feed in ranks] == [[4, 6, 8, 10], [5, 7, 9, 11]]


def dealt(epochs, world_size, pad):
    """The plain model: for each epoch, its steps, each a (number, weight) for each rank."""
    result, waiting, count = [], [], 0
    for size in epochs:
        waiting += range(count, count + size)
        count += size
        steps = []
        while len(waiting) >= world_size or (pad and waiting):
            step, waiting = waiting[:world_size], waiting[world_size:]
            steps.append([(step[rank % len(step)], float(rank < len(step))) for rank in range(world_size)])
        result.append(steps)
    return result


@pytest.mark.parametrize("seed", range(8))
def test_any_history_is_dealt_as_the_plain_model_deals_it(scripted, seed, monkeypatch):
    draw = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(_reader, "_HELD_BYTES", 0)
    windows = [[draw.randint(1, 7) for _ in range(draw.randint(0, 2))] for _ in range(4)]
    script = [item for epoch in windows for item in (*epoch, *draw.choices([ABORTED], k=draw.randint(0, 1)), END)]
    source = scripted(*script, partitions=draw.choice([1, 2, 3, 4, 6]))
    world_size, remainder = draw.randint(1, 4), ["carry", "pad"][seed // 2 % 2]
    expected = dealt([sum(epoch) for epoch in windows], world_size, remainder == "pad")
    states = []
    for rank in range(world_size):
        feed = source.open(rank=rank, world_size=world_size, remainder=remainder)
        assert feed.epoch_steps() == [len(steps) for steps in expected]
        assert feed.steps() == sum(len(steps) for steps in expected)
        states.append([])
        for steps in expected:
            read = [(batch.number, batch.weight, feed.state_dict()) for batch in feed]
            assert [each[:2] for each in read] == [step[rank] for step in steps]
            states[-1] += [each[2] for each in read]
    assert all(each == states[0] for each in states)


def test_a_step_is_withheld_until_all_its_batches_exist(scripted):
    source = scripted(3, partitions=2)
    feed = source.open(rank=0, world_size=2)
    batches = iter(feed)
    assert next(batches).number == 0
    feed._loop._idle_timeout = 0.5
    with pytest.raises(IdleTimeout):
        next(batches)
    feed._loop._idle_timeout = 60
    source.write(1, END)
    assert numbers(feed) == [2]


def test_a_rank_downloads_only_its_own_partitions(scripted):
    source = scripted(8, END, partitions=4)
    source.producer.begin_transaction()
    for partition in (0, 2):
        source.producer.produce(source.topic, b"not the feed's", partition=partition)
    source.producer.commit_transaction()
    source.write(8, END)
    odd = source.open(rank=1, world_size=2)
    assert numbers(odd) + numbers(odd) == list(range(1, 16, 2))
    even = source.open(rank=0, world_size=2)
    with pytest.raises(FeedError, match="a record that no feed wrote"):
        numbers(even) + numbers(even)


def test_an_idle_feed_does_not_end_the_iteration(scripted):
    source = scripted(1)
    threading.Timer(2, source.write, (1, END)).start()
    assert numbers(source.open(idle_timeout=None)) == [0, 1]


def test_a_step_slower_than_the_poll_interval_changes_nothing(scripted):
    impatient = {"max.poll.interval.ms": 500, "session.timeout.ms": 500, "heartbeat.interval.ms": 100}
    batches = iter(scripted(10, END).open(prefetch=1, kafka_settings=impatient))
    assert next(batches).number == 0
    time.sleep(2)
    assert numbers(batches) == list(range(1, 10))


def test_settings_cannot_turn_on_uncommitted_reads(scripted):
    feed = scripted(1, ABORTED, 2, END).open(kafka_settings={"isolation.level": "read_uncommitted"})
    assert numbers(feed) == [0, 1, 2]


def test_stop_ends_a_wait_and_every_later_iteration(scripted):
    source = scripted(2)
    feed = source.open()
    batches = iter(feed)
    assert [next(batches).number, next(batches).number] == [0, 1]
    threading.Timer(0.3, feed.stop).start()
    assert (numbers(batches), feed.stopped) == ([], True)
    source.write(1, END)
    assert (numbers(feed), feed.state_dict()["number"]) == ([], 2)


def test_a_feed_starts_at_a_number_or_at_the_newest_batch(scripted):
    source = scripted(3, END, END, 4, END, 2, partitions=3)
    assert [numbers(source.open(start=start)) for start in (0, 2, 3, 6)] == [[0, 1, 2], [2], [3, 4, 5, 6], [6]]
    newest, following = source.open(start="newest"), source.open(start=9)
    with pytest.raises(FeedError, match="start=10 is past the feed's 9 batches"):
        source.open(start=10)
    source.write(2, END)
    assert (numbers(newest), numbers(following)) == ([8, 9, 10], [9, 10])


def test_ranks_that_cannot_talk_are_refused_the_newest_batch(scripted):
    with pytest.raises(FeedError, match=r"only through torch\.distributed"):
        numbers(scripted(4, END).open(start="newest", rank=0, world_size=2))


def test_replay_gives_the_same_padded_epoch_every_time(tagging):
    feed = tagging(replay=True, rank=1, world_size=2)
    next(iter(feed))
    for _ in range(2):
        assert [(batch.number, batch.weight) for batch in feed] == [(1, 1), (3, 1), (4, 0)]
        assert feed.steps() == 3


def test_a_replay_warns_of_later_batches_and_takes_them_in_on_request(scripted, caplog):
    source = scripted(3, END)
    first, whole = source.open(replay=True), [source.open(replay="all", rank=rank, world_size=2) for rank in range(2)]
    assert (numbers(first), numbers(whole[0]), caplog.messages) == ([0, 1, 2], [0, 2], [])
    source.write(END, 1, END, 2)
    for _ in range(2):
        assert [[(batch.number, batch.weight) for batch in feed] for feed in whole] == [
            [(0, 1), (2, 1), (3, 1)],
            [(1, 1), (2, 0), (3, 0)],
        ]
        assert whole[0].epoch_steps() == [3]
    caplog.clear()
    assert numbers(first) == numbers(first) == [0, 1, 2]
    (warning,) = caplog.messages
    assert "leaves out 3 later batches" in warning
    assert 'replay="all"' in warning


def test_an_epoch_that_was_mostly_rejected_is_warned_of(fill, caplog):
    def epoch(good, bad):
        return samples.tagged(good) + [{"words": ["fox"], "tags": ["ANIMAL"]}] * bad

    config = {**samples.TAGGING, "name": "choosy", "batch": {"max-sentences": 4}}
    feed = fill(config, epoch(0, 7), epoch(16, 12), epoch(8, 2500), epoch(4, 0))(rank=0, world_size=2, remainder="pad")
    warnings = []
    for _ in range(4):
        caplog.clear()
        list(feed)
        warnings.append(caplog.text)
    assert "most of epoch 1: about 7 of 7 sentences, most often as unknown-label" in warnings[0]
    assert "most of epoch 3: about 2,5" in warnings[2]
    assert warnings[1] == warnings[3] == ""


def test_rows_name_their_source_and_input_and_drawn_ones_have_no_place_in_the_posting_order(scripted):
    def row(name, **fields):
        return {"ids": [name], "offsets": [0], **fields}

    script = row("own"), row("ticket", inputs=["tickets"], sources=["support"]), row("own", drawn=[True]), END
    batches = list(scripted(*script).open())
    assert [(batch.sources, batch.drawn, batch.inputs) for batch in batches] == [
        ([None], [False], [None]),
        (["support"], [False], ["tickets"]),
        ([None], [True], [None]),
    ]
    results = [(batch, [batch.number]) for batch in batches]
    assert in_posting_order(results, ids=["ticket", "own"]) == [1, 0]
    assert in_posting_order(results[::2]) == [0]
    with pytest.raises(ValueError, match="several partitions or inputs"):
        in_posting_order(results)


def test_a_launchers_variables_share_out_the_feed(tagging, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert numbers(tagging()) == [1, 3]


def test_a_data_loader_passes_whole_batches_through(tagging):
    feed = tagging()
    assert isinstance(feed, IterableDataset)
    assert numbers(DataLoader(feed, batch_size=None)) == [0, 1, 2, 3, 4]
    with pytest.raises(FeedError, match="batch_size=None"):
        iter(DataLoader(feed))


@pytest.mark.filterwarnings("ignore")
def test_data_loader_workers_are_refused(tagging):
    with pytest.raises(FeedError, match="num_workers=0"):
        list(DataLoader(tagging(), batch_size=None, num_workers=2, multiprocessing_context="fork"))
    with pytest.raises(FeedError, match="num_workers=0"):
        pickle.dumps(tagging())


def test_tensors_arrive_on_the_device_asked_for(tagging):
    batch = next(iter(tagging(device="meta")))
    assert {(tensor.device.type, tensor.dtype) for tensor in batch.values()} == {("meta", torch.int64)}
    assert pickle.loads(pickle.dumps(batch)).ids == batch.ids


@pytest.mark.parametrize(("compression", "width"), [("none", 1 << 20), ("lz4", 1 << 24), ("zstd", 1 << 20)])
def test_batches_of_up_to_64_megabytes_arrive(scripted, compression, width):
    _, batch = scripted(2, END, width=width, compression=compression).open()
    assert batch["input_ids"].sum() == width


def test_a_rank_outside_the_world_is_refused(scripted, monkeypatch):
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ValueError, match="RANK is 2"):
        numbers(scripted(2, END).open())


def test_ranks_without_a_group_can_start_at_the_next_batch(scripted):
    source = scripted(4)
    feed = source.open(start=4, rank=1, world_size=2)
    source.write(2, END)
    assert numbers(feed) == [5]


def test_fields_that_a_later_release_appends_are_read_past(scripted):
    later = {**BATCH_SCHEMA, "fields": [*BATCH_SCHEMA["fields"], {"name": "new", "type": "string", "default": "x"}]}
    assert numbers(scripted(2, END, schema=later).open()) == [0, 1]


def test_a_later_description_format_is_refused(scripted):
    source = scripted()
    source.describe(format=2)
    with pytest.raises(FeedError, match="upgrade the Python package"):
        source.open()


def test_dropping_a_feed_ends_its_threads(scripted):
    before = set(threading.enumerate())
    feed = scripted(9).open(trainer="watched")
    next(iter(feed))
    threads = set(threading.enumerate()) - before
    assert len(threads) == 3
    del feed
    gc.collect()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()


def test_no_broker_is_a_clear_error(closed_port):
    with pytest.raises(Unreachable, match=rf"no Kafka broker answered at 127\.0\.0\.1:{closed_port}.*refused"):
        Feed("any", bootstrap=f"127.0.0.1:{closed_port}", registry=f"http://127.0.0.1:{closed_port}")


def test_no_registry_is_a_clear_error_that_keeps_the_password(tagging, closed_port):
    feed = tagging(registry=f"http://me:secret@127.0.0.1:{closed_port}", registry_settings={"max.retries": 0})
    with pytest.raises(Unreachable, match="the schema registry at") as caught:
        numbers(feed)
    assert "secret" not in str(caught.value)


def test_an_unknown_feed_is_told_the_known_ones(tagging, stack):
    with pytest.raises(UnknownFeed, match=r"no feed named 'taging'.*tagging"):
        Feed("taging", **stack.address)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rank": 0}, "both rank and world_size"),
        ({"rank": 2, "world_size": 2}, "rank must be"),
        ({"start": "latest"}, "start must be"),
        ({"start": -1}, "start must be"),
        ({"replay": "first"}, "replay must be"),
        ({"on_new_labels": []}, "on_new_labels must be"),
        ({"remainder": "drop"}, "remainder must be"),
        ({"format": "numpy", "device": "cpu"}, "device needs"),
        ({"kafka_settings": {"sasl.jaas.config": "secret"}}, "librdkafka's names"),
    ],
)
def test_wrong_arguments_are_refused(closed_port, settings, message):
    with pytest.raises(ValueError, match=message):
        Feed("any", bootstrap=f"127.0.0.1:{closed_port}", registry=f"http://127.0.0.1:{closed_port}", **settings)
