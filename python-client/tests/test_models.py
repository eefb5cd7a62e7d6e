"""Real models take each task's batches as they come."""

import datasets
import numpy as np
import pytest
import samples
import torch
import transformers

from batchfeed import in_posting_order
from batchfeed.hf import FeedTrainer

PIECES = {"path": "pieces/tokenizer.json"}


def assert_trains(model, batches):
    """`target_count` must be what the model's own mean divides by."""
    assert batches
    for batch in batches:
        loss = model(**batch).loss
        loss.backward()
        assert torch.isfinite(loss)
        labels = batch["labels"][:, 1:] if model.config.model_type == "llama" else batch["labels"]
        assert batch.target_count == (labels != -100).sum()


def test_tagging(tagging):
    assert_trains(samples.bert(), list(tagging()))


def test_classification_of_a_data_set_through_json_and_three_partitions(fill):
    rows = samples.texts(30)
    classes = datasets.ClassLabel(names=samples.LABELS[::-1])
    columns = {"id": range(30), "sentence": [row["text"] for row in rows], "label": [i % 3 for i in range(30)]}
    config = {
        "name": "classes",
        "task": "classification",
        "input": "json",
        "fields": {"text": "body"},
        "tokenizer": PIECES,
        "labels": samples.LABELS,
        "topics": {"sentence-partitions": 3},
    }
    data_set = datasets.Dataset.from_dict(columns).cast_column("label", classes)
    batches = list(fill(config, data_set, fields={"text": "sentence"})())
    assert_trains(samples.bert(transformers.BertForSequenceClassification), batches)
    assert np.bincount([each for batch in batches for each in batch.partitions]).tolist() == [10, 10, 10]

    results = [(batch, batch["labels"].tolist()) for batch in batches]
    assert in_posting_order(results, ids=[*range(30), "rejected"]) == [2 - i % 3 for i in range(30)] + [None]
    with pytest.raises(ValueError, match="several partitions"):
        in_posting_order(results)


@pytest.mark.parametrize("problem", ["multi-label", "regression"])
def test_float_labels_and_columns(fill, problem, tmp_path):
    is_regression = problem == "regression"
    rows = [
        {**row, "weight": index / 8}
        | ({"score": index / 4} if is_regression else {"labels": samples.LABELS[: index % 4]})
        for index, row in enumerate(samples.texts(10))
    ]
    expected = [row["score"] if is_regression else [each in row["labels"] for each in samples.LABELS] for row in rows]
    config = {"name": problem, "task": "classification", "problem": problem, "tokenizer": PIECES, "columns": ["weight"]}
    config |= {"batch": {"max-sentences": 4}} | ({} if is_regression else {"labels": samples.LABELS})
    open_feed = fill(config, rows)
    batches = list(open_feed())
    weights = in_posting_order((batch, batch["weight"].tolist()) for batch in batches)
    assert weights == [row["weight"] for row in rows]
    for batch in batches:
        assert (batch["labels"].dtype, batch.columns["weight"].dtype, batch.weight) == (torch.float32, torch.float32, 1)
        assert "weight" in batch
        assert "weight" not in {**batch}

    def model():
        return samples.bert(transformers.BertForSequenceClassification, num_labels=1 if is_regression else 3)

    def row_losses(model, batch):
        logits = model(**batch).logits
        if is_regression:
            return (logits[:, 0] - batch["labels"]) ** 2
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, batch["labels"], reduction="none").mean(1)

    class Weighted(FeedTrainer):
        def compute_loss(self, model, inputs, **_):
            return (row_losses(model, inputs) * inputs.pop("weight")).mean()

    settings = samples.settings(tmp_path, max_steps=1, gradient_accumulation_steps=3)
    losses = torch.cat([row_losses(model(), batch) for batch in batches]).detach()
    weighted = losses * torch.cat([batch["weight"] for batch in batches])
    for kind, loss in ((FeedTrainer, losses), (Weighted, weighted)):
        trained = kind(model(), settings, train_dataset=open_feed()).train()
        assert trained.training_loss == pytest.approx(loss.mean().item(), rel=1e-5)
    predicted = FeedTrainer(model(), settings).predict(open_feed())
    assert np.array_equal(predicted.label_ids, expected)
    assert predicted.metrics["test_loss"] == pytest.approx(losses.mean().item(), rel=1e-5)

    class NamesTheColumn(torch.nn.Linear):
        def forward(self, input_ids, attention_mask, labels, weight):
            return {"loss": weight.mean() + 0 * self.bias.sum()}

    trained = FeedTrainer(NamesTheColumn(1, 1), settings, train_dataset=open_feed()).train()
    assert trained.training_loss == pytest.approx(np.mean(weights))


