import os

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1")
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")  # test_cuda.py runs only if a GPU is named here.
# Each JVM lives for seconds, which the optimizing compiler cannot repay.
os.environ.setdefault("BATCHFEED_JAVA_OPTS", "-XX:TieredStopAtLevel=1")

import functools
import gc
import ssl

import pytest
import samples
from local_stack import local_stack
from scripted import ScriptedFeed

from batchfeed import Feed, post

# Each Feed makes a registry client, which would parse all the system's certificates again.
ssl.create_default_context = functools.cache(ssl.create_default_context)


def pytest_collection_finish():
    """Every train() collects garbage, which takes a third of a second if it visits the libraries' objects too."""
    gc.freeze()


def pytest_unconfigure():
    gc.unfreeze()  # Or native libraries list their objects as leaks.


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(items):
    """A fixture that starts a broker is named `stack` or `..._stack`."""
    for item in items:
        if any(name.rpartition("_")[2] == "stack" for name in item.fixturenames):
            item.add_marker("stack")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    samples.word_pieces().save_pretrained(folder / "pieces")
    samples.byte_level().save_pretrained(folder / "bytes")
    with local_stack(folder) as stack:
        yield stack


@pytest.fixture
def scripted(stack):
    return lambda *script, **settings: ScriptedFeed(stack, **settings).write(*script)


@pytest.fixture(scope="session")
def fill(stack):
    """Runs a real feed just long enough to batch these epochs, and gives a function that opens it."""

    def fill(config, *epochs, **options):
        def open_feed(**settings):
            return Feed(config["name"], **{"idle_timeout": 60, "trainer": None, **stack.address, **settings})

        with stack.running(config):
            for epoch in epochs:
                post(config["name"], epoch, end=True, **options, **stack.address)
            assert len(open_feed().epoch_steps()) == len(epochs)
        return open_feed

    return fill


@pytest.fixture(scope="session")
def tagging(fill):
    """Epochs of 5 and 8 batches, in 2 partitions."""
    config = {**samples.TAGGING, "batch": {"max-sentences": 4}, "topics": {"batch-partitions": 2}}
    return fill(config, samples.tagged(19), samples.tagged(30, first=19))


@pytest.fixture(scope="session")
def packed(fill):
    tensors = ["input_ids", "labels", "position_ids", "cu_seq_lens_q", "cu_seq_lens_k", "max_length_q", "max_length_k"]
    config = {
        "name": "packed",
        "task": "causal-lm",
        "tokenizer": {"path": "bytes/tokenizer.json"},
        "tensors": tensors,
        "batch": {"max-tokens": 128, "pack": True},
    }
    return fill(config, samples.texts(30))


@pytest.fixture(scope="session")
def task_feed(fill):
    """Opens a feed of two epochs for one of the tasks that TRL and sentence-transformers train."""
    from library_trainers import config, rows  # Those libraries are slow to import.

    @functools.cache
    def filled(task):
        fields = {"text": "prompt", "target": "completion"} if task == "causal-lm" else {}
        return fill(config(task), rows(task), rows(task, 7), fields=fields)

    return lambda task, **settings: filled(task)(**settings)
