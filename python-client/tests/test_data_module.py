import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.utilities.exceptions import SIGTERMException
from scripted import END
from torch.utils.data import DataLoader

from batchfeed import FeedError, FingerprintChanged
from batchfeed.lightning import FeedDataModule

pytestmark = pytest.mark.filterwarnings("ignore")


class Follower(lightning.LightningModule):
    """Its weight depends on the order of the batches, and on which of them share an update."""

    def __init__(self, act=lambda batch: None):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.act = act
        self.numbers, self.losses, self.scores = [], [], []

    def training_step(self, batch):
        self.act(batch)
        loss = (self.weight - batch.number).square().sum()
        self.numbers.append(batch.number)
        self.losses.append(loss.item())
        return loss

    def validation_step(self, batch):
        count = int(batch.weight) * batch.target_count
        self.log("number", float(batch.number), batch_size=count, sync_dist=True)

    test_step = validation_step

    def on_validation_end(self):
        self.scores.append(self.trainer.callback_metrics["number"].item())

    def configure_optimizers(self):
        assert self.trainer.estimated_stepping_batches  # This begins to read before Lightning has restored its loops.
        return torch.optim.SGD(self.parameters(), 0.1)


def trainer_of(folder, saving=None, **settings):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False, "num_sanity_val_steps": 0}
    saving = ModelCheckpoint(folder, "{step}", save_top_k=-1, **saving or {"every_n_train_steps": 1})
    return lightning.Trainer(**{"max_epochs": 2, "accelerator": "cpu", "callbacks": [saving], **quiet, **settings})


def fit(data, folder, checkpoint=None, model=None, **settings):
    model = model or Follower()
    trainer_of(folder, **settings).fit(model, data, ckpt_path=checkpoint)
    return model


def fail_at(number):
    def act(batch):
        if batch.number == number:
            raise MemoryError

    return act


def assert_goes_on_as(whole, resumed, first):
    assert resumed.numbers == whole.numbers[first:]
    assert torch.equal(resumed.weight, whole.weight)


@pytest.mark.parametrize("length", [{"max_epochs": 2}, {"max_epochs": -1, "max_steps": 7}], ids=str)
def test_every_checkpoint_resumes_with_the_next_batch_and_ends_in_the_same_weights(tagging, tmp_path, length):
    settings = {"accumulate_grad_batches": 2, **length}
    whole = fit(FeedDataModule(tagging(), tagging(replay=True)), tmp_path, **settings)
    assert whole.numbers == list(range(13))
    for step, trained in enumerate([2, 4, 5, 7, 9, 11, 13], 1):
        data = FeedDataModule(tagging(), tagging(replay=True))
        assert_goes_on_as(whole, fit(data, tmp_path / "resumed", tmp_path / f"step={step}.ckpt", **settings), trained)


def test_a_run_that_was_resumed_at_an_epochs_last_step_still_counts_its_epochs(tagging, tmp_path):
    fit(FeedDataModule(tagging()), tmp_path, max_epochs=1)
    fit(FeedDataModule(tagging()), tmp_path / "second", tmp_path / "step=5.ckpt")
    assert fit(FeedDataModule(tagging()), tmp_path, tmp_path / "second" / "step=13.ckpt").numbers == []


def test_an_epochs_checkpoint_resumes_with_the_next_epoch(tagging, tmp_path):
    whole = fit(FeedDataModule(tagging(), tagging(replay=True)), tmp_path, saving={"every_n_epochs": 1})
    assert_goes_on_as(
        whole, fit(FeedDataModule(tagging(), tagging(replay=True)), tmp_path, tmp_path / "step=5.ckpt"), 5
    )


@pytest.mark.parametrize("how", ["exception", "stop"])
def test_a_run_that_is_ended_at_any_batch_goes_on_from_its_last_optimizer_step(tagging, tmp_path, how):
    settings = {"accumulate_grad_batches": 3, "saving": {"save_on_exception": True, "every_n_epochs": 0}}
    whole = fit(FeedDataModule(tagging()), tmp_path, **settings)
    for number in range(3, 9):  # Lightning saves nothing before its first optimizer step.
        feed, folder = tagging(), tmp_path / str(number)
        act = fail_at(number) if how == "exception" else lambda batch, n=number, f=feed: batch.number == n and f.stop()
        with pytest.raises(MemoryError if how == "exception" else SIGTERMException):
            fit(FeedDataModule(feed), folder, model=Follower(act), **settings)
        (checkpoint,) = folder.iterdir()
        first = max(each for each in (3, 5, 8) if each <= number + (how == "stop"))
        assert_goes_on_as(whole, fit(FeedDataModule(tagging()), folder, checkpoint, **settings), first)


def test_each_loss_is_reported_and_a_batch_keeps_its_attributes_in_another_precision(tagging, tmp_path):
    feed, reported = tagging(), {}
    feed.report = lambda batch, loss: reported.update({batch.number: loss.item()})
    model = fit(FeedDataModule(feed), tmp_path, accumulate_grad_batches=2, precision="bf16-true")
    assert reported == dict(zip(range(13), model.losses, strict=True))


def test_testing_an_earlier_checkpoint_scores_every_batch_and_leaves_the_training_feed_alone(tagging, tmp_path):
    data = FeedDataModule(tagging(), test=tagging(replay=True))
    model = fit(data, tmp_path, max_epochs=1)
    (scores,) = trainer_of(tmp_path).test(model, data, ckpt_path=tmp_path / "step=1.ckpt", verbose=False)
    assert scores["number"] == pytest.approx(mean_number(tagging()))
    assert data.train.state_dict()["number"] == 5


def mean_number(feed):
    counts = {batch.number: batch.target_count for batch in feed}
    return sum(number * count for number, count in counts.items()) / sum(counts.values())


def test_what_would_hang_or_lose_batches_is_refused(tagging, scripted, tmp_path, monkeypatch):
    with pytest.raises(FeedError, match="val= needs a Feed with replay=True"):
        FeedDataModule(tagging(), tagging())
    with pytest.raises(FeedError, match="without replay=True"):
        FeedDataModule(tagging(replay=True))
    with pytest.raises(FeedError, match="the Feed itself, not a DataLoader"):
        FeedDataModule(DataLoader(tagging(), batch_size=None))
    with pytest.raises(FingerprintChanged, match="the task is masked-lm"):
        FeedDataModule(tagging(), scripted(1, END).open(replay=True))
    with pytest.raises(FeedError, match="rank 0 of 2"):
        fit(FeedDataModule(tagging(rank=0, world_size=2)), tmp_path)
    with pytest.raises(FeedError, match="overfit_batches"):
        fit(FeedDataModule(tagging()), tmp_path, overfit_batches=2)
    monkeypatch.setattr(lightning, "__version__", "3.0.0")
    with pytest.raises(FeedError, match=r"this is 3\.0\.0"):
        FeedDataModule(tagging())
