"""Finds the texts of a preference, a feedback or an embedding row, as SideJson.java does for the command."""

import ast
import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from batchfeed._conversation import MESSAGES, TOOLS, as_json, is_given
from batchfeed._values import plain, reader_of

NEGATIVES = "negatives"

_OTHER_NAMES = {"text": ("prompt", "anchor"), "target": ("completion", "positive"), NEGATIVES: ("negative",)}
_AS_MESSAGES = {"text": MESSAGES, **{field: f"{field}_messages" for field in ("target", "chosen", "rejected")}}
_NUMBERED_NEGATIVE = re.compile(r"negative_([1-9][0-9]*)")
# An answer may well be JSON, so a string is taken for messages only if it has their keys.
_MESSAGES = re.compile(
    r"""(?s)\s*\[\s*['"]?\{((?=.*?['"]role\\?['"]\s*:)(?=.*?['"](content|tool_calls)\\?['"]\s*:)"""
    r"""|(?=.*?['"]from\\?['"]\s*:\s*\\?['"](human|gpt|system)))"""
)
_TEXTS = re.compile(r"""(?s)\s*\[\s*(['"].*['"]\s*)?]\s*""")
_PRINTED_STRING = re.compile(r"""(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_text = reader_of("string")


def has_sides(reads: Collection[str]) -> bool:
    return any(name in reads for name in _OTHER_NAMES["text"])


class SideReader:
    def __init__(self, reads: Collection[str], named: Mapping[str, str | None]) -> None:
        """`reads` has the feed's fields and its other names for them; `named` is the user's `fields=`."""
        self.fields = [field for field in (*_AS_MESSAGES, NEGATIVES) if field in reads]
        self._reads = reads
        self._named = named
        self._takes_messages = "prompt" in reads

    def add_to(
        self,
        sentence: dict[str, Any],
        row: Mapping[Any, Any],
        column_of: Callable[[str], Any],
        cell: Callable[[Any], Any],
    ) -> None:
        for field in self.fields:
            given = [
                (column, value)
                for column in self._columns(field, row, column_of)
                if (value := cell(column)) is not None
            ]
            if field == NEGATIVES:
                if texts := [_text(column, item) for column, value in given for item in _items(column, value)]:
                    sentence[field] = texts
            elif given:
                column, value = given[0]
                if self._takes_messages and _is_messages(value):
                    sentence[_AS_MESSAGES[field]] = _messages(value)
                else:
                    sentence[field] = _text(column, value)
        if not self._takes_messages:
            return
        for field in (*(_AS_MESSAGES[each] for each in self.fields), TOOLS):
            if field not in sentence and is_given(value := cell(column_of(field))):
                sentence[field] = as_json(TOOLS, value) if field == TOOLS else _messages(value)
        if sentence.keys().isdisjoint(("text", MESSAGES)) and _is_messages(value := cell("conversations")):
            sentence[MESSAGES] = _messages(value)

    def _columns(self, field: str, row: Mapping[Any, Any], column_of: Callable[[str], Any]) -> list[Any]:
        """Those that may hold the field, the preferred one first."""
        if field in self._named or column_of(field) != field:
            return [column_of(field)]
        others = [name for name in _OTHER_NAMES.get(field, ()) if name in self._reads]
        if field == NEGATIVES:
            numbered = (_NUMBERED_NEGATIVE.fullmatch(str(column)) for column in row)
            others += [match[0] for match in sorted(filter(None, numbered), key=lambda match: int(match[1]))]
        return [name for name in (*others, field) if name not in self._named.values()]


def _is_messages(value: Any) -> bool:
    return bool(_MESSAGES.match(value)) if isinstance(value, str) else isinstance(value, list | tuple | Mapping)


def _messages(value: Any) -> str:
    return as_json(MESSAGES, [value] if isinstance(value, Mapping) else value)


def _items(column: Any, value: Any) -> list[Any]:
    """A table's cell may hold a list as JSON, Python or NumPy prints it, and is blank for none."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not isinstance(value, str) or not _TEXTS.fullmatch(value):
        return [value] if is_given(value) else []
    try:
        return list(json.loads(value))
    except ValueError:
        if _PRINTED_STRING.sub("", value).strip("[], \t\r\n"):
            raise ValueError(f"{column!r} holds {value!r:.60}, which is no list of texts") from None
    try:
        return [ast.literal_eval(item) for item in _PRINTED_STRING.findall(value)]
    except SyntaxError:
        raise ValueError(f"{column!r} holds {value!r:.60}, which is no list of texts") from None
