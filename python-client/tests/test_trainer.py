import itertools
import signal

import finetune_lm
import numpy as np
import pytest
import samples
import torch
import train_tagger
import transformers
from accelerate import Accelerator, ParallelismConfig
from scripted import END
from torch.utils.data import DataLoader

from batchfeed import FeedError, FingerprintChanged, StateMismatch
from batchfeed._hf_checks import require_data_parallelism
from batchfeed.hf import FeedTrainer


class Recording(FeedTrainer):
    stop_at = fail_at = None

    def train(self, *arguments, **keywords):
        self.numbers = []
        return super().train(*arguments, **keywords)

    def training_step(self, model, inputs, num_items_in_batch=None):
        self.numbers.append(inputs.number)
        if inputs.number == self.fail_at:
            raise MemoryError
        if inputs.number == self.stop_at:
            self.train_dataset.stop()
        return super().training_step(model, inputs, num_items_in_batch)


def trainer_of(feed, folder, **changes):
    settings = samples.settings(folder, **{"gradient_accumulation_steps": 2, "num_train_epochs": 2, **changes})
    return Recording(samples.bert(dropout=0.1), settings, train_dataset=feed)


@pytest.mark.parametrize("accumulation", [1, 2])
def test_every_checkpoint_resumes_with_the_next_batch_and_ends_in_the_same_weights(tagging, tmp_path, accumulation):
    settings = {"gradient_accumulation_steps": accumulation}
    whole = trainer_of(tagging(), tmp_path, save_strategy="steps", save_steps=1, **settings)
    whole.train()
    assert (whole.numbers, whole.state.epoch) == (list(range(13)), 2)
    for update, trained in {1: 1, 5: 5, 13: 13}.items() if accumulation == 1 else enumerate([2, 4, 5, 7, 9, 11, 13], 1):
        resumed = trainer_of(tagging(), tmp_path / "resumed", **settings)
        resumed.train(str(tmp_path / f"checkpoint-{update}"))
        assert resumed.numbers == list(range(trained, 13))
        assert torch.equal(samples.weights(resumed.model), samples.weights(whole.model))


def test_a_second_train_takes_the_next_epoch(tagging, tmp_path):
    trainer = trainer_of(tagging(), tmp_path, num_train_epochs=1)
    trainer.train()
    trainer.train()
    assert trainer.numbers == list(range(5, 13))


def test_the_batches_of_a_failed_update_come_again(tagging, tmp_path):
    trainer = trainer_of(tagging(), tmp_path, max_steps=2)
    trainer.fail_at = 3
    with pytest.raises(MemoryError):
        trainer.train()
    trainer.fail_at = None
    trainer.train()
    assert trainer.numbers == [2, 3, 4]


def test_stop_saves_a_checkpoint_that_loses_nothing(tagging, tmp_path):
    stopped = trainer_of(tagging(), tmp_path, max_steps=10**9)
    stopped.stop_at = 7
    stopped.train()
    resumed = trainer_of(tagging(), tmp_path, max_steps=7)
    resumed.train(resume_from_checkpoint=True)
    assert (stopped.numbers, resumed.numbers) == (list(range(9)), list(range(9, 13)))


def at(event, update, act):
    """A callback that acts once, at `event` after that many updates."""
    done = []

    def hook(self, args, state, control, **_):
        if state.global_step == update and not done:
            done.append(act(control))

    return type("At", (transformers.TrainerCallback,), {event: hook})()


