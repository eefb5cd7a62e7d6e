"""Lightning fetches one batch ahead of the one that it trains."""

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader

from batchfeed import StateMismatch

pytestmark = pytest.mark.filterwarnings("ignore")


class Recorder(lightning.LightningModule):
    def __init__(self, fail_at=None):
        super().__init__()
        self.bias = torch.nn.Parameter(torch.zeros(1))
        self.fail_at = fail_at
        self.numbers = []

    def training_step(self, batch):
        if batch.number == self.fail_at:
            raise MemoryError
        self.numbers.append(batch.number)
        return self.bias.sum()

    def validation_step(self, batch):
        pass

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 1)


def fit(loader, folder, checkpoint=None, model=None, validation=None, saving=None, **settings):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    callback = ModelCheckpoint(folder, "{step}", save_top_k=-1, **saving or {"every_n_train_steps": 1})
    settings = {"max_epochs": 2, "accelerator": "cpu", "callbacks": [callback], **quiet, **settings}
    model = model or Recorder()
    lightning.Trainer(**settings).fit(model, loader, validation, ckpt_path=checkpoint and folder / checkpoint)
    return model.numbers


@pytest.mark.parametrize(("accumulation", "trained"), [(1, {1: 1, 4: 4, 5: 5, 6: 6, 12: 12}), (2, {1: 2, 3: 5, 4: 7})])
def test_a_checkpoint_resumes_with_the_next_batch(tagging, tmp_path, accumulation, trained):
    settings = {"accumulate_grad_batches": accumulation}
    assert fit(tagging(), tmp_path, **settings) == list(range(13))
    for step, batches in trained.items():
        assert fit(tagging(), tmp_path, f"step={step}.ckpt", **settings) == list(range(batches, 13))


def test_an_epochs_checkpoint_resumes_with_the_next_epoch(tagging, tmp_path):
    assert fit(tagging(), tmp_path, validation=tagging(replay=True), saving={"every_n_epochs": 1}) == list(range(13))
    assert fit(tagging(), tmp_path, "step=5.ckpt", validation=tagging(replay=True)) == list(range(5, 13))


def test_a_checkpoint_on_an_exception_goes_back_to_the_last_optimizer_step(tagging, tmp_path):
    settings = {"accumulate_grad_batches": 2, "saving": {"save_on_exception": True}}
    with pytest.raises(MemoryError):
        fit(tagging(), tmp_path, model=Recorder(fail_at=3), **settings)
    assert fit(tagging(), tmp_path, "step=1.ckpt", **settings) == list(range(2, 13))


@pytest.mark.parametrize("settings", [{"limit_train_batches": 2}, {"reload_dataloaders_every_n_epochs": 1}], ids=str)
def test_a_batch_that_was_fetched_and_dropped_comes_again(tagging, tmp_path, settings):
    assert fit(tagging(), tmp_path, **settings) == list(range(4 if "limit_train_batches" in settings else 13))


def test_a_resume_through_a_data_loader_is_refused(tagging, tmp_path, caplog):
    assert fit(DataLoader(tagging(), batch_size=None), tmp_path) == list(range(13))
    assert "give it the Feed itself" in caplog.text
    with pytest.raises(StateMismatch, match="has not restored the position"):
        fit(DataLoader(tagging(), batch_size=None), tmp_path, "step=2.ckpt")
    assert fit(DataLoader(tagging(start=2), batch_size=None), tmp_path, "step=2.ckpt") == list(range(2, 13))
