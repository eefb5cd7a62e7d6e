"""What a trainer gets of batches that were published before a forget. RowRemovalTest.java has collated the cases."""

import base64
import io
import itertools
import json
import time
import uuid
from pathlib import Path

import fastavro
import numpy as np
import pytest
from scripted import BATCH_SCHEMA, END, numbers

from batchfeed import FeedError
from batchfeed._decode import _array
from batchfeed._forgotten import Forgotten, digest
from batchfeed._removal import with_rows

CASES = [json.loads(line) for line in Path(__file__).with_name("removal_cases.jsonl").read_text().splitlines()]
each_case = pytest.mark.parametrize("case", CASES, ids=[case["task"] for case in CASES])


def record_of(case, which, first_offset=0):
    record = fastavro.schemaless_reader(io.BytesIO(b"\0" + base64.b64decode(case[which])), BATCH_SCHEMA)
    del record["number"]
    return record | {"offsets": [first_offset + offset for offset in record["offsets"]], "label_count": 0}


def arrays_of(record):
    return {tensor["name"]: _array(tensor) for tensor in record["tensors"]}


def spelled(arrays):
    return {
        name: (np.asarray(array).dtype, np.shape(array), np.asarray(array).tolist()) for name, array in arrays.items()
    }


def withdrawal(runs=(), before=0, partition=0, **names):
    log = {"input": None, "topic_id": "", "partition": partition, "before": before, "runs": list(runs)}
    return json.dumps({"format": 1, "logs": [log], "ids": [], "sources": []} | names).encode()


def write_meta(source, key, value):
    source.producer.begin_transaction()
    source.producer.produce(f"{source.name}.meta", value, key)
    source.producer.commit_transaction(60)


def forget(source, offsets):
    edges = [edge for offset in sorted(offsets) for edge in (offset, offset + 1)]
    runs = (end - start for start, end in itertools.pairwise([0, *edges]))
    write_meta(source, f"forgotten:{uuid.uuid4()}", withdrawal(runs))


def await_notice(feed):
    deadline = time.monotonic() + 60
    while not feed._loop._threads.prefetcher._sieve._known[0]:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@each_case
def test_what_is_left_equals_the_other_rows_collated(case):
    whole, rest = record_of(case, "whole"), record_of(case, "rest")
    left = with_rows(whole | {"tensors": arrays_of(whole)}, rest["offsets"], case["layout"])
    assert spelled(left.pop("tensors")) == spelled(arrays_of(rest))
    assert left == {name: value for name, value in rest.items() if name != "tensors"}


@pytest.mark.parametrize("world_size", [1, 2])
def test_running_and_resumed_ranks_get_every_other_row_once(scripted, world_size):
    """Of each case, one batch loses two rows and another all. One layout serves them all, by names of their own."""
    layout = {"tensors": {}, "axes": {}, "targets": [], "summed": False, "mismatches": []}
    published, expected, gone = [{}, {}], {}, []
    for index, case in enumerate(CASES):
        renamed = renaming(f"{index}.", case["layout"], layout)
        for first in (100 * index + 10, 100 * index + 20):
            whole, rest = (renamed(record_of(case, which, first)) for which in ("whole", "rest"))
            left = rest if first % 20 else None
            gone += [each for each in whole["offsets"] if not left or each not in left["offsets"]]
            expected[len(published)] = left
            published.append(whole)
    source = scripted(*published, END, partitions=2)
    write_meta(source, "rows", json.dumps(layout))

    running = [source.open(rank=rank, world_size=world_size, prefetch=50) for rank in range(world_size)]
    iterators = [iter(feed) for feed in running]
    assert [next(each).number for _ in range(2 // world_size) for each in iterators] == [0, 1]
    state = running[0].state_dict()
    forget(source, gone)
    for feed in running:
        await_notice(feed)
    resumed = [source.open(rank=rank, world_size=world_size) for rank in range(world_size)]
    for feed in resumed:
        feed.load_state_dict(state)
    steps = resumed[0].steps()

    for ranks in (iterators, resumed):
        taken = [list(each) for each in ranks]
        assert [len(each) for each in taken] == [steps] * world_size
        batches = sorted(itertools.chain(*taken), key=lambda batch: batch.number)
        assert numbers(batches) == [number for number, left in expected.items() if left or world_size > 1]
        for batch in batches:
            if left := expected[batch.number]:
                assert (batch.weight, batch.offsets, batch.ids) == (1, left["offsets"], left["ids"])
                assert (spelled(batch), batch.target_count) == (spelled(arrays_of(left)), left["target_count"])
            else:
                assert (batch.weight, set(batch.ids)) == (0, {None})
                assert not any(np.max(batch[name]) > 0 for name in batch if layout["tensors"][name]["content"])
                assert not any(text for rows in batch.strings.values() for row in rows for text in row)
    assert running[0].state_dict() == resumed[0].state_dict() == state | {"number": len(published), "ends": 1}
    for feed in (*running, *resumed):
        feed.close()


def renaming(prefix, own, shared):
    """Adds a layout to the shared one, with a prefix on each name, and gives what renames a record's tensors."""

    def measures(ways):
        return [way | {"tensor": way["tensor"] and prefix + way["tensor"]} for way in ways]

    column = {"kind": "ROWS", "axes": [], "blocks": 1, "content": True}
    for name, rule in (own["tensors"] | {"weight": column}).items():
        shared["tensors"][prefix + name] = rule | {"axes": [prefix + axis for axis in rule["axes"]]}
    shared["axes"] |= {
        prefix + name: axis | {"extents": measures(axis["extents"])} for name, axis in own["axes"].items()
    }
    shared["targets"] += measures(own["targets"])
    shared["mismatches"] += [
        each | {key: [prefix + name for name in each[key]] for key in ("own", "made")} for each in own["mismatches"]
    ]
    return lambda record: record | {"tensors": [each | {"name": prefix + each["name"]} for each in record["tensors"]]}


def test_what_the_client_does_not_understand_stops_the_trainer_before_the_batch(scripted):
    source = scripted(1, record_of(CASES[0], "whole", 10), END)
    forget(source, [11])
    feed = source.open()
    with pytest.raises(FeedError, match="cannot take forgotten rows out of the tensor 'input_ids' of batch 1"):
        list(feed)
    assert feed.state_dict()["number"] == 1
    write_meta(source, "forgotten:later", withdrawal(format=2))
    with pytest.raises(FeedError, match="upgrade the Python package"):
        next(iter(source.open()))


def test_names_apply_only_up_to_their_offsets_and_runs_may_overlap():
    forgotten = Forgotten(
        {
            b"forgotten:1": withdrawal([2, 3, 5, 1], before=20, ids=[digest("x")]),
            b"forgotten:2": withdrawal([4, 3], before=15, ids=[digest("x")], sources=["bad"]),
            b"forgotten:3": withdrawal([0, 30], partition=1),
        }
    )

    def gone(*names):
        return [offset for offset in range(25) if forgotten.has((None, 0, offset), *names)]

    assert gone("y", "good") == [2, 3, 4, 5, 6, 10]
    assert (gone("x", None), gone(None, "bad")) == (list(range(20)), list(range(15)))
    assert not forgotten.has(("input", 0, 3), "x", "bad")