@pytest.mark.parametrize("save_strategy", ["no", "epoch"])
@pytest.mark.parametrize(
    ("event", "update"),
    [("on_epoch_begin", 0), ("on_step_end", 1), ("on_substep_end", 1), ("on_optimizer_step", 1), ("on_step_end", 2)],
)
def test_a_just_in_time_checkpoint_skips_and_repeats_nothing_wherever_it_falls(
    tagging, tmp_path, event, update, save_strategy
):
    def train(folder, *callbacks, **changes):
        settings = samples.settings(folder, gradient_accumulation_steps=2, num_train_epochs=2, **changes)
        return Recording(samples.bert(), settings, train_dataset=tagging(), callbacks=list(callbacks))

    handler = signal.getsignal(signal.SIGTERM)
    whole, resumed = train(tmp_path / "whole"), train(tmp_path)
    stopped = train(tmp_path, enable_jit_checkpoint=True, save_strategy=save_strategy)
    (manager,) = (each.jit_manager for each in stopped.callback_handler.callbacks if hasattr(each, "jit_manager"))
    stopped.add_callback(at(event, update, lambda _: manager._enable_checkpoint()))  # As its timer does after SIGTERM.
    whole.train()
    stopped.train()
    signal.signal(signal.SIGTERM, handler)
    resumed.train(resume_from_checkpoint=True)
    assert len(stopped.numbers) < 13
    assert torch.equal(samples.weights(resumed.model), samples.weights(whole.model))


@pytest.mark.parametrize("flag", ["should_training_stop", "should_epoch_stop"])
def test_the_batches_of_an_update_that_a_callback_cuts_short_come_again(tagging, tmp_path, flag):
    trainer = trainer_of(tagging(), tmp_path, max_steps=2, save_strategy="epoch")
    trainer.add_callback(at("on_substep_end", 1, lambda control: setattr(control, flag, True)))
    trainer.train()
    if flag == "should_epoch_stop":
        assert trainer.numbers == [0, 1, 2, 2, 3]
    else:
        assert trainer.train_dataset.state_dict()["number"] == 2
        resumed = trainer_of(tagging(), tmp_path, max_steps=2)
        resumed.train(resume_from_checkpoint=True)
        assert resumed.numbers == [2, 3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": ["NOUN", "DET", "VERB"]}, "label 0 is 'NOUN', not 'DET'"),
        ({"encoding": "other"}, "the tokenizer or a vocabulary"),
        ({"task": "other"}, "the task is other"),
    ],
)
def test_an_evaluation_feed_whose_ids_mean_something_else_is_refused(scripted, tmp_path, change, message):
    training, test = scripted(1, END), scripted(1, END)
    training.describe(labels=samples.LABELS, encoding="ours")

    def trainer(**settings):
        feeds = {
            "train_dataset": training.open(),
            "eval_dataset": {"test": test.open(replay=True, format="torch", **settings)},
        }
        return FeedTrainer(samples.bert(), samples.settings(tmp_path), **feeds)

    test.describe(**{"labels": samples.LABELS, "encoding": "ours", **change})
    for call in (trainer().train, trainer().evaluate):
        with pytest.raises(FingerprintChanged, match=message):
            call()
    assert "eval_test_runtime" in trainer(accept_new_fingerprint=True).evaluate()
    test.describe(labels=samples.LABELS[:2], encoding="ours")
    assert "eval_test_runtime" in trainer().evaluate()


def test_a_model_that_names_the_labels_in_another_order_is_not_scored(tagging, tmp_path, caplog):
    model = samples.bert()
    model.config.id2label = dict(enumerate(samples.LABELS[::-1]))
    with pytest.raises(FingerprintChanged, match="id2label: 'DET' is 0, not 2"):
        FeedTrainer(model, samples.settings(tmp_path)).predict(tagging())
    FeedTrainer(model, samples.settings(tmp_path, max_steps=1), train_dataset=tagging()).train()
    assert "will misname its predictions" in caplog.text


def test_a_model_that_is_split_over_tensor_parallel_peers_is_refused(tmp_path):
    model = samples.bert()
    model._tp_size = 2  # As from_pretrained leaves it.
    with pytest.raises(FeedError, match="under tensor parallelism"):
        FeedTrainer(model, samples.settings(tmp_path))


