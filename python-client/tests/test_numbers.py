"""`Feed.report`, from the call to `batchfeed status`."""

import json
import math
import random
import threading

import numpy as np
import pytest
import samples
import torch
from confluent_kafka import OFFSET_BEGINNING
from scripted import END

from batchfeed import _curves, _numbers
from batchfeed._cluster import Cluster
from batchfeed._curves import Curves, Rows
from batchfeed._probe import probing
from batchfeed.hf import FeedTrainer


@pytest.fixture(autouse=True)
def patient_close(monkeypatch):
    monkeypatch.setattr(_numbers, "_CLOSE_SECONDS", 60)


def sent(stack, trainer):
    """The newest steps of a trainer on the tagging feed."""
    with probing(Cluster(**stack.address), "reader") as probe:
        records = {each.key(): each.value() for each in probe.read("tagging.batchfeed-reports", 0, OFFSET_BEGINNING)}
    own = (json.loads(value) for key, value in records.items() if key.endswith(b"/newer"))
    return [record["curves"] for record in own if record["trainer"] == trainer]


def test_status_shows_what_all_ranks_report_and_a_resumed_run_replaces_what_it_repeats(stack, tagging):
    rows = {}
    for rank in (0, 1):
        with tagging(trainer="pair", rank=rank, world_size=2, remainder="pad") as feed:
            for batch in feed:
                rows[batch.number] = len(batch.ids)
                loss = torch.tensor(float(batch.number), requires_grad=True) * (1 if batch.weight else 1000)
                right = np.arange(len(batch.ids)) == 0
                feed.report(batch, loss=loss, accuracy=right)
                loss += 100
                right[:] = False
    with tagging(trainer="resumed") as feed:
        states = []
        for batch in feed:
            states.append(feed.state_dict())
            feed.report(batch, loss=1 if batch.number < 2 else math.nan)
        feed.load_state_dict(states[1])
        batch = next(iter(feed))
        feed.report(batch, loss=1, wild=math.inf)

    status = json.loads(stack.command("status", "tagging", "--json"))
    reports = {trainer["name"]: trainer["reports"] for trainer in status["trainers"]}
    loss = sum(number * count for number, count in rows.items()) / 19
    assert reports["pair"]["loss"] == {
        "batch": 4,
        "mean": pytest.approx(loss),
        "fresh": pytest.approx(loss),
        "drawn": None,
        "sources": {"(none)": pytest.approx(loss)},
        "peak": 4,
        "peak_batch": 4,
    }
    assert reports["pair"]["accuracy"]["mean"] == pytest.approx(5 / 19)
    assert [reports["resumed"]["loss"][key] for key in ("batch", "mean", "peak")] == [2, 1, 1]
    assert [reports["resumed"]["wild"][key] for key in ("mean", "peak", "peak_batch")] == [None, None, 2]
    tags = [tag for each in samples.tagged(49) for tag in each["tags"]]
    assert status["labels"] == {label: tags.count(label) for label in samples.LABELS}


def test_what_cannot_be_reported_is_left_out_with_one_warning(stack, tagging, caplog):
    with tagging(trainer="careless") as feed:
        for batch in feed:
            feed.report(batch, loss=0.5, text="high", nothing=None, logits=torch.zeros(7, 9), ragged=[[1], []])
            feed.report(dict(batch), loss=9)
        feed.report(batch, **{f"layer{place}": place for place in range(100)})
    warnings = [record.message for record in caplog.records if record.name == "batchfeed"]
    for cause in ("'text'", "'nothing'", "'logits'", "'ragged'", "takes a Batch", "keeps 32 names"):
        assert sum(cause in warning for warning in warnings) == 1
    (curves,) = sent(stack, "careless")
    assert [point[3] for point in curves["loss"]] == [0.5] * 5


