"""`batchfeed.up`, and several feeds in one process."""

import itertools
import json
import os
import re
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pytest
import samples
import transformers
from confluent_kafka.admin import AdminClient, NewTopic
from local_stack import BATCHFEED

import batchfeed
from batchfeed import Feed, FeedError, _progress, _step_loop, post

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PIECES = {"tokenizer": {"path": "pieces"}}
TRAIN = {"name": "train", "task": "classification", "labels": np.array(["é😀", "b"]), **PIECES}
TEXT = "the  foxes jumped, é😀 [MASK] </s>"


@pytest.fixture(scope="module")
def two_stack(tmp_path_factory):
    """A dict, whose paths start at the working directory, and a file, whose paths start at its own folder."""
    folder = tmp_path_factory.mktemp("two")
    samples.word_pieces().save_pretrained(folder / "pieces")
    samples.byte_level().save_pretrained(folder / "chat/bytes")
    (folder / "chat/feed.yaml").write_text("name: chat\ntask: causal-lm\ntokenizer: {path: bytes}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("BATCHFEED_BOOTSTRAP", "localhost:1")
        with batchfeed.up(TRAIN, "chat/feed.yaml", data="data") as stack:
            yield stack
            left_open = batchfeed.Poster("chat")
        with pytest.raises(RuntimeError, match="closed"):
            left_open.send("too late")
        assert (os.environ["BATCHFEED_BOOTSTRAP"], os.environ.get("BATCHFEED_REGISTRY")) == ("localhost:1", None)


def get(url):
    try:
        with urllib.request.urlopen(url) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def test_its_addresses_are_the_defaults_and_the_tokenizers_are_the_feeds(two_stack):
    post("train", [{"text": TEXT, "label": "é😀"}], end=True)
    post("chat", [{"messages": (chat := [{"role": "user", "content": TEXT}, {"role": "assistant", "content": "a"}])}])
    post("chat", end=True)
    with Feed("train", idle_timeout=60) as feed:
        (batch,) = feed
        tokenizer = feed.tokenizer()
    assert batch.pop("labels").tolist() == [0]
    assert {name: tensor.tolist() for name, tensor in batch.items()} == dict(tokenizer([TEXT]))
    assert tokenizer.special_tokens_map == samples.word_pieces().special_tokens_map
    with Feed("chat", idle_timeout=60) as feed:
        assert next(iter(feed))["input_ids"].tolist() == feed.tokenizer().apply_chat_template([chat])["input_ids"]

    status = subprocess.run([BATCHFEED, "status", "--json", "--config", two_stack.configs[0]], stdout=subprocess.PIPE)
    assert json.loads(status.stdout)["batches"] == 1


def test_a_long_post_shows_progress_and_an_idle_feed_says_so_once(two_stack, monkeypatch, capsys, caplog):
    def slowly():
        for _ in range(3):
            time.sleep(0.02)
            yield "the fox"

    post("chat", slowly())
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0.01)
    post("chat", slowly(), end=True)
    assert "posting to chat: 3" in capsys.readouterr().err

    monkeypatch.setattr(_step_loop, "_IDLE_NOTICE_SECONDS", 0.1)
    with Feed("train", start="newest", idle_timeout=1) as feed, pytest.raises(batchfeed.IdleTimeout):
        list(itertools.chain(feed, feed, feed))
    assert caplog.text.count("train has no batch ready") == 1


def test_both_feeds_report_in_one_scrape(two_stack):
    status, metrics = get(f"{two_stack.page}metrics")
    assert (status, re.findall(r'batchfeed_ready{feed="(\w+)"} 1', metrics)) == (200, ["train", "chat"])
    checked = subprocess.run(["promtool", "check", "metrics"], input=metrics, capture_output=True, text=True)
    assert "error" not in checked.stderr


def test_a_feed_that_fails_leaves_the_other_running(stack, tmp_path):
    """One fails at its start, and one while it runs."""
    admin = AdminClient({"bootstrap.servers": stack.bootstrap})
    admin.create_topics([NewTopic("wobbly.input", 1, 1)])["wobbly.input"].result()
    base = {"task": "masked-lm", "tokenizer": {"path": str(stack.folder / "pieces")}}
    configs = {
        "stillborn": {"topics": {"sentences": "absent"}},
        "wobbly": {"inputs": [{"topic": "wobbly.input", "input": "text"}]},
        "steady": {},
    }
    call = [BATCHFEED, "run", *stack.flags]
    for name, keys in configs.items():
        (tmp_path / name).write_text(json.dumps({"name": name, **base, **keys}))
        call += ["--config", tmp_path / name]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "failed feed=stillborn\n"
            (page,) = {process.stdout.readline().split("page=")[1].strip() for _ in range(2)}
            admin.delete_topics(["wobbly.input"])["wobbly.input"].result()
            assert process.stdout.readline() == "failed feed=wobbly\n"

            post("steady", ["the fox"], end=True, **stack.address)
            with Feed("steady", idle_timeout=60, **stack.address) as feed:
                assert len(list(feed)) == 1
            assert [get(f"{page}health/live?feed={name}")[0] for name in configs] == [503, 503, 200]
            assert [get(f"{page}health/{kind}")[0] for kind in ("live", "ready")] == [200, 503]
            ready = dict(re.findall(r'batchfeed_ready{feed="(\w+)"} (\d)', get(f"{page}metrics")[1]))
            assert ready == {"stillborn": "0", "wobbly": "0", "steady": "1"}
        finally:
            process.terminate()
        errors = process.stderr.read()
    assert process.returncode == 1
    assert "the feed 'stillborn' has stopped: topics.sentences: there is no topic 'absent'" in errors
    assert "the feed 'wobbly' has stopped: a topic that the feed reads has been deleted" in errors


@pytest.mark.stack  # It starts its own.
def test_the_notebook_trains_a_classifier(tmp_path, monkeypatch):
    tokenizer = transformers.AutoTokenizer.from_pretrained(EXAMPLES / "tokenizers/wordpiece")
    tokenizer.save_pretrained(tmp_path)
    transformers.set_seed(0)
    settings = transformers.BertConfig(vocab_size=len(tokenizer), hidden_dropout_prob=0.0, **samples.TINY)
    transformers.BertModel(settings).save_pretrained(tmp_path)
    monkeypatch.chdir(EXAMPLES)
    cells = json.loads((EXAMPLES / "notebook.ipynb").read_text())["cells"]
    names = {"MODEL": str(tmp_path), "EPOCHS": 30, "LEARNING_RATE": 0.01}
    for cell in [cell for cell in cells if cell["cell_type"] == "code"][1:]:
        exec("".join(cell["source"]).replace('{"model": MODEL}', '{"path": MODEL}'), names)
    assert list(names["frame"]["predicted"]) == list(names["frame"]["label"])


@pytest.mark.stack
@pytest.mark.parametrize(
    ("configs", "message"),
    [
        ([{**TRAIN, "max_length": 8}], r"max_length: .*'max-length'"),
        ([TRAIN, TRAIN], "both name the feed 'train'"),
    ],
)
def test_a_wrong_config_is_raised(configs, message):
    with pytest.raises(FeedError, match=message):
        batchfeed.up(*configs)


@pytest.mark.parametrize("release", [None, 'JAVA_VERSION="11.0.2"', 'JAVA_VERSION="1.8.0_402"'])
def test_a_missing_or_old_java_gets_one_line(tmp_path, monkeypatch, release):
    if release:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/java").touch(0o755)
        (tmp_path / "release").write_text(release)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(FeedError, match=r"\AJava 17 or later is needed.*apt install openjdk.*\Z"):
        batchfeed.up()
