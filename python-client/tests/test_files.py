"""What the datasets library writes, posted by the command, against the data set itself, posted from Python."""

import datasets
import pytest

from batchfeed import Feed, post

WORDS = ["the", "fox", "it's", '"', "\\", "é", "\u200b", "[", "NA", "a b"]
TAGS = [f"T{number}" for number in range(12)]
CALL = {"type": "function", "function": {"name": "add", "arguments": {"terms": [1, 2], "exact": True}}}
TEMPLATE = (
    "{% for m in messages %}[{{ m.role }}]{{ m.content or '' }}"
    "{% if m.tool_calls %}{{ m.tool_calls | tojson }}{% endif %}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}[assistant]{% endif %}"
)


def classification():
    texts = ['a, "b"\r\nc', " NA ", "é/😀", "no label", "none at all", "1.0", "x\ty;z"]
    features = {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["neg", "pos"])}
    rows = datasets.Dataset.from_dict({"text": texts, "label": [1, 0, 1, -1, None, 0, 1]}, datasets.Features(features))
    return rows, {"task": "classification", "labels": ["neg", "pos"], "numbered-labels": True}, {}, 5


def tagging():
    # NumPy pads numbers to one width, and breaks a long list into lines.
    tokens = [[WORDS[(row + place) % len(WORDS)] for place in range(1 + 7 * row)] for row in range(7)]
    tags = [[(5 * place + row) % len(TAGS) for place in range(len(words))] for row, words in enumerate(tokens)]
    features = {
        "tokens": datasets.List(datasets.Value("string")),
        "ner": datasets.List(datasets.ClassLabel(names=TAGS)),
    }
    rows = datasets.Dataset.from_dict({"tokens": tokens, "ner": tags}, datasets.Features(features))
    return rows, {"task": "tagging", "labels": TAGS, "numbered-labels": True}, {"words": "tokens", "tags": "ner"}, 7


def chat():
    ask = {"role": "user", "content": 'It\'s "two"\nlines'}
    chats = [
        [ask, {"role": "assistant", "content": "No", "weight": 0}, ask, {"role": "assistant", "content": "Yes \\ é"}],
        [ask, {"role": "assistant", "content": None, "tool_calls": [CALL]}],
    ]
    return datasets.Dataset.from_dict({"messages": chats}), {"task": "causal-lm", "chat-template": "files.jinja"}, {}, 2


@pytest.mark.parametrize("kind", [classification, tagging, chat])
def test_what_datasets_writes_gives_the_batches_of_the_data_set(stack, tmp_path, kind):
    rows, keys, fields, accepted = kind()
    name = f"files-{kind.__name__}"
    (stack.folder / "files.jinja").write_text(TEMPLATE)
    rows.to_parquet(tmp_path / "a.parquet")
    rows.to_json(tmp_path / "b.json")
    rows.to_json(tmp_path / "c.json", lines=False)
    rows.to_csv(tmp_path / "d.csv")
    config = {"name": name, "tokenizer": {"path": "bytes/tokenizer.json"}, "batch": {"max-tokens": 20_000}, **keys}

    with stack.running(config):
        post(name, datasets.concatenate_datasets([rows] * 4), fields=fields, end=True, **stack.address)
        stack.command(
            "post", name, str(tmp_path), "--end", *(f"--field={field}={own}" for field, own in fields.items())
        )
        feed = Feed(name, idle_timeout=60, trainer=None, **stack.address)
        (expected,), (actual,) = list(feed), list(feed)

    assert len(expected.offsets) == 4 * accepted
    assert in_posted_order(actual) == in_posted_order(expected)


def in_posted_order(batch):
    order = sorted(range(len(batch.offsets)), key=batch.offsets.__getitem__)
    return {name: tensor[order].tolist() for name, tensor in batch.items() if hasattr(tensor, "tolist")}