def test_a_feed_of_an_older_release_trains_on_and_gains_no_topic(scripted, caplog):
    source = scripted(3, END)
    with source.open(trainer="hopeful") as feed:
        for batch in feed:
            feed.report(batch, loss=1.0)
    assert f"there is no topic {source.name}.batchfeed-reports" in caplog.text
    assert f"{source.name}.batchfeed-reports" not in source.admin.list_topics(timeout=30).topics


def test_a_sender_that_hangs_holds_up_no_step(scripted, monkeypatch):
    stuck, release = threading.Event(), threading.Event()
    monkeypatch.setattr(_numbers, "_INTERVAL_SECONDS", 0.01)
    monkeypatch.setattr(_numbers, "_MOST_WAITING", 10)
    monkeypatch.setattr(_numbers.Numbers, "_write", lambda *_: (stuck.set(), release.wait(60)))
    with scripted(1, END).open(trainer="hasty") as feed:
        (batch,) = feed
        feed.report(batch, loss=1.0)
        assert stuck.wait(60)
        for _ in range(100):
            feed.report(batch, loss=1.0)
        assert len(feed._loop.reporting._numbers._waiting) == 10
        release.set()


def test_feed_trainer_reports_each_batchs_own_loss_and_logs_its_batches(stack, tagging, tmp_path):
    settings = samples.settings(
        tmp_path, learning_rate=0, gradient_accumulation_steps=2, num_train_epochs=1, logging_steps=1
    )
    with tagging(trainer="automatic") as feed:
        trainer = FeedTrainer(samples.bert(), settings, train_dataset=feed)
        trainer.train()
    logged = [(log["first_batch"], log["last_batch"]) for log in trainer.state.log_history if "loss" in log]
    assert logged == [(0, 1), (2, 3), (4, 4)]
    (curves,) = sent(stack, "automatic")
    expected = {batch.number: trainer.model(**batch).loss.item() for batch in tagging()}
    assert {point[0]: point[4][0] for point in curves["loss"]} == pytest.approx(expected, rel=1e-5)


def points(curves, name):
    return [
        point for record in (curves.older({}), curves.newer({})) for point in json.loads(record)["curves"].get(name, [])
    ]


def test_rows_count_by_source_and_kind_and_a_whole_batch_only_where_its_rows_agree():
    curves = Curves()
    mixed = Rows(7, ["mail", "chat", "chat", None], [False, False, True, True])
    curves.add("rows", mixed, [1.0, 2.0, 6.0, math.nan])
    curves.add("whole", mixed, [3.0])
    curves.add("whole", Rows(8, ["mail", "mail"], [True, True]), [5.0])
    assert points(curves, "rows") == [[7, 7, 7, None, [3, 3], [1.5, 2], [6, 1], {"mail": [1, 1], "chat": [4, 2]}]]
    assert points(curves, "whole") == [
        [7, 7, 7, 3, [3, 4], None, None, {}],
        [8, 8, 8, 5, [5, 2], None, [5, 2], {"mail": [5, 2]}],
    ]


@pytest.mark.parametrize("largest", [900_000, 20_000])
def test_a_long_run_keeps_its_sums_and_its_spike_in_bounded_room(monkeypatch, largest):
    monkeypatch.setattr(_curves, "LARGEST_RECORD_BYTES", largest)
    draw = random.Random(0)
    values = [99.0 if step == 1234 else draw.random() for step in range(5000)]
    curves = Curves()
    for step, value in enumerate(values):
        curves.add("loss", Rows(3 * step, [f"user-{draw.randrange(999)}" * 9], [False]), [value])
    assert max(len(curves.newer({})), len(curves.older({}))) <= largest
    kept = points(curves, "loss")
    assert len(kept) <= 500
    assert kept[-1][:2] == [3 * 4999, 3 * 4999]
    assert sum(point[4][0] * point[4][1] for point in kept) == pytest.approx(sum(values))
    assert max(kept, key=lambda point: point[3])[2:4] == [3 * 1234, 99]
    assert len({source for point in kept for source in point[7]}) == 21
