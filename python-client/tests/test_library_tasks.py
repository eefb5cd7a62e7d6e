"""The tasks preference, feedback and embedding, against the libraries that they are made for."""

import random
from importlib.resources import files

import library_batches as library
import pytest
import samples
import torch
from library_batches import assert_same, preview
from local_stack import BATCHFEED
from transformers import AutoTokenizer

from batchfeed import forget

TEMPLATES = files("trl") / "chat_templates"
TOKENIZERS = BATCHFEED.parents[1] / "examples" / "tokenizers"


def feed_of(task, tokenizer, folder, max_length, **keys):
    tokenizer.save_pretrained(folder / "tokenizer")
    path = folder / "tokenizer" / "tokenizer.json"
    return {"task": task, "tokenizer": {"path": path}, "max-length": max_length, "batch": {"max-tokens": 600}, **keys}


def example_tokenizer(name):
    return AutoTokenizer.from_pretrained(TOKENIZERS / name)


def test_preferences_are_dpo_trainers_batches(tmp_path):
    tokenizer = example_tokenizer("unigram")  # Its own template ends every text, which TRL then does twice.
    rows = library.pairs(150, tokenizer.eos_token)
    config = feed_of("preference", tokenizer, tmp_path, 28, batch={"max-tokens": 600, "pad-to-multiple-of": 8})
    batches, rejected = preview(tmp_path, config, rows)
    assert_same(batches, library.dpo(rows, tokenizer, 28, multiple=8))
    assert set(rejected.values()) == {"no-target"}
    assert max(tensors["input_ids"].size for _, tensors in batches) in range(500, 601)


def test_a_prompt_is_found_at_the_start_of_both_answers(tmp_path):
    tokenizer = example_tokenizer("byte-level")
    rows = [{side: pair["prompt"] + pair[side] for side in ("chosen", "rejected")} for pair in library.pairs(150, "")]
    rows += [{"chosen": "the fox", "rejected": "the foxes"}, {"chosen": "to 🙂", "rejected": "to 🙃"}]
    batches, _ = preview(tmp_path, feed_of("preference", tokenizer, tmp_path, 48, **{"implicit-prompt": True}), rows)
    assert_same(batches, library.dpo(rows, tokenizer, 48))


def test_rejecting_long_pairs_gives_reward_trainers_batches(tmp_path):
    tokenizer = samples.byte_level()
    rows = [pair | {"margin": place / 4} for place, pair in enumerate(library.pairs(150, tokenizer.eos_token))]
    keys = {"overflow": "reject", "tensors": ["input_ids", "attention_mask"], "columns": ["margin"]}
    batches, rejected = preview(tmp_path, feed_of("preference", tokenizer, tmp_path, 80, **keys), rows)
    assert_same(batches, library.reward(rows, tokenizer, 80))
    assert set(rejected.values()) == {"too-long"}


def test_thumbs_are_kto_trainers_batches(tmp_path):
    tokenizer = samples.byte_level()
    rows = library.thumbs(library.pairs(100, tokenizer.eos_token))
    batches, rejected = preview(tmp_path, feed_of("feedback", tokenizer, tmp_path, 56), rows)
    assert_same(batches, library.kto(rows, tokenizer, 56))
    assert set(rejected.values()) == {"no-target"}
    assert max(tensors["input_ids"].size + tensors["KL_input_ids"].size for _, tensors in batches) in range(500, 601)


@pytest.mark.parametrize(
    ("task", "template"), [("preference", "qwen3"), ("implicit", "qwen2_5"), ("feedback", "qwen3")]
)
def test_conversations_are_trls_batches(tmp_path, task, template):
    tokenizer = samples.byte_level((TEMPLATES / f"{template}.jinja").read_text())
    rows = library.conversations(60)
    if task == "implicit":
        rows = [{side: row["prompt"] + row[side] for side in ("chosen", "rejected")} for row in rows]
    if task == "feedback":
        rows = library.thumbs(rows)
    config = feed_of(task.replace("implicit", "preference"), tokenizer, tmp_path, 1100, batch={"max-tokens": 8000})
    batches, _ = preview(tmp_path, config, rows)
    assert_same(batches, (library.kto if task == "feedback" else library.dpo)(rows, tokenizer, 1100))
    assert sum(len(positions) for positions, _ in batches) > len(rows) * 0.8


def test_late_thumbs_from_python_reach_a_trainer_and_a_forgotten_answer_leaves_its_neighbours_row(fill, stack):
    tokenizer = samples.byte_level()
    rows = [row for row in library.thumbs(library.conversations(8)) if "tools" not in row][:6]
    halves = [{"id": place, "prompt": row["prompt"], "completion": row["completion"]} for place, row in enumerate(rows)]
    halves += [{"id": place, "label": row["label"]} for place, row in enumerate(rows)]
    config = {"name": "late-thumbs", "task": "feedback", "tokenizer": {"path": "bytes/tokenizer.json"}, "join": {}}
    open_feed = fill(config | {"max-length": 1024, "batch": {"max-sentences": 3}}, halves)

    def read():
        with open_feed() as feed:
            batches = list(feed)
        assert {batch["label"].dtype for batch in batches} == {torch.bool}
        assert [batch.lengths for batch in batches] == [batch["attention_mask"].sum(1).tolist() for batch in batches]
        return [(list(map(int, batch.ids)), batch) for batch in batches]

    everything, collate = library.kto(rows, tokenizer, 1024)
    assert_same(read(), (everything, collate))
    forget(config["name"], ids=["2"], **stack.address)
    assert_same(read(), (everything - {2}, collate))


@pytest.mark.parametrize("side", ["right", "left"])
def test_embedding_rows_are_sentence_transformers_batches_with_no_text_twice(tmp_path, side):
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZERS / "wordpiece", padding_side=side, truncation_side=side)
    draw = random.Random(2)
    passages = [f"{'the ' * place}fox {library.phrase(draw, 9)} to{' the' * place}" for place in range(12)]
    rows = []
    for place in range(120):
        positive, *negatives = draw.sample(passages, draw.randint(1, 3))
        numbered = {f"negative_{number}": text for number, text in enumerate(negatives, 1)}
        rows.append({"anchor": f"open {library.phrase(draw, 6)} {place}", "positive": positive, **numbered})
    config = feed_of("embedding", tokenizer, tmp_path, 24, batch={"max-tokens": 300, "padding-side": side})
    batches, _ = preview(tmp_path, config, rows)
    assert_same(batches, library.contrastive(rows, tokenizer, 24, tmp_path / "model"))
    for positions, tensors in batches:
        texts = [text for place in positions for text in rows[place].values()]
        assert len(texts) == len(set(texts))
        assert sum(value.size for name, value in tensors.items() if name.endswith("_ids")) <= 300
