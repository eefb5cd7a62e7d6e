import functools
import itertools

import library_trainers
import pytest
import samples
import torch
import transformers
import trl
from library_trainers import DPO, EMBEDDING, KINDS, KTO, ONE_UPDATE, REWARD, SFT, logged, rows, rows_of
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from batchfeed import FeedError, FingerprintChanged, _hf_checks
from batchfeed._hf_evaluation import _without_drawn
from batchfeed.hf import FeedTrainer, with_feed

pytestmark = pytest.mark.filterwarnings("ignore")
each_kind = pytest.mark.parametrize("kind", KINDS, ids=str)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return library_trainers.save_models(tmp_path_factory.mktemp("models"))


@each_kind
def test_losses_and_weights_equal_the_stock_trainers_on_the_same_rows(kind, task_feed, models, tmp_path):
    batches = list(task_feed(kind.task))
    assert len({len(batch.ids) for batch in batches}) > 1
    stock = kind.on_rows(models, tmp_path, rows_of(batches, rows(kind.task)), num_train_epochs=1)
    stock.train()
    feed, reported = task_feed(kind.task), []
    feed.report = lambda batch, loss: reported.append(loss.item())
    trainer = kind.on_feed(models, tmp_path, feed, num_train_epochs=1)
    before = samples.weights(trainer.model)
    trainer.train()
    assert len(reported) == len(batches)
    assert logged(trainer) == pytest.approx(logged(stock), rel=1e-5) == reported
    assert torch.allclose(samples.weights(trainer.model), samples.weights(stock.model), atol=1e-5)
    assert not torch.allclose(samples.weights(trainer.model), before, atol=1e-4)


@each_kind
def test_with_lora_every_checkpoint_resumes_with_the_next_batch_and_ends_in_the_same_weights(
    kind, task_feed, models, tmp_path
):
    def trainer(output, **more):
        settings = {"lora": True, "num_train_epochs": 2, "gradient_accumulation_steps": 2, **more}
        return kind.on_feed(models, output, task_feed(kind.task), **settings)

    whole = trainer(tmp_path, save_strategy="steps", save_steps=1)
    before = samples.weights(whole.model)
    whole.train()
    assert whole.numbers == list(range(task_feed(kind.task).steps()))
    assert not torch.equal(samples.weights(whole.model), before)
    for update, last in enumerate(logged(whole, "last_batch"), 1):
        resumed = trainer(tmp_path / "resumed")
        resumed.train(str(tmp_path / f"checkpoint-{update}"))
        assert resumed.numbers == whole.numbers[last + 1 :]
        assert torch.equal(samples.weights(resumed.model), samples.weights(whole.model))


@pytest.mark.parametrize(("kind", "metric"), [(SFT, "entropy"), (DPO, "logps/chosen"), (REWARD, "margin")], ids=str)
def test_uneven_batches_train_and_score_as_one_batch_of_all_their_rows(kind, metric, task_feed, models, tmp_path):
    stock = kind.on_rows(models, tmp_path, [list(itertools.chain(*rows_of(task_feed(kind.task), rows(kind.task))))])
    stock.args.max_steps = 1
    stock.train()
    more = {"eval_dataset": task_feed(kind.task, replay=True)}
    trainer = kind.on_feed(models, tmp_path, task_feed(kind.task), more=more, **ONE_UPDATE)
    scores = trainer.evaluate()
    trainer.train()
    for name in ("loss", metric):
        assert [scores[f"eval_{name}"]] == pytest.approx(logged(stock, name), rel=1e-4) == logged(trainer, name)
    assert torch.allclose(samples.weights(trainer.model), samples.weights(stock.model), atol=1e-5)


@each_kind
def test_named_evaluation_feeds_are_scored_in_each_epoch(kind, task_feed, models, tmp_path):
    more = {"eval_dataset": {"own": task_feed(kind.task, replay=True)}}
    trainer = kind.on_feed(models, tmp_path, task_feed(kind.task), more=more, num_train_epochs=2, eval_strategy="epoch")
    trainer.train()
    first, second = logged(trainer, "eval_own_loss")
    assert first != second == trainer.evaluate(task_feed(kind.task, replay=True))["eval_loss"]


