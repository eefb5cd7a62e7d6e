"""The Python programs that batchfeed is compared with. They run in a process of their own, on one thread."""

import functools
import gc
import itertools
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from feedbench import rows
from feedbench.rows import Array

# A feed's defaults.
WINDOW = 16_384
MAX_TOKENS = 4096
MAX_LENGTH = 512

IGNORED = -100
TAGS = [f"T{number}" for number in range(17)]
ONLY_IDS: dict[str, Any] = {"return_token_type_ids": False, "return_attention_mask": False}

# The timed work on a window of lines, and the way from its result to the rows' checksums.
Peer = tuple[Callable[[list[str]], Any], Callable[[Any], Array]]


def sorted_cuts(lengths: Array) -> list[Array]:
    """Runs of the stable sort, each as many rows as the budget of padded tokens allows."""
    order = np.argsort(lengths, kind="stable")
    ordered = lengths[order]
    groups = []
    start = 0
    while start < len(order):
        widths = ordered[start : start + MAX_TOKENS // ordered[start]]
        count = int(np.count_nonzero(widths * np.arange(1, len(widths) + 1) <= MAX_TOKENS))
        groups.append(order[start : start + count])
        start += count
    return groups


def _collated(examples: list[dict[str, list[int]]], collator: Any) -> list[dict[str, torch.Tensor]]:
    lengths = np.array([len(example["input_ids"]) for example in examples])
    batches = (collator([examples[place] for place in group.tolist()]) for group in sorted_cuts(lengths))
    return [{name: torch.from_numpy(array) for name, array in batch.items()} for batch in batches]


def _of_batches(batches: list[dict[str, torch.Tensor]]) -> Array:
    tensors = [name for name in ("input_ids", "labels") if name in batches[0]]
    return np.concatenate([rows.of_batch(batch, tensors) for batch in batches])


def tokenizer_alone(folder: Path) -> Peer:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, model_max_length=MAX_LENGTH)
    return lambda texts: tokenizer(texts, truncation=True, **ONLY_IDS)["input_ids"], rows.of_lists


def usual_pipeline(folder: Path) -> Peer:
    tokenize, _ = tokenizer_alone(folder)
    # The collator is quicker with NumPy than with its default, PyTorch.
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    collator = transformers.DataCollatorWithPadding(tokenizer, return_tensors="np")
    return lambda texts: _collated([{"input_ids": ids} for ids in tokenize(texts)], collator), _of_batches


def usual_tagging(folder: Path) -> Peer:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    collator = transformers.DataCollatorForTokenClassification(tokenizer, return_tensors="np")
    tag_ids = {tag: number for number, tag in enumerate(TAGS)}

    def load(lines: list[str]) -> Any:
        sentences = list(map(json.loads, lines))
        encoded = tokenizer([sentence["words"] for sentence in sentences], is_split_into_words=True, **ONLY_IDS)
        examples = []
        for number, sentence in enumerate(sentences):
            words = itertools.pairwise([None, *encoded.word_ids(number)])
            labels = [IGNORED if word in (None, last) else tag_ids[sentence["tags"][word]] for last, word in words]
            examples.append({"input_ids": encoded["input_ids"][number], "labels": labels})
        return _collated(examples, collator)

    return load, _of_batches


def causal_tokenizer(folder: Path) -> Peer:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return (
        lambda texts: tokenizer(texts, **ONLY_IDS)["input_ids"],
        lambda found: rows.of_lists([[*ids, tokenizer.eos_token_id] for ids in found]),
    )


def apply_chat_template(folder: Path) -> Peer:
    # AutoTokenizer would rebuild SmolLM2's tokenizer, which changes a few ids.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    return (
        lambda lines: tokenizer.apply_chat_template(
            [json.loads(line)["messages"] for line in lines], return_dict=False
        ),
        rows.of_lists,
    )


def encode_batch_fast(folder: Path) -> Peer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(MAX_LENGTH)
    return lambda texts: [row.ids for row in tokenizer.encode_batch_fast(texts)], rows.of_lists


def with_tokie(folder: Path) -> Peer:
    import tokie

    def truncated(found: tuple[Any, Any]) -> Array:
        split = np.split(np.asarray(found[0]), np.cumsum(found[1], dtype=np.int64)[:-1])
        return rows.of_lists([[*ids[:-1][: MAX_LENGTH - 1], ids[-1]] for ids in split])

    return tokie.Tokenizer.from_json(str(folder / "tokenizer.json")).encode_batch_flat, truncated


PEERS: dict[str, Callable[[Path], Peer]] = {
    "usual pipeline": usual_pipeline,
    "usual tagging": usual_tagging,
    "tokenizer": tokenizer_alone,
    "causal tokenizer": causal_tokenizer,
    "apply_chat_template": apply_chat_template,
    "encode_batch_fast": encode_batch_fast,
    "tokie": with_tokie,
}


@functools.cache
def _loaded(name: str, tokenizer: Path) -> Peer:
    return PEERS[name](tokenizer)


def prepare(name: str, tokenizer: Path, seen: list[str]) -> None:
    """Loads the peer, and fills whatever cache it has."""
    work, _ = _loaded(name, tokenizer)
    work(seen)
    gc.collect()
    gc.freeze()  # Or the peer would pay for scanning the libraries' objects.


def run(name: str, tokenizer: Path, file: Path) -> tuple[float, Array]:
    """The CPU seconds of one pass over the file, and its rows' checksums, which are not timed."""
    work, check = _loaded(name, tokenizer)
    found = []
    start = time.process_time()
    with file.open(encoding="utf-8", newline="\n") as lines:
        while window := [line.rstrip("\n") for line in itertools.islice(lines, WINDOW)]:
            result = work(window)
            paused = time.process_time()
            found.append(check(result))
            start += time.process_time() - paused
    return time.process_time() - start, np.concatenate(found)
