"""The client beside a GPU. These run only if one is named: CUDA_VISIBLE_DEVICES=0 bin/test-python tests/test_cuda.py"""

import itertools
from contextlib import contextmanager

import library_trainers
import lightning
import pytest
import samples
import torch
from test_data_module import trainer_of
from test_numbers import sent
from torch.utils.data import DataLoader

from batchfeed.hf import FeedTrainer
from batchfeed.lightning import FeedDataModule

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU, named in CUDA_VISIBLE_DEVICES")

DEVICE = "cuda"
BUSY_CYCLES = 4 * 10**9  # About two seconds.


@pytest.fixture(params=["the default stream", "another stream"])
def stream(request):
    with torch.cuda.stream(torch.cuda.Stream() if request.param == "another stream" else None):
        yield


@contextmanager
def busy_gpu():
    """Whatever the block asks of the GPU is still queued when it ends, which also shows that it waited for nothing."""
    torch.cuda._sleep(BUSY_CYCLES)
    slept = torch.cuda.current_stream().record_event()
    yield
    assert not slept.query()


def assert_same(batches, expected):
    assert [batch.number for batch in batches] == [batch.number for batch in expected] != []
    for batch, on_cpu in zip(batches, expected, strict=True):
        assert {value.device.type for value in batch.values() if torch.is_tensor(value)} == {DEVICE}
        torch.testing.assert_close(dict(batch.to("cpu")), dict(on_cpu), rtol=0, atol=0)


@pytest.mark.parametrize("feed", ["tagging", "packed"])
def test_batches_reach_a_busy_gpu_unchanged_and_without_a_wait(request, stack, stream, feed):
    open_feed = request.getfixturevalue(feed)
    expected = list(open_feed())
    with open_feed(device=DEVICE) as on_gpu:
        reading = iter(on_gpu)
        batches = [next(reading)]
        with busy_gpu():
            batches += itertools.islice(reading, len(expected) - 1)
    assert_same(batches, expected)


def test_a_batch_may_be_overwritten_while_its_copy_is_queued(tagging, stream):
    originals = list(tagging())
    with busy_gpu():
        copies = [batch.to(DEVICE) for batch in originals]
        for tensor in (tensor for batch in originals for tensor in batch.values()):
            tensor.fill_(-1).pin_memory()  # This would get a pinned buffer that had been given up too early.
    assert_same(copies, list(tagging()))


def test_a_data_loader_may_pin_the_batches(tagging):
    pinned = list(DataLoader(tagging(), batch_size=None, pin_memory=True))
    assert all(batch["input_ids"].is_pinned() for batch in pinned)
    assert_same([batch.to(DEVICE) for batch in pinned], list(tagging()))


def test_report_waits_for_no_gpu_and_sends_the_numbers_as_they_were(stack, tagging, stream, request):
    name = request.node.callspec.id.replace(" ", "-")
    loss = torch.zeros(4, device=DEVICE, dtype=torch.bfloat16).fill_(-1)  # A kernel's first launch may wait.
    with tagging(trainer=name, device=DEVICE) as feed:
        batches = list(feed)
        with busy_gpu():
            for batch in batches:
                feed.report(batch, loss=loss.fill_(batch.number + 1)[: len(batch.ids)])
                loss.fill_(-1)
    (curves,) = sent(stack, name)
    assert [point[3] for point in curves["loss"]] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("device", [None, DEVICE])
@pytest.mark.parametrize(("feed", "model"), [("tagging", samples.bert), ("packed", samples.llama)])
def test_feed_trainer_learns_and_scores_as_on_the_cpu(request, stack, feed, model, device, tmp_path):
    open_feed, reference = request.getfixturevalue(feed), model()
    loss = samples.reference_update(reference, list(itertools.islice(open_feed(), 3)))
    settings = samples.settings(tmp_path, use_cpu=False, max_steps=1, gradient_accumulation_steps=3)
    trainer = FeedTrainer(model(), settings, train_dataset=open_feed(device=device))
    assert trainer.train().training_loss == pytest.approx(loss, rel=1e-4)
    assert trainer.model.device.type == DEVICE
    assert torch.allclose(samples.weights(trainer.model).cpu(), samples.weights(reference), atol=1e-4)
    scored = trainer.predict(open_feed(device=device, replay=True)).metrics["test_loss"]
    assert scored == pytest.approx(samples.reference_update(reference, open_feed()), rel=1e-3)


def test_feed_trainer_resumes_in_bf16_with_the_next_batch(tagging, tmp_path):
    def trained(checkpoint=None, **changes):
        settings = samples.settings(tmp_path, use_cpu=False, bf16=True, num_train_epochs=2, **changes)
        trainer = FeedTrainer(samples.bert(dropout=0.1), settings, train_dataset=tagging())
        trainer.train(checkpoint)
        return samples.weights(trainer.model)

    whole = trained(save_strategy="steps", save_steps=7)
    torch.testing.assert_close(trained(str(tmp_path / "checkpoint-7")), whole)


@pytest.mark.parametrize("kind", library_trainers.KINDS, ids=str)
def test_a_librarys_trainer_has_the_losses_that_it_has_on_the_cpu(task_feed, kind, tmp_path):
    models = library_trainers.save_models(tmp_path)
    losses = {}
    for device in ("cpu", DEVICE):
        trainer = kind.on_feed(models, tmp_path / device, task_feed(kind.task), use_cpu=device == "cpu", max_steps=3)
        trainer.train()
        assert trainer.model.device.type == device
        losses[device] = library_trainers.logged(trainer)
    assert len(losses["cpu"]) == 3
    assert losses[DEVICE] == pytest.approx(losses["cpu"], rel=1e-3)


class Keeper(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = samples.bert()
        self.batches = []

    def training_step(self, batch):
        self.batches.append(batch)
        return self.model(**batch).loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("strategy", ["auto", "ddp"])
def test_lightning_hands_its_module_whole_batches_on_the_gpu(tagging, tmp_path, strategy):
    module = Keeper()
    settings = {"accelerator": DEVICE, "devices": 1, "strategy": strategy, "precision": "bf16-mixed", "max_epochs": 1}
    try:
        trainer_of(tmp_path, **settings).fit(module, FeedDataModule(tagging()))
    finally:
        if torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()
    assert_same(module.batches, list(tagging()))