def test_sft_on_packed_batches_learns_what_a_plain_loop_does(packed, models, tmp_path):
    reference = samples.llama()
    loss = samples.reference_update(reference, list(itertools.islice(packed(), 2)), 0.05)
    trainer = SFT.on_feed(models, tmp_path, packed(), packing=True, max_steps=1, gradient_accumulation_steps=2)
    assert trainer.train().training_loss == pytest.approx(loss, rel=1e-5)
    assert torch.allclose(samples.weights(trainer.model), samples.weights(reference), atol=1e-5)


def loss_on(trainer, batch):
    return trainer.prediction_step(trainer.model, batch, True)[0].item()


def test_a_reward_model_scores_the_last_real_token_whatever_the_padding_and_takes_margins(task_feed, models, tmp_path):
    trainer = REWARD.on_feed(models, tmp_path, task_feed("preference"))
    batch = next(batch for batch in task_feed("preference") if not batch["attention_mask"].all())
    expected = loss_on(trainer, batch)
    batch["input_ids"][batch["attention_mask"] == 0] = 7
    assert loss_on(trainer, batch) == expected
    batch.columns["margin"] = torch.full([len(batch.ids)], 1000.0)
    assert loss_on(trainer, batch) == pytest.approx(1000, rel=0.05)


def test_evaluation_leaves_out_both_rows_of_a_drawn_preference(task_feed):
    batch = next(batch for batch in task_feed("preference") if len(batch.ids) > 1)
    batch.drawn = [row > 0 for row in range(len(batch.ids))]
    assert torch.equal(_without_drawn(batch, packed=False)["input_ids"], batch["input_ids"][[0, len(batch.ids)]])


def test_an_embedding_loss_gets_the_columns_in_order_and_a_score_as_its_label(task_feed, models, tmp_path, caplog):
    trainer = EMBEDDING.on_feed(models, tmp_path, task_feed("embedding"), more={"loss": CosineSimilarityLoss})
    batch = next(iter(task_feed("embedding")))
    expected = [batch[f"{column}_input_ids"] for column in ("anchor", "positive", "negative_1")]
    for name in reversed(list(batch)):
        batch[name] = batch.pop(name)
    batch.columns["score"] = torch.rand(len(batch.ids))
    features, labels = trainer.collect_features(batch)
    assert all(each["input_ids"] is ids for each, ids in zip(features, expected, strict=True))
    assert labels is batch["score"]
    assert "max_seq_length" not in caplog.text
    trainer.model.max_seq_length = 3
    trainer.collect_features(batch)
    assert "Set max-length: 3" in caplog.text


def test_an_embedding_model_or_loss_that_needs_more_than_plain_pairs_is_refused(task_feed, models, tmp_path):
    with pytest.raises(FeedError, match="needs one loss"):
        EMBEDDING.on_feed(models, tmp_path, task_feed("embedding"), more={"loss": None})
    model = SentenceTransformer(modules=[StaticEmbedding(samples.word_pieces(), embedding_dim=4)], device="cpu")
    trainer, settings = with_feed(EMBEDDING.stock), EMBEDDING.config(tmp_path, use_cpu=True)
    with pytest.raises(FeedError, match="StaticEmbedding module does more"):
        trainer(model, settings, task_feed("embedding"), loss=CosineSimilarityLoss)


