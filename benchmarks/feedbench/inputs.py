"""Makes the benchmark's texts and its Mistral tokenizer from unpacked packages; docs/benchmarks.md names them."""

import argparse
import html
import itertools
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sentencepiece import SentencePieceProcessor  # type: ignore[import-not-found]
from tokenizers import Tokenizer, models, normalizers, processors
from transformers import PreTrainedTokenizerFast

from feedbench.cases import ENGLISH, as_json, read_lines, write_lines

DOCUMENT_SENTENCES = 64


def texts(folder: Path, *patterns: str) -> Iterator[str]:
    paths = sorted(path for pattern in patterns for path in folder.rglob(pattern))
    if not paths:
        raise SystemExit(f"{folder} holds no {' or '.join(patterns)}")
    return (path.read_text(encoding="utf-8") for path in paths)


def sentences(paragraphs: Iterable[str], boundary: str, letter: str) -> list[str]:
    """Those that are mostly in the script, once each, shuffled so that both halves are the same kind of text."""
    found = (part.strip() for text in paragraphs for part in re.split(boundary, " ".join(text.split())))
    kept = sorted({line for line in found if len(re.findall(letter, line)) > max(7, len(line) / 2)})
    random.Random(0).shuffle(kept)
    return kept


def russian(packages: Path) -> list[str]:
    sayings = (saying for text in texts(packages, "fortunes/ru/*.u8") for saying in text.split("\n%\n"))
    pages = texts(packages, "help/ru/**/*.html")
    paragraphs = (found for page in pages for found in re.findall(r"<p\b[^>]*>(.*?)</p>", page, re.DOTALL))
    manuals = (html.unescape(re.sub("<[^>]*>", "", paragraph)) for paragraph in paragraphs)
    return sentences(itertools.chain(sayings, manuals), r"(?<=\w\w[.!?]) (?=[А-Я])", "[А-я]")


def chinese(packages: Path) -> list[str]:
    news = (re.sub(r"/[A-Za-z]+ *", "", text) for text in texts(packages, "tag/199801.txt"))
    reviews = texts(packages, "sentiment/pos.txt", "sentiment/neg.txt")
    paragraphs = (line for text in itertools.chain(news, reviews) for line in text.split("\n"))
    return sentences(paragraphs, "(?<=[。！？])", "[一-鿿]")


def documents(english: list[str]) -> list[str]:
    starts = range(0, len(english), DOCUMENT_SENTENCES)
    return [" ".join(english[start : start + DOCUMENT_SENTENCES]) for start in starts]


def conversations(english: list[str]) -> Iterator[str]:
    """Running text, dealt out to a user and an assistant for one to three exchanges."""
    chance, lines = random.Random(0), iter(english)
    while True:
        turns = [("user", 1), ("assistant", 3)] * chance.randint(1, 3)
        messages = [{"role": role, "content": " ".join(itertools.islice(lines, count))} for role, count in turns]
        if not messages[-1]["content"]:
            return
        yield as_json({"messages": messages})


def mistral(packages: Path) -> PreTrainedTokenizerFast:
    """Mistral's SentencePiece model in the shape of Llama 2's tokenizer.json: no pre-tokenizer, and byte fallback."""
    model = SentencePieceProcessor(model_file=str(next(packages.rglob("tokenizer.model.v1"))))
    ids = {model.id_to_piece(number): number for number in range(model.get_piece_size())}
    splits = [(piece[:cut], piece[cut:]) for piece in ids for cut in range(1, len(piece))]
    merges = [pair for pair in splits if pair[0] in ids and pair[1] in ids]
    merges.sort(key=lambda pair: (-model.get_score(ids["".join(pair)]), ids[pair[0]], ids[pair[1]]))
    tokenizer = Tokenizer(models.BPE(ids, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", ids["<s>"])])
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", unk_token="<unk>")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the folder that the packages were unpacked in")
    parser.add_argument("inputs", type=Path, help="the folder to write to, which holds english.txt")
    options = parser.parse_args()
    english = read_lines(options.inputs / ENGLISH)
    files = {
        "russian.txt": russian(options.packages),
        "chinese.txt": chinese(options.packages),
        "documents.txt": documents(english),
        "conversations.jsonl": conversations(english),
    }
    for name, lines in files.items():
        write_lines(options.inputs / name, lines)
    mistral(options.packages).save_pretrained(options.inputs / "mistral")


if __name__ == "__main__":
    main()