@pytest.mark.parametrize(("kind", "size"), [("tensor", "tp_size"), ("context", "cp_size"), ("sequence", "sp_size")])
def test_accelerates_other_kinds_of_parallelism_are_refused(tmp_path, monkeypatch, kind, size):
    config = ParallelismConfig()
    setattr(config, size, 2)  # Its constructor would ask for DeepSpeed.
    settings = samples.settings(tmp_path)
    settings.parallelism_config = config
    with pytest.raises(FeedError, match=f"under {kind} parallelism"):
        FeedTrainer(samples.bert(), settings)
    trainer = FeedTrainer(samples.bert(), samples.settings(tmp_path))  # As when `accelerate launch` sets it.
    monkeypatch.setattr(trainer.accelerator.state, "parallelism_config", config)
    with pytest.raises(FeedError, match=f"under {kind} parallelism"):
        require_data_parallelism(trainer)


@pytest.mark.parametrize(
    ("member", "replacement", "named"),
    [
        ("_save_checkpoint", None, "_save_checkpoint"),
        ("_get_output_dir", lambda self, run: None, "_get_output_dir"),
        ("training_step", lambda self, model, inputs: None, "current_gradient_accumulation_steps"),
    ],
)
def test_a_trainer_whose_private_members_changed_is_refused(tmp_path, monkeypatch, member, replacement, named):
    monkeypatch.setattr(transformers.Trainer, member, replacement)
    with pytest.raises(FeedError, match=f"relies on Trainer's {named}"):
        FeedTrainer(samples.bert(), samples.settings(tmp_path))


@pytest.mark.parametrize(("feed", "model"), [("tagging", samples.bert), ("packed", samples.llama)])
def test_an_updates_loss_is_the_mean_over_its_targets(request, stack, feed, model, tmp_path):
    open_feed, reference = request.getfixturevalue(feed), model()
    batches = list(itertools.islice(open_feed(), 3))
    assert len({batch.target_count for batch in batches}) > 1
    loss = samples.reference_update(reference, batches)
    settings = samples.settings(tmp_path, max_steps=1, gradient_accumulation_steps=3)
    trainer = FeedTrainer(model(), settings, train_dataset=open_feed())
    assert trainer.train().training_loss == pytest.approx(loss, rel=1e-5)
    assert torch.allclose(samples.weights(trainer.model), samples.weights(reference), atol=1e-5)


def test_every_evaluation_scores_each_sentence_once(tagging, tmp_path):
    scored = []

    def compute_metrics(prediction):
        scored.append([[samples.LABELS[label] for label in row if label != -100] for row in prediction.label_ids])
        return {"rows": len(prediction.predictions)}

    settings = samples.settings(tmp_path, num_train_epochs=2, eval_strategy="epoch")
    feeds = {"train_dataset": tagging(), "eval_dataset": tagging(replay=True)}
    trainer = FeedTrainer(samples.bert(), settings, compute_metrics=compute_metrics, **feeds)
    trainer.train()
    first, second = trainer.evaluate(), trainer.evaluate()
    assert scored == [[sentence["tags"] for sentence in samples.tagged(19)]] * 4
    assert first["eval_rows"] == 19
    assert trainer.predict(tagging()).predictions.shape[::2] == (19, 3)
    loss = samples.reference_update(trainer.model, tagging())
    assert first["eval_loss"] == second["eval_loss"] == pytest.approx(loss, rel=1e-4)