def test_a_model_with_another_tokenizer_is_refused(task_feed, models, tmp_path):
    more = {"processing_class": samples.word_pieces()}
    with pytest.raises(FingerprintChanged, match="its id 0 is '<s>', which the model's lacks"):
        SFT.on_feed(models, tmp_path, task_feed("causal-lm"), more=more)
    SFT.on_feed(models, tmp_path, task_feed("causal-lm", accept_new_fingerprint=True), more=more)


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        (SFT, "packing", True),
        (SFT, "padding_free", True),
        (SFT, "max_length", 64),
        (SFT, "completion_only_loss", False),
        (SFT, "assistant_only_loss", True),
        (SFT, "chat_template_path", "other.jinja"),
        (SFT, "dataset_text_field", "body"),
        (SFT, "shuffle_dataset", True),
        (DPO, "precompute_ref_log_probs", True),
        (DPO, "sync_ref_model", True),
        (DPO, "truncation_mode", "keep_end"),
        (KTO, "precompute_ref_log_probs", True),
        (REWARD, "eos_token", "<s>"),
        (EMBEDDING, "batch_sampler", "group_by_label"),
        (EMBEDDING, "prompts", {"anchor": "query: "}),
    ],
    ids=str,
)
def test_an_option_that_the_feed_would_ignore_is_refused(kind, option, value, task_feed, models, tmp_path):
    with pytest.raises(FeedError, match=f"feed:\n  {option}: [^\n]+$"):
        kind.on_feed(models, tmp_path, task_feed(kind.task), **{option: value})


def test_all_refused_options_are_named_at_once_and_a_batch_size_gets_a_warning(task_feed, models, tmp_path, caplog):
    make = functools.partial(SFT.on_feed, models, tmp_path, task_feed("causal-lm"))
    with pytest.raises(FeedError, match=r"(?s)max_length.*data_collator.*formatting_func"):
        make(max_length=9, more={"data_collator": list, "formatting_func": str})
    make(max_length=None, completion_only_loss=True)
    assert "has no effect" not in caplog.text
    make(per_device_train_batch_size=2)
    assert "per_device_train_batch_size has no effect" in caplog.text


def test_data_for_another_trainer_is_refused(task_feed, tagging, models, tmp_path):
    with pytest.raises(FeedError, match="DPOTrainer needs a feed with `task: preference`, and tagging has tagging"):
        DPO.on_feed(models, tmp_path, tagging())
    with pytest.raises(FeedError, match="needs a feed with `task: causal-lm`"):
        SFT.on_feed(models, tmp_path, task_feed("causal-lm")).evaluate(tagging(replay=True))
    with pytest.raises(FeedError, match="must be a Feed, and is a list"):
        SFT.on_feed(models, tmp_path, [])


def test_a_library_that_has_changed_is_refused(task_feed, models, tmp_path, monkeypatch):
    make = functools.partial(SFT.on_feed, models, tmp_path, task_feed("causal-lm"))
    monkeypatch.delattr(trl.SFTTrainer, "_prepare_dataset")
    with pytest.raises(FeedError, match="relies on SFTTrainer's _prepare_dataset"):
        make()
    monkeypatch.setattr(_hf_checks, "version", lambda package: "2.0.0")
    with pytest.raises(FeedError, match=r"trl>=1.20,<2, and this is 2.0.0"):
        make()


def test_with_feed_takes_only_trainers_whose_batches_a_feed_makes(tagging, tmp_path):
    class OwnLoader(trl.DPOTrainer):
        def get_train_dataloader(self):
            return []

    with pytest.raises(FeedError, match="no task makes batches for GRPOTrainer"):
        with_feed(type("GRPOTrainer", (trl.SFTTrainer,), {"__module__": "trl.trainer"}))
    with pytest.raises(FeedError, match="overrides get_train_dataloader"):
        with_feed(OwnLoader)
    with pytest.raises(FeedError, match="takes a trainer's class"):
        with_feed(trl.DPOConfig)
    assert with_feed(transformers.Trainer) is FeedTrainer
    settings = transformers.Seq2SeqTrainingArguments(tmp_path, **library_trainers.SETTINGS, num_train_epochs=1)
    assert with_feed(transformers.Seq2SeqTrainer)(samples.bert(), settings, None, tagging()).train().global_step == 5
