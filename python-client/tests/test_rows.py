"""How rows become sentences, with no broker."""

import dataclasses
import json
import logging
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import samples
from scripted import SCHEMAS

from batchfeed._description import Description
from batchfeed._label_numbers import meant
from batchfeed._lookout import Lookout
from batchfeed._sentences import RowReader
from batchfeed._tables import rows_of

SHARED = json.loads(Path(__file__).with_name("row_cases.json").read_text())
SCHEMA = (SCHEMAS / "Sentence.avsc").read_text()
INTENTS = {"reads": ["id", "text", "label"], "needs": [["text"], ["label"]], "label_fields": ["label"]}
CAUSAL = {"reads": ["text", "target", "segments", "template_applied"], "needs": [["text", "segments"]]}


def described(**keys):
    fixed = ("feed", "a-task", "train", False, "avro", {}, "feed.sentences", 1, 1, "topic", "print", ["a", "b"])
    return Description(*fixed, **{"sentence_schema": SCHEMA, **keys})


def read(rows, fields=None, chat_template=None, feeds_fields=None, **keys):
    reader = RowReader(
        dataclasses.replace(described(**keys), fields=feeds_fields or {}), fields or {}, None, chat_template
    )
    return [reader.read(row) for row in rows_of(rows)]


@pytest.mark.parametrize("case", SHARED["cases"], ids=lambda case: case["row"])
def test_a_row_is_read_as_the_command_reads_it(case):
    feed = SHARED["feeds"][case["feed"]]
    keys = {"reads": feed["reads"], "columns": feed["columns"], "fields": case.get("fields")}
    keys["feeds_fields"] = feed.get("fields")
    if case["sentence"] is None:
        with pytest.raises(ValueError, match=r"in place of|must be|surrogates"):
            read([json.loads(case["row"])], **keys)
    else:
        (sentence,) = read([json.loads(case["row"])], **keys)
        numbers = sentence.pop("columns", {})
        lists = {name: json.loads(value) for name, value in sentence.items() if name.endswith(("messages", "tools"))}
        assert sentence | numbers | lists == case["sentence"]


def test_a_field_that_this_client_never_heard_of_is_posted_if_the_feed_reads_it():
    schema = json.loads(SCHEMA)
    schema["fields"] += [
        {"name": "hints", "type": ["null", {"type": "array", "items": "string"}], "default": None},
        {"name": "views", "type": ["null", "long"], "default": None},
        {"name": "image", "type": ["null", "bytes"], "default": None},
    ]
    row = {"text": "t", "wrong": np.array(["x", "y"]), "views": 2**40, "image": b""}
    keys = {"fields": {"hints": "wrong"}, "sentence_schema": json.dumps(schema)}
    assert read([row], reads=["text"], **keys) == [{"text": "t"}]
    assert read([row], reads=["hints", "views"], **keys) == [{"text": "t", "hints": ["x", "y"], "views": 2**40}]
    with pytest.raises(ValueError, match="upgrade the Python package"):
        read([row], reads=["image"], **keys)


def test_a_feed_of_the_first_release_gets_only_its_own_fields():
    rows = [{"text": "t", "labels": ["a"]}, {"messages": [{"role": "user", "content": "A"}]}]
    first, second = read(rows, chat_template=samples.byte_level(), sentence_schema=None)
    assert (first, list(second)) == ({"text": "t"}, ["segments"])


def test_halves_pass_only_with_join():
    halves = [{"id": 1, "intent": "a", "agent": "kim"}, {"id": 1, "body": {"text": "t"}}]
    fields = {"label": "intent", "text": "body.text"}
    assert read(halves, fields, join=True, **INTENTS) == [{"id": "1", "label": "a"}, {"id": "1", "text": "t"}]
    with pytest.raises(ValueError, match="a-task needs 'text'"):
        read(halves, {"label": "intent"}, **INTENTS)


COLUMNS = {"text": ["x", "y", "z"], "label": [1, None, 0], "words": [["x"], ["y"], None]}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns, index=[5, 5, 1]).convert_dtypes(),
        lambda columns: pa.table(columns).to_pandas(),
        lambda columns: (pd.DataFrame(columns).convert_dtypes().iloc[start : start + 2] for start in (0, 2)),
        lambda columns: pd.Series(pa.table(columns).to_pylist()),
        pa.table,
        pa.record_batch,
        lambda columns: pa.table(columns).to_reader(max_chunksize=2),
        lambda columns: datasets.Dataset.from_dict(columns).with_format("arrow"),
    ],
    ids=range(9),
)
def test_a_table_is_read_by_its_rows(table):
    assert read(table(COLUMNS), **INTENTS) == [
        {"text": "x", "label": "1", "words": ["x"]},
        {"text": "y", "words": ["y"]},
        {"text": "z", "label": "0"},
    ]


@pytest.mark.parametrize("column", [pd.Series, np.array, pa.array, lambda texts: pa.chunked_array([texts])])
def test_a_column_is_read_as_texts(column):
    assert read(column(["x", "y"]), **CAUSAL) == [{"text": "x"}, {"text": "y"}]