@pytest.mark.parametrize(("feed", "model"), [("tagging", samples.bert), ("packed", samples.llama)])
def test_evaluation_leaves_drawn_rows_out(request, scripted, feed, model, tmp_path):
    batch = next(iter(request.getfixturevalue(feed)(format="numpy")))
    rows = len(batch.ids)
    tensors = [
        {"name": name, "dtype": "int64", "shape": value.shape, "data": value.astype("<i8").tobytes()}
        for name, value in batch.items()
        if name in ("input_ids", "attention_mask", "position_ids", "labels")
    ]
    kept = {name: getattr(batch, name) for name in ("ids", "partitions", "offsets", "parts", "lengths", "target_count")}
    kept |= {"tensors": tensors, "sources": [None] * rows, "inputs": [None] * rows}
    source = scripted(*({**kept, "drawn": [row >= fresh for row in range(rows)]} for fresh in (1, 0, 2)), END)
    source.describe(packed=feed == "packed")

    def first(count):
        cut = np.s_[:, : sum(batch.lengths[:count])] if feed == "packed" else np.s_[:count]
        return {each["name"]: torch.from_numpy(batch[each["name"]][cut]) for each in tensors} | {"use_cache": False}

    output = FeedTrainer(model(), samples.settings(tmp_path)).predict(source.open(format="torch"))
    loss = samples.reference_update(model(), [first(1), first(2)])
    assert output.metrics["test_loss"] == pytest.approx(loss, rel=1e-4)
    assert (output.label_ids != -100).sum() == sum((first(count)["labels"] != -100).sum() for count in (1, 2))


def test_what_would_hang_or_lose_batches_is_refused(tagging, tmp_path):
    with pytest.raises(FeedError, match="needs 3 end markers from here, and tagging has 2"):
        trainer_of(tagging(), tmp_path, num_train_epochs=3).train()
    with pytest.raises(FeedError, match="needs replay=True"):
        trainer_of(tagging(), tmp_path).evaluate(tagging())
    with pytest.raises(FeedError, match=r"lower batch\.max-tokens"):
        trainer_of(tagging(), tmp_path, auto_find_batch_size=True)
    stopped = tagging(replay=True)
    stopped.stop()
    with pytest.raises(FeedError, match="evaluation is incomplete"):
        trainer_of(tagging(), tmp_path).evaluate(stopped)
    with pytest.raises(FeedError, match="rank 0 of 2"):
        trainer_of(tagging(rank=0, world_size=2), tmp_path).train()
    with pytest.raises(StateMismatch, match="not FeedTrainer's"):
        trainer_of(tagging(), tmp_path).train(str(tmp_path))


def test_a_plain_trainer_and_accelerate_are_refused(tagging, tmp_path):
    plain = transformers.Trainer(samples.bert(), samples.settings(tmp_path, max_steps=2), train_dataset=tagging())
    with pytest.raises(FeedError, match="FeedTrainer in place of Trainer"):
        plain.train()
    with pytest.raises(FeedError, match=r"out of accelerator\.prepare"):
        list(Accelerator(cpu=True).prepare(DataLoader(tagging(), batch_size=None)))


def test_the_tagger_example_learns_and_resumes_exactly(tagging, tmp_path):
    samples.bert(dropout=0.1).save_pretrained(tmp_path / "start")

    def train(output, *more):
        words = [f"--model={tmp_path / 'start'}", f"--output={tmp_path / output}", "--learning-rate=0.03", *more]
        train_tagger.train(train_tagger.parse_arguments(words), tagging(), torch.device("cpu"))

    train("whole")
    train("resumed", "--stop-at=7")
    assert not (tmp_path / "resumed" / "config.json").exists()
    train("resumed")
    load = transformers.AutoModelForTokenClassification.from_pretrained
    whole, resumed = load(tmp_path / "whole"), load(tmp_path / "resumed")
    assert torch.equal(samples.weights(whole), samples.weights(resumed))
    assert samples.reference_update(whole, tagging()) < samples.reference_update(samples.bert(), tagging()) / 2


def test_the_language_model_example_learns(packed, stack, tmp_path):
    samples.llama().save_pretrained(tmp_path / "start")
    places = [f"--model={tmp_path / 'start'}", f"--output={tmp_path / 'tuned'}"]
    finetune_lm.main(["--feed=packed", "--learning-rate=0.03", "--cpu", *places, *stack.flags])
    tuned = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "tuned")
    assert samples.reference_update(tuned, packed()) < samples.reference_update(samples.llama(), packed()) - 0.5
