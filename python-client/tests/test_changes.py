"""Changing a running feed, from Python and from the command, on one feed with two partitions and a long max-wait."""

import itertools
import json
import re
import subprocess
import threading

import pytest
from local_stack import BATCHFEED

from batchfeed import Feed, Poster, add_labels, post, set_mix
from batchfeed._cluster import Cluster
from batchfeed._log_ends import log_ends
from batchfeed._probe import probing

NAME = "live"
WINDOW = 64
CONFIG = {
    "name": NAME,
    "task": "classification",
    "tokenizer": {"path": "pieces/tokenizer.json"},
    "labels": ["old"],
    "batch": {"max-sentences": 8},
    "window": {"sentences": WINDOW, "max-wait": "1h"},
    "topics": {"sentence-partitions": 2},
    "mix": {"replay": {"share": "0%"}, "web-text": {"share": "10%"}},
}


@pytest.fixture(scope="module")
def feed(stack):
    """Every test leaves it read to its last end."""
    with stack.running(CONFIG), Feed(NAME, idle_timeout=60, format="numpy", **stack.address) as feed:
        yield feed


def rows(*labels):
    return [{"id": label, "text": "the fox", "label": label} for label in labels]


def fresh_labels(feed):
    every = (zip(batch.ids, batch["labels"], batch.drawn, strict=True) for batch in feed)
    return sorted((name, feed.labels[label]) for each in every for name, label, drawn in each if not drawn)


def test_python_and_the_command_share_one_order_of_labels_and_retry_each_sentence_once(feed, stack):
    post(NAME, rows("old", "python", "command", "last", "never"), flush=True, **stack.address)
    post(NAME, rows("python", "command"), **stack.address)  # These wait in open windows.
    assert add_labels(NAME, ["python", "old"], **stack.address) == ["old", "python"]
    assert stack.command("labels", NAME, "--add", "command", "python") == "2\tcommand\n1\tpython\n"
    assert add_labels(NAME, ["last"], **stack.address) == ["old", "python", "command", "last"]
    stack.command("post", NAME, "--from-rejected", "--end")
    names = ["command", "command", "last", "old", "python", "python"]
    assert fresh_labels(feed) == [(name, name) for name in names]

    add_labels(NAME, ["never"], **stack.address)
    post(NAME, end=True, **stack.address)
    assert fresh_labels(feed) == [("never", "never")]


def test_a_poster_warns_only_of_a_label_that_has_not_been_added_since_it_was_made(feed, stack, caplog):
    with Poster(NAME, **stack.address) as poster:
        add_labels(NAME, ["since"], **stack.address)
        for row in rows("since", "lacking"):
            poster.send(row)
        poster.mark("end")
    assert re.findall(r"has the label '(\w+)'", caplog.text) == ["lacking"]
    assert fresh_labels(feed) == [("since", "since")]


def test_what_cannot_be_a_label_is_refused(feed, stack, packed):
    for wrong in ("", " a", "a\nb"):
        with pytest.raises(ValueError, match="cannot be a label"):
            add_labels(NAME, [wrong], **stack.address)
    with pytest.raises(TypeError, match="list of names"):
        add_labels(NAME, "one", **stack.address)
    with pytest.raises(ValueError, match="it has none"):
        add_labels("packed", ["a"], **stack.address)


def drawn_share(feed, stack, source):
    post(NAME, rows("old") * 2 * WINDOW, end=True, **stack.address)
    every = [row for batch in feed for row in zip(batch.drawn, batch.sources, strict=True)]
    return every.count((True, source)) / len(every)  # The rows are of one length.


def posted_offsets(stack):
    admin = Cluster(stack.bootstrap, stack.registry).admin()
    return sum(log_ends(admin, f"{NAME}.sentences", 2))


def test_a_post_that_keeps_ahead_waits_for_the_trainer_and_never_starves_it(feed, stack, caplog):
    count, start = 18 * WINDOW, posted_offsets(stack)
    sentences = itertools.islice(itertools.cycle(rows("old")), count)
    poster = threading.Thread(target=lambda: post(NAME, sentences, ahead=24, end=True, **stack.address), daemon=True)
    poster.start()
    while "waits for" not in caplog.text and poster.is_alive():
        poster.join(0.1)
    assert posted_offsets(stack) - start < count * 2 / 3
    assert len(fresh_labels(feed)) == count


def test_the_command_keeps_ahead_too(feed, stack, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("text,label\n" + "the fox,old\n" * WINDOW)
    start = posted_offsets(stack)
    call = [
        BATCHFEED,
        "post",
        file,
        "--epochs",
        "forever",
        "--ahead",
        "2",
        "--config",
        stack.config(NAME),
        *stack.flags,
    ]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert len(list(itertools.islice(feed, 4))) == 4  # Two batches' worth would never close a window.
            assert any("waits for the trainer" in line for line in process.stderr)
            assert posted_offsets(stack) - start < 12 * WINDOW
        finally:
            process.terminate()
    post(NAME, end=True, **stack.address)
    list(feed)


def test_python_and_the_command_change_shares_and_see_each_others(feed, stack):
    post(NAME, rows("old") * 8 * WINDOW, source="web-text", **stack.address)
    assert set_mix(NAME, {"web-text": "50%"}, **stack.address) == {"replay": 0, "web-text": 0.5}
    with probing(Cluster(stack.bootstrap, stack.registry), "test") as probe:
        *_, marker = probe.read(f"{NAME}.sentences", 0, probe.offsets(f"{NAME}.sentences", 0)[1] - 2)
    assert json.loads(dict(marker.headers())["batchfeed-configured"]) == {"replay": 0, "web-text": 0.1}
    assert drawn_share(feed, stack, "web-text") == pytest.approx(0.5, abs=0.02)
    with pytest.raises(ValueError, match=r"replay 50%, web-text 50%.* under 100%"):
        set_mix(NAME, replay=0.5, **stack.address)

    assert stack.command("mix", NAME, "web-text=0", "replay=20%") == "replay=20% web-text=0%\n"
    assert set_mix(NAME, **stack.address) == {"replay": 0.2, "web-text": 0}
    assert drawn_share(feed, stack, None) == pytest.approx(0.2, abs=0.02)
    shown = stack.command("mix", NAME)
    assert re.search(r"replay +0.0% +20.0% +[\d.]*[1-9]\d*.*\nweb-text +10.0% +0.0% +[\d.]*[1-9]", shown), shown
    assert f"web-text holds {8 * WINDOW} sentences" in shown
    set_mix(NAME, replay=0, **stack.address)


@pytest.mark.parametrize(
    ("shares", "fix"),
    [
        ({"replay": 50}, "write 0.5 or '50%'"),
        ({"replay": 1}, "under 100%"),
        ({"replay": -0.1}, "write it as 0.3"),
        ({"replay": float("nan")}, "write it as 0.3"),
        ({"replay": True}, "write it as 0.3"),
        ({"web": 0.1}, "its pools are replay, web-text"),
    ],
    ids=range(6),
)
def test_a_wrong_share_is_refused_with_the_fix(feed, stack, shares, fix):
    with pytest.raises(ValueError, match=fix):
        set_mix(NAME, **shares, **stack.address)