def test_fields_are_joined_as_the_command_joins_them():
    rows = [{"a": {"b": 1.5}, "c": None}, {"c": ""}, {"target": "t"}]
    pattern = r"{{{a.b}}}\t$1\\n{c}"
    expected = [{"text": "{1.5}\t$1\\n"}, {"text": ""}, {"target": "t"}]
    assert read(rows, {"text": pattern}, **CAUSAL) == expected
    with pytest.raises(ValueError, match="fields= names 'inptu'"):
        read([{"input": "x"}], {"text": "{input}{inptu}"}, **CAUSAL)
    feeds = RowReader(dataclasses.replace(described(**CAUSAL), fields={"text": "{q}? {c}"}), {}, None, None)
    assert feeds.read({"q": "Why", "c": 2}) == {"text": "Why? 2"}


@pytest.mark.parametrize(
    ("posted", "labels", "numbered", "label"),
    [
        ("1.0", ["1"], False, "1"),
        ("2", ["2.0"], False, "2.0"),
        ("1", ["a", "b"], True, "b"),
        ("1", ["a", "b"], False, "1"),
    ],
)
def test_a_number_stands_for_the_label_that_the_feed_takes_it_for(posted, labels, numbered, label):
    assert meant(posted, dataclasses.replace(described(), labels=labels, numbered_labels=numbered)) == label


def test_a_long_frame_loses_no_row():
    texts = [str(index) for index in range(2500)]
    for table in (pd.DataFrame, pa.table):
        assert [each["text"] for each in read(table({"text": texts}), **CAUSAL)] == texts


def test_what_would_be_read_by_its_names_or_cells_is_refused():
    class LazyFrame(list):
        columns = ("text",)

    with pytest.raises(TypeError, match="put a single one in a list"):
        read(COLUMNS)
    with pytest.raises(TypeError, match="one row of a frame"):
        read(pd.DataFrame(COLUMNS).iloc[0])
    with pytest.raises(TypeError, match="cannot read the rows of a LazyFrame"):
        read(LazyFrame(["text"]))
    with pytest.raises(ValueError, match="several columns named 'text'"):
        read(pd.DataFrame([["x", "y"]], columns=["text", "text"]))


@pytest.mark.parametrize(
    ("keys", "sentences", "warnings"),
    [
        (INTENTS, [{"text": "t", "label": "a"}, {"text": "t", "label": "added"}], []),
        (INTENTS, [{"text": "t", "label": "a"}, {"text": "t"}, {"label": "a"}], ["sentence 1 has no 'label'"]),
        (INTENTS, [{"text": "t", "label": "c"}, {"text": "t", "label": "d"}], ["sentence 0 has the label 'c'"]),
        (INTENTS | {"join": True}, [{"id": "1", "text": "t"}, {"label": "a"}], ["sentence 1 has no 'text'"]),
        (INTENTS | {"columns": ["weight"]}, [{"text": "t", "label": "a"}], ["has no 'weight'"]),
        ({"label_fields": ["tags"], "ignored_labels": ["_"]}, [{"tags": ["a", "_"]}, {"tags": ["c"]}], ["label 'c'"]),
        ({"reads": ["labels"]}, [{"labels": []}, {"labels": ["a", "c"]}], ["sentence 1 has the label 'c'"]),
        (CAUSAL, [{"text": "t", "target": ""}, {"segments": [{}]}, {"text": "t", "target": "u"}], []),
        (CAUSAL, [{"text": "t", "target": "u"}] * 2000 + [{"text": "t"}] * 2, ["(sentence 2000 is the first"]),
        (CAUSAL | {"reads": ["text"]}, [{"text": "t"}, {"text": "t", "target": "u"}], []),
    ],
    ids=range(10),
)
def test_what_would_be_rejected_or_mislearned_is_warned_of_once(keys, sentences, warnings, caplog):
    lookout = Lookout(described(**keys), lambda: ["a", "b", "added"])
    with caplog.at_level(logging.WARNING, "batchfeed"):
        for index, sentence in enumerate(sentences):
            lookout.see(index, sentence)
        lookout.finish()
    assert all(part in message for part, message in zip(warnings, caplog.messages, strict=True))


@pytest.mark.parametrize("shape", [list, lambda rows: pa.Table.from_pylist(rows).to_pandas()])
def test_a_turn_of_weight_zero_is_not_learned(shape):
    messages = [
        {"role": "user", "content": "A"},
        {"role": "assistant", "content": "B", "weight": 0},
        {"role": "user", "content": "C"},
        {"role": "assistant", "content": "D", "weight": 1},
    ]
    tokenizer = samples.byte_level()
    (sentence,) = read(shape([{"messages": messages}]), chat_template=tokenizer, **CAUSAL)
    segments = sentence["segments"]
    assert "".join(each["text"] for each in segments) == tokenizer.apply_chat_template(messages, tokenize=False)
    assert [each["text"] for each in segments if each["train"]] == ["D</s>\n"]


def test_a_column_feeds_its_namesake_too_only_if_the_feed_needs_that():
    row = {"text": "t", "label": "a", "source": "s"}
    assert read([row], {"id": "text", "source": "label"}, **INTENTS) == [row | {"id": "t", "source": "a"}]
    assert read([row], {"label": "source"}, **INTENTS) == [{"text": "t", "label": "s"}]
    assert read([row], {"id": "text"}, join=True, **INTENTS) == [{"id": "t", "label": "a", "source": "s"}]
