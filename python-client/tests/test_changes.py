"""Changing a running feed, from Python and from the command, on one feed with two partitions and a long max-wait."""

import itertools
import subprocess
import threading

import pytest
from local_stack import BATCHFEED

from batchfeed import Feed, add_labels, post
from batchfeed._cluster import Cluster
from batchfeed._log_ends import log_ends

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


def test_what_cannot_be_a_label_is_refused(feed, stack, packed):
    for wrong in ("", " a", "a\nb"):
        with pytest.raises(ValueError, match="cannot be a label"):
            add_labels(NAME, [wrong], **stack.address)
    with pytest.raises(TypeError, match="list of names"):
        add_labels(NAME, "one", **stack.address)
    with pytest.raises(ValueError, match="it has none"):
        add_labels("packed", ["a"], **stack.address)


def posted_offsets(stack):
    admin = Cluster(stack.bootstrap, stack.registry).admin()
    return sum(log_ends(admin, f"{NAME}.sentences", 2))


def test_a_post_that_keeps_ahead_waits_for_the_trainer_and_never_starves_it(feed, stack, caplog):
    count, start = 12 * WINDOW, posted_offsets(stack)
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
