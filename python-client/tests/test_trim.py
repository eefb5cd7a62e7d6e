"""`batchfeed trim` on feeds that run."""

import base64
import random
import subprocess
import time

import pytest
from local_stack import BATCHFEED

from batchfeed import Feed, PositionLost, post, set_mix
from batchfeed._cluster import Cluster
from batchfeed._probe import probing

BASE = {"task": "classification", "tokenizer": {"path": "pieces/tokenizer.json"}, "labels": ["a", "b"]}


def trim(stack, name, *options):
    call = [BATCHFEED, "trim", "--config", stack.config(name), *options, *stack.flags]
    return subprocess.run(call, capture_output=True, text=True, check=False)


def kept(stack, topic, partitions=1):
    with probing(Cluster(stack.bootstrap, stack.registry, {}, {}), "test") as probe:
        logs = [(each, probe.offsets(topic, each)[0]) for each in range(partitions)]
        return [list(probe.read(topic, each, start)) for each, start in logs]


def opened(stack, name, **settings):
    return Feed(name, **{"format": "numpy", "idle_timeout": 60, "trainer": None, **stack.address, **settings})


def rows(prefix, count, **fields):
    return [{"id": f"{prefix}{index}", "text": "the fox", "label": "a", **fields} for index in range(count)]


def test_the_folder_shrinks_and_a_trainer_past_that_point_resumes(stack):
    config = {**BASE, "name": "bulky", "max-length": 8, "batch": {"max-sentences": 10}, "window": {"sentences": 10}}
    draw = random.Random(0)
    ids = (base64.b85encode(draw.randbytes(80_000)).decode() for _ in range(150))  # 80 KB each, also when compressed.
    bulky = [{"text": "the fox", "label": "a", "id": each} for each in ids]

    def size():
        return sum(file.stat().st_size for file in (stack.folder / "data/kafka").glob("bulky.*/*.log"))

    with stack.running(config):
        post("bulky", bulky, end=True, **stack.address)
        with opened(stack, "bulky", trainer="slow") as feed:
            early = feed.state_dict()
            next(batch for batch in feed if batch.number == 12)
            state = feed.state_dict()
        before = size()

        refused = trim(stack, "bulky", "--older-than", "1ms")
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "nothing was deleted: the trainer 'slow' continues at batch 13" in refused.stderr
        assert len(kept(stack, "bulky.sentences")[0]) == 151

        done = trim(stack, "bulky", "--before", "13")
        assert done.stdout == "deleted 13 batches before batch 13, 130 sentences and 0 rejections\n"
        deadline = time.monotonic() + 60
        while before - size() < 14_000_000:  # Most of a segment of the sentences, and of one of the batches.
            assert time.monotonic() < deadline
            time.sleep(0.2)

        with opened(stack, "bulky") as feed:
            feed.load_state_dict(state)
            assert {name for batch in feed for name in batch.ids} == {each["id"] for each in bulky[130:]}
        with pytest.raises(PositionLost, match="trim or retention"), opened(stack, "bulky") as feed:
            feed.load_state_dict(early)

        assert trim(stack, "bulky", "--older-than", "1ms", "--force").stdout.startswith("deleted 2 batches")
        assert kept(stack, "bulky.sentences") == [[]]
        post("bulky", rows("new", 3), end=True, **stack.address)
        with opened(stack, "bulky", start=15) as feed:
            assert [(batch.number, len(batch.ids)) for batch in feed] == [(15, 3)]


def test_what_a_feed_still_needs_stays(stack):
    config = {
        **BASE,
        "name": "needy",
        "join": {"wait": "1h"},
        "mix": {"general": {"share": "0%"}},
        "window": {"max-wait": "1h"},
        "topics": {"sentence-partitions": 2, "batch-partitions": 2},
    }

    def epoch(*sentences):
        post("needy", sentences, end=True, **stack.address)
        return list(feed)

    def ids_kept():
        values = [record.value() or b"" for log in kept(stack, "needy.sentences", 2) for record in log]
        return {name for name in ("first0", "second0", "waits", "late") if any(name.encode() in v for v in values)}

    with stack.running(config), opened(stack, "needy") as feed:
        set_mix("needy", general=0.5, **stack.address)
        epoch(*rows("pooled", 8, source="general"), {"id": "bad", "text": "a", "label": "c"}, *rows("first", 8))
        epoch({"id": "late", "text": "a fox"}, *rows("second", 8))
        epoch({"id": "waits", "text": "a hen"}, *rows("third", 8))
        last = epoch({"id": "late", "label": "b"})

        done = trim(stack, "needy", "--before", str(last[0].number))
        assert done.stdout.endswith("and 1 rejection\n")
        assert ids_kept() >= {"waits", "late"}
        assert "first0" not in ids_kept()
        # The half that stays lies in one partition, and the other must keep as many end markers.
        assert [sum(record.value() is None for record in log) for log in kept(stack, "needy.sentences", 2)] == [3, 3]

        batches = epoch({"id": "waits", "label": "b"})
        assert {name.rstrip("01234567") for batch in batches for name in batch.ids} == {"waits", "pooled"}


def test_sentences_that_another_feed_has_yet_to_read_stay(stack):
    def deleted(before):
        done = trim(stack, "shared", "--before", before)
        return done.stdout, "the feed 'guest' has yet to read" in done.stderr

    with stack.running({**BASE, "name": "shared"}), opened(stack, "shared") as feed:
        post("shared", rows("first", 5), end=True, **stack.address)
        with (
            stack.running({**BASE, "name": "guest", "topics": {"sentences": "shared.sentences"}}),
            opened(stack, "guest") as guest,
        ):
            assert len(list(guest)) == 1
        post("shared", rows("second", 5), end=True, **stack.address)
        assert len([*feed, *feed]) == 2
        assert deleted("2") == ("deleted 2 batches before batch 2, 5 sentences and 0 rejections\n", True)
        assert "is not the feed's own topic" in trim(stack, "guest", "--before", "1").stderr
        assert sum(record.value() is not None for record in kept(stack, "shared.sentences")[0]) == 5
