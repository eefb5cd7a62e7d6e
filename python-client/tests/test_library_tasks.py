"""The tasks preference, feedback and embedding, against the libraries that they are made for."""

import random

import library_batches as library
import pytest
import samples
from library_batches import assert_same, preview
from local_stack import BATCHFEED
from transformers import AutoTokenizer

TOKENIZERS = BATCHFEED.parents[1] / "examples" / "tokenizers"


def feed_of(task, tokenizer, folder, max_length, **keys):
    tokenizer.save_pretrained(folder / "tokenizer")
    path = folder / "tokenizer" / "tokenizer.json"
    return {"task": task, "tokenizer": {"path": path}, "max-length": max_length, "batch": {"max-tokens": 600}, **keys}


def example_tokenizer(name):
    return AutoTokenizer.from_pretrained(TOKENIZERS / name)


@pytest.mark.parametrize("name", ["byte-level", "unigram"])
def test_preferences_are_dpo_trainers_batches(tmp_path, name):
    tokenizer = example_tokenizer(name)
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
