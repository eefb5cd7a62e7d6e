"""The batches that TRL and sentence-transformers make of some rows, and generated rows for them."""

import json
import random
import subprocess
from types import SimpleNamespace

import chats
import numpy as np
import samples
import transformers
from datasets import IterableDataset
from local_stack import BATCHFEED
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.data_collator import SentenceTransformerDataCollator
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from trl import DPOTrainer, KTOTrainer, RewardTrainer
from trl.trainer import dpo_trainer, kto_trainer, reward_trainer

WORDS = ["the", "The", "fox", "foxes", "came", "open", "to", "day", "4", "é", "猫", "🙂", "🙃", ".", "\n", "  ", "'s"]


def phrase(draw, most):
    return "".join(draw.choice(["", " ", " ", " "]) + draw.choice(WORDS) for _ in range(draw.randint(1, most)))


def pairs(count, end):
    draw = random.Random(1)
    endings = ["", "", "", " ", end]
    return [
        {
            "prompt": phrase(draw, 16),
            **{side: phrase(draw, 14) + draw.choice(endings) for side in ("chosen", "rejected")},
        }
        for _ in range(count)
    ]


def conversations(count):
    """Some have a system turn, earlier rounds, reasoning, or tools that an answer calls."""
    draw = random.Random(3)

    def answer(calls):
        said = chats.assistant(phrase(draw, 14))
        if draw.random() < 0.2:
            said["content"] = f"<think>\n{phrase(draw, 3)}\n</think>\n\n{said['content']}"
        return [chats.calling(chats.WEATHER, content=""), chats.result("rain", "weather")] * calls + [said]

    rows = []
    for _ in range(count):
        has_tools = draw.random() < 0.2
        prompt = [chats.SYSTEM] * draw.randint(0, 1)
        for _ in range(draw.randint(0, 2)):
            prompt += [chats.user(phrase(draw, 8)), *answer(False)]
        row = {"prompt": [*prompt, chats.user(phrase(draw, 8))], "chosen": answer(has_tools), "rejected": answer(False)}
        rows.append(row | ({"tools": chats.TOOLS[:1]} if has_tools else {}))
    return rows


def thumbs(preferences):
    return [
        {key: value for key, value in pair.items() if key not in ("chosen", "rejected")}
        | {"completion": pair[side], "label": side == "chosen"}
        for pair in preferences
        for side in ("chosen", "rejected")
    ]


def preview(folder, config, rows):
    """The feed's batches as (positions, tensors), and the code of each rejected position."""
    (folder / "feed.yaml").write_text(json.dumps({"name": "test", **config}, default=str))
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = [BATCHFEED, "preview", folder / "rows.jsonl", "--config", folder / "feed.yaml", "--json"]
    lines = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    batches = [
        (line["positions"], {name: np.reshape(each["values"], each["shape"]) for name, each in line["tensors"].items()})
        for line in lines
        if "tensors" in line
    ]
    return batches, {line["rejected"]: line["code"] for line in lines if "rejected" in line}


def _prepared(trainer, rows, tokenizer, max_length):
    """By position, the rows that the trainer keeps. They are streamed, as a table gives each message all keys."""
    data = IterableDataset.from_generator(lambda: (row | {"position": place} for place, row in enumerate(rows)))
    args = SimpleNamespace(max_length=max_length, truncation_mode="keep_start", dataset_num_proc=None)
    own = SimpleNamespace(_tokenizer=tokenizer, calculate_KL=False)
    return {row["position"]: row for row in trainer._prepare_dataset(own, data, tokenizer, args, "eval")}


def _pad(tokenizer):
    return tokenizer.eos_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id


def dpo(rows, tokenizer, max_length, multiple=None):
    """The positions that it keeps, and a function from some of them to their batch. So do the next three."""
    kept = _prepared(DPOTrainer, rows, tokenizer, max_length)
    collate = dpo_trainer.DataCollatorForPreference(_pad(tokenizer), max_length, pad_to_multiple_of=multiple)
    return set(kept), lambda positions: collate([kept[place] for place in positions])


def reward(rows, tokenizer, max_length):
    kept = _prepared(RewardTrainer, rows, tokenizer, max_length)
    collate = reward_trainer.DataCollatorForPreference(_pad(tokenizer))
    return set(kept), lambda positions: collate([kept[place] for place in positions])


def kto(rows, tokenizer, max_length, multiple=None):
    kept = _prepared(KTOTrainer, rows, tokenizer, max_length)
    collate = kto_trainer.DataCollatorForUnpairedPreference(_pad(tokenizer), max_length, multiple)

    def batch(positions):
        # The trainer pairs the rows in a function that cannot be called alone: each takes the answer before it.
        own = [kept[place] for place in positions]
        return collate([row | {"KL_completion_ids": own[i - 1]["completion_ids"]} for i, row in enumerate(own)])

    return set(kept), batch


def contrastive(rows, tokenizer, max_length, folder):
    transformers.BertModel(transformers.BertConfig(vocab_size=len(tokenizer), **samples.TINY)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    model = SentenceTransformer(modules=[Transformer(str(folder), max_seq_length=max_length), Pooling(16)])
    collate = SentenceTransformerDataCollator(model.preprocess)

    def batch(positions):
        made = collate([rows[place] for place in positions])
        return {name: value for name, value in made.items() if name.endswith(("_input_ids", "_attention_mask"))}

    return set(range(len(rows))), batch


def assert_same(batches, library):
    kept, collate = library
    assert sorted(place for positions, _ in batches for place in positions) == sorted(kept)
    for positions, tensors in batches:
        expected = {name: value.tolist() for name, value in collate(positions).items()}
        assert {name: value.tolist() for name, value in tensors.items()} == expected, positions
