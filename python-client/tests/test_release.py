"""Release 0.1.0's client with today's feed, and today's client with what that release stored."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from local_stack import local_stack
from scripted import numbers

from batchfeed import Feed, post

RELEASE = Path(__file__).resolve().parents[2] / "integration-tests/src/test/resources/release-1"
RELEASED_CLIENT = """
import json, sys
sys.modules["torch"] = None
import batchfeed
site, address, state = sys.argv[1], json.loads(sys.argv[2]), json.loads(sys.argv[3])
assert batchfeed.__file__.startswith(site), batchfeed.__file__
batchfeed.post("pinned1", [{"id": "old", "text": "a lamp", "label": "green"}], end=True, **address)
with batchfeed.Feed("pinned1", format="numpy", idle_timeout=60, **address) as feed:
    feed.load_state_dict(state)
    steps = feed.steps()
    print(json.dumps([steps, [[batch.ids, batch["input_ids"].tolist(), batch["labels"].tolist()] for batch in feed]]))
"""


@pytest.fixture(scope="module")
def released_stack(tmp_path_factory):
    """Today's `up` and feed, on the release's data folder."""
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(RELEASE / "stored.tar.gz", folder)
    with local_stack(folder, "--config", str(folder / "pinned1.yaml")) as stack:
        yield stack


def test_each_client_goes_on_from_the_others_state_and_reads_the_others_posts(released_stack, tmp_path):
    folder, address = released_stack.folder, released_stack.address
    printed = [json.loads(line) for line in (folder / "pinned1.batches.jsonl").read_text().splitlines()]
    heard = []
    feed = Feed("pinned1", format="numpy", idle_timeout=60, on_new_labels=heard.append, **address)
    feed.load_state_dict(json.loads((folder / "state.json").read_text()))
    post("pinned1", [], end=True, **address)
    batches = list(feed)
    assert numbers(batches) == list(range(2, 2 + len(batches)))
    assert len(batches) > len(printed) - 2 > 0
    for batch, line in zip(batches, printed[2:], strict=False):
        assert (batch.ids, batch["input_ids"].ravel().tolist()) == (line["ids"], line["tensors"]["input_ids"]["values"])
    for batch in batches:
        rows = len(batch.ids)
        assert (batch.sources, batch.drawn, batch.inputs) == ([None] * rows, [False] * rows, [None] * rows)
    seen = [each for line in printed[:2] for each in line["ids"]] + [each for batch in batches for each in batch.ids]
    assert sorted(seen) == sorted(f"s{index}" for index in range(24) if index not in (2, 19))
    assert (feed.labels, heard) == (["red", "green"], [])

    post("pinned1", [{"id": "new", "text": "a lamp a lamp", "label": "red"}], **address)
    shutil.unpack_archive(RELEASE / "python-client.tar.gz", tmp_path)
    released = subprocess.run(
        [sys.executable, "-c", RELEASED_CLIENT, tmp_path, json.dumps(address), json.dumps(feed.state_dict())],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        check=True,
    )
    (batch,) = feed
    assert (batch.ids, batch["labels"].tolist()) == (["old", "new"], [1, 0])
    assert json.loads(released.stdout) == [1, [[batch.ids, batch["input_ids"].tolist(), [1, 0]]]]