def test_masked_lm_of_plain_text(fill):
    config = {"name": "masked", "task": "masked-lm", "input": "text", "tokenizer": PIECES}
    feed = fill(config, [row["text"] for row in samples.texts(10)])()
    assert_trains(samples.bert(transformers.BertForMaskedLM), list(feed))


def test_seq2seq(fill):
    pairs = [{"text": " ".join(row["words"]), "target": " ".join(row["words"][:3])} for row in samples.tagged(10)]
    feed = fill({"name": "pairs", "task": "seq2seq", "tokenizer": PIECES}, pairs)()
    config = transformers.T5Config(vocab_size=20, d_model=16, d_kv=4, d_ff=16, num_layers=1, decoder_start_token_id=0)
    assert_trains(transformers.T5ForConditionalGeneration(config), list(feed))


def test_causal_lm_learns_only_the_assistants_turns(fill):
    tokenizer = samples.byte_level()
    turns = [("system", "Be brief."), ("user", "Hen?"), ("assistant", "Fox!"), ("user", "Why?"), ("assistant", "Né.")]
    messages = [{"role": role, "content": content} for role, content in turns]
    config = {"name": "chat", "task": "causal-lm", "tokenizer": {"path": "bytes/tokenizer.json"}}
    (batch,) = fill(config, [{"messages": messages}, {"messages": messages[:3]}], chat_template=tokenizer)()
    assert_trains(samples.llama(), [batch])
    assert batch["input_ids"][1].tolist() == tokenizer.apply_chat_template(messages, return_dict=False)
    learned = [tokenizer.decode(row[row != -100]) for row in batch["labels"]]
    assert learned == ["Fox!</s>\n", "Fox!</s>\nNé.</s>\n"]


def test_packed_causal_lm(packed):
    batches = list(packed())
    assert_trains(samples.llama(), batches)
    assert batches[0]["cu_seq_lens_q"].dtype == torch.int32
    assert type(batches[0]["max_length_q"]) is int


def test_packed_documents_do_not_see_each_other(packed):
    model = samples.llama().eval()
    batch = next(batch for batch in packed() if len(batch.ids) > 1)
    second = batch.lengths[0]

    def later_logits(**changes):
        return model(**{**batch, **changes}).logits[0, second:]

    changed = batch["input_ids"].clone()
    changed[0, :second] = 7
    assert torch.allclose(later_logits(), later_logits(input_ids=changed), atol=1e-5)
    one_document = {"position_ids": torch.arange(changed.shape[1])[None]}
    assert not torch.allclose(later_logits(**one_document), later_logits(input_ids=changed, **one_document), atol=1e-2)


@pytest.fixture(scope="module")
def inference(fill):
    tensors = ["input_ids", "word_index", "mean_pooling", "first_pooling", "words"]
    limits = {"max-length": 10, "overflow": "split", "batch": {"max-sentences": 8}}
    config = {**samples.TAGGING, "name": "inference", "mode": "inference", "tensors": tensors, **limits}
    return fill(config, samples.tagged(40))


@pytest.mark.parametrize("format", ["torch", "numpy"])
def test_pooling_equals_the_feeds_matrices(inference, format):
    batches = list(inference(format=format))
    assert any((batch["word_index"] == -1).any() for batch in batches)
    for batch in batches:
        assert type(batch.mean_pooling()) is type(batch["input_ids"])
        assert np.array_equal(batch.mean_pooling(), batch["mean_pooling"])
        assert np.array_equal(batch.first_pooling(), batch["first_pooling"])


def test_pooling_names_the_tensor_that_it_lacks(tagging):
    with pytest.raises(KeyError, match="add it to `tensors:`"):
        next(iter(tagging())).mean_pooling()


def test_results_of_all_ranks_go_back_in_posting_order_with_split_rows_joined(inference):
    size = inference().steps() - 1
    batches = [batch for rank in range(size) for batch in inference(rank=rank, world_size=size, replay=True)]
    assert any(any(batch.parts) for batch in batches)
    assert any(batch.weight == 0 for batch in batches)
    ordered = in_posting_order((batch, batch.strings["words"]) for batch in batches)
    assert ordered == [sentence["words"] for sentence in samples.tagged(40)]
    with pytest.raises(ValueError, match="came with 0 results"):
        in_posting_order([(batches[0], [])])
