"""The programs in examples/trainers, each with the stack that it starts itself."""

import json
from collections import Counter

import chat_with_general_corpus
import embedding_model
import kto_from_thumbs
import library_trainers
import peft
import pytest
import samples
import second_experiment
import torch
import transformers
from library_trainers import rows
from sentence_transformers import SentenceTransformer

from batchfeed.hf import FeedTrainer

pytestmark = [pytest.mark.stack, pytest.mark.filterwarnings("ignore")]


@pytest.fixture
def trained(tmp_path, monkeypatch):
    """The batches that any trainer is given. The working directory has the models `llama` and `bert`."""
    monkeypatch.chdir(library_trainers.save_models(tmp_path))
    batches, step = [], FeedTrainer.training_step

    def recording(self, model, inputs, *more):
        batches.append(inputs)
        return step(self, model, inputs, *more)

    monkeypatch.setattr(FeedTrainer, "training_step", recording)
    return batches


def saved(folder, records):
    (folder / "records.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return "records.jsonl"


def has_learned_an_adapter(folder):
    return any(value.any() for name, value in peft.load_peft_weights(folder).items() if "lora_B" in name)


def test_the_chat_example_learns_each_answer_once_with_a_fifth_of_general_text(trained, tmp_path):
    chats = [
        {
            "id": row["id"],
            "messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": row["prompt"]}],
        }
        for row in rows("causal-lm", 60)
    ]
    (tmp_path / "general.txt").write_text("\n".join(each["text"] for each in samples.texts(100)))
    chat_with_general_corpus.main("llama", saved(tmp_path, chats), "general.txt")

    tokens, answers = Counter(), {}
    for batch in trained:
        for id_, source, length, labels in zip(batch.ids, batch.sources, batch.lengths, batch["labels"], strict=True):
            tokens[source] += length
            if source is None:
                assert id_ not in answers
                answers[id_] = samples.byte_level().decode(labels[labels != -100], skip_special_tokens=True).strip()
    assert answers == {chat["id"]: chat["messages"][1]["content"] for chat in chats}
    assert tokens["general"] / tokens.total() == pytest.approx(0.2, abs=0.02)
    assert has_learned_an_adapter("chat-output")


def test_the_kto_example_trains_on_just_the_answers_that_got_a_thumb(trained, tmp_path):
    answers = rows("feedback", 30)
    thumbs = [{"id": each["id"], "label": each.pop("label")} for each in answers][:20]
    kto_from_thumbs.main("llama", saved(tmp_path, [*answers, *reversed(thumbs)]))

    seen = [pair for batch in trained for pair in zip(batch.ids, batch["label"].tolist(), strict=True)]
    assert sorted(seen) == sorted((each["id"], each["label"]) for each in thumbs)
    assert has_learned_an_adapter("kto-output")


def test_the_embedding_example_brings_pairs_closer(trained, tmp_path):
    pairs = rows("embedding", 200)
    embedding_model.main("bert", saved(tmp_path, pairs))

    def loss(name):
        model = SentenceTransformer(name)
        scores = model.similarity(*(model.encode([each[side] for each in pairs]) for side in ("anchor", "positive")))
        return torch.nn.functional.cross_entropy(20 * scores, torch.arange(len(pairs)))

    assert sorted(id_ for batch in trained for id_ in batch.ids) == sorted(each["id"] for each in pairs)
    assert loss("embedding-output") < loss("bert")


def test_the_second_experiment_gets_the_same_sentences_in_its_own_tokens(trained, tmp_path):
    records = [{**each, "label": "long" if len(each["text"]) > 20 else "short"} for each in samples.texts(20)]
    transformers.AutoConfig.from_pretrained("llama", pad_token_id=1).save_pretrained("llama")
    second_experiment.main("bert", "llama", saved(tmp_path, records))

    for batch, tokenizer in zip(trained, [samples.word_pieces(), samples.byte_level()], strict=True):
        ids = {
            id_: row[mask == 1].tolist()
            for id_, row, mask in zip(batch.ids, batch["input_ids"], batch["attention_mask"], strict=True)
        }
        assert ids == {each["id"]: tokenizer(each["text"])["input_ids"] for each in records}
    for name in ("first-output", "second-output"):
        assert transformers.AutoConfig.from_pretrained(name).id2label == {0: "long", 1: "short"}
