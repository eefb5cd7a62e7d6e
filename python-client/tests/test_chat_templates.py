"""The feed's template engine against transformers, on the templates of the installed trl and on random ones."""

import json
import os
import subprocess
from collections import Counter
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import chats
import pytest
import random_templates
import samples
from local_stack import BATCHFEED
from transformers.utils import chat_template_utils

# Python warns of some of the code that Jinja makes of a random template.
pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore:invalid escape")

NOW = datetime(2024, 2, 29)
TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}
ROWS = chats.PLAIN | chats.WITH_TOOLS
RANDOM = random_templates.random_templates(
    int(os.environ.get("RANDOM_TEMPLATES", "600")), int(os.environ.get("RANDOM_SEED", "1"))
)


class Case(NamedTuple):
    """`expected` is None where transformers raises, and the feed's results are dicts where it refuses."""

    template: str
    source: str
    name: str
    expected: list
    marked: list | None
    texts: list
    segments: Any

    @property
    def learned(self):
        return [each["text"] for each in self.segments if each["train"]]


@pytest.fixture(scope="module")
def cases():
    folder = Path(find_spec("trl").origin).with_name("chat_templates")
    jobs = [(path.stem, path.read_text(encoding="utf-8"), ROWS) for path in sorted(folder.glob("*.jinja"))]
    assert len(jobs) > 100
    jobs += [("random", source, {"random": random_templates.ROW}) for source in RANDOM]
    results = iter(rendered_by_the_feed(jobs))
    tokenizer = samples.byte_level()

    def expected(source, row, prompts):
        try:
            return tokenizer.apply_chat_template(
                row["messages"], row.get("tools"), chat_template=source, add_generation_prompt=prompts, tokenize=False
            )
        except Exception:  # A template may raise anything.
            return None

    def case(template, source, name, row):
        *texts, segments = next(results)
        wanted = [expected(source, row, prompts) for prompts in (False, True)]
        marked = marked_texts(source, row) if "endgeneration" in source and wanted[0] else None
        return Case(template, source, name, wanted, marked, texts, segments)

    with mock.patch.object(chat_template_utils, "datetime", mock.Mock(now=lambda: NOW)):
        return [case(template, source, *named) for template, source, rows in jobs for named in rows.items()]


def marked_texts(source, row):
    (text,), (blocks,) = chat_template_utils.render_jinja_template(
        [row["messages"]], row.get("tools"), chat_template=source, return_assistant_tokens_mask=True, **TOKENS
    )
    return [text[start:end] for start, end in blocks if start < end]


def rendered_by_the_feed(jobs):
    subprocess.run([BATCHFEED, "--version"], check=True, capture_output=True)  # Builds the jar if it must.
    jar = BATCHFEED.parents[1] / "streams-app" / "target" / "lib" / "batchfeed.jar"
    templates = [{"source": source, "rows": list(rows.values())} for _, source, rows in jobs]
    job = json.dumps({"date": NOW.date().isoformat(), "tokens": TOKENS, "templates": templates})
    call = ["java", "-XX:TieredStopAtLevel=1", "-cp", jar, Path(__file__).with_name("RenderChats.java")]
    return json.loads(subprocess.run(call, input=job.encode(), stdout=subprocess.PIPE, check=True).stdout)


def test_no_text_differs_in_silence(cases):
    differing = [
        (case.template, case.source[-400:], case.name, text, expected)
        for case in cases
        for text, expected in zip(case.texts, case.expected, strict=True)
        if isinstance(text, str) and text != expected
    ]
    assert differing[:3] == []


@pytest.mark.parametrize(("names", "least"), [(chats.PLAIN, 0.95), (chats.WITH_TOOLS, 0.9), (["random"], 0.8)])
def test_few_templates_are_refused(cases, names, least):
    for name in names:
        exact = Counter(case.texts == case.expected for case in cases if case.name == name and all(case.expected))
        print(f"{name}: {exact[True]} of {exact.total()} exact")
        assert exact.total() > 50
        assert exact[True] >= least * exact.total()


def test_generation_blocks_are_learned_where_transformers_marks_them(cases):
    marked = [case for case in cases if case.marked is not None and isinstance(case.texts[0], str)]
    assert len(marked) > 300
    for case in marked:
        assert case.learned == case.marked, (case.template, case.name)


@pytest.mark.parametrize(("names", "least"), [(chats.PLAIN, 0.95), (chats.WITH_TOOLS, 0.9)])
def test_elsewhere_all_that_the_assistant_says_is_learned_and_nothing_that_others_say(cases, names, least):
    for name in names:
        rendered = [each for each in cases if each.name == name and "endgeneration" not in each.source]
        rendered = [case for case in rendered if isinstance(case.texts[0], str)]
        found = [case for case in rendered if isinstance(case.segments, list)]
        print(f"{name}: the turns of {len(found)} of {len(rendered)} found")
        for case in found:
            text, learned = case.texts[0], "".join(case.learned)
            assert "".join(each["text"] for each in case.segments) == text
            for word in ("Answered", "Called", "Thought"):
                assert learned.count(word) == text.count(word), (case.template, name, case.segments)
            for word in ("Instructed", "Asked", "Offered", "Returned", "assistant\n", "user\n"):
                assert word not in learned, (case.template, name, case.segments)
        assert len(found) >= least * len(rendered)
