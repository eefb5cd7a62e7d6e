"""Finds a row's conversation, as the command does. It is posted as JSON, which the feed checks and renders."""

import json
import logging
from collections.abc import Callable, Mapping
from typing import Any

from batchfeed._values import deeply_plain

MESSAGES = "messages"
TOOLS = "tools"

_log = logging.getLogger("batchfeed")
_SHARE_GPT_ASSISTANTS = ("gpt", "chatgpt", "bard", "bing", "model", "assistant")


class ConversationReader:
    def __init__(self, fields: Mapping[str, str | None]) -> None:
        self._is_left_out = fields.get(MESSAGES, MESSAGES) is None
        self._is_named = fields.get(MESSAGES, MESSAGES) != MESSAGES
        self._told_of_both = False

    def add_to(self, sentence: dict[str, Any], cell: Callable[[str], Any]) -> None:
        """A row with a text of its own gives that, unless the user has named the messages."""
        if self._is_left_out:
            return
        messages = cell(MESSAGES)
        if not is_given(messages) and not self._is_named:
            messages = cell("conversations")
        if not self._is_named and (sentence.get("text", "").strip() or sentence.get("segments")):
            if isinstance(messages, list) and not self._told_of_both:
                self._told_of_both = True
                _log.warning(
                    "batchfeed: a row has both a text and a conversation, and the text is taken; "
                    "to take the conversation, pass fields={'text': None}"
                )
            return
        if not is_given(messages) and not self._is_named and isinstance(prompt := cell("prompt"), list | tuple):
            # As in TRL, only the completion is learned.
            messages = [*map(_unlearned, _objects("prompt", prompt)), *_objects("completion", cell("completion") or [])]
        if is_given(messages):
            sentence.pop("text", None)
            sentence.pop("segments", None)
            sentence[MESSAGES] = as_json(MESSAGES, messages)
        if is_given(tools := cell(TOOLS)):
            sentence[TOOLS] = as_json(TOOLS, tools)


def is_given(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None


def _unlearned(message: dict[str, Any]) -> dict[str, Any]:
    is_assistant = message.get("role") == "assistant" or str(message.get("from")).lower() in _SHARE_GPT_ASSISTANTS
    return message | {"weight": 0} if is_assistant else message


def _objects(name: str, value: Any) -> list[dict[str, Any]]:
    value = deeply_plain(value)
    if isinstance(value, list):
        value = [json.loads(each) if isinstance(each, str) and each.startswith("{") else each for each in value]
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError(f"{name!r} must be a list of dicts, not {value!r:.60}")
    return value


def as_json(name: str, value: Any) -> str:
    """A string is a table's cell, which holds the list as JSON or as Python prints it."""
    if not isinstance(value, str):
        objects = _objects(name, value)
        if name == MESSAGES and not all(each.get("role") or each.get("from") for each in objects):
            raise ValueError("each of 'messages' must be like {'role': 'user', 'content': '...'}")
        try:
            value = json.dumps(objects, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        except TypeError as error:
            raise ValueError(f"{name!r} must be plain lists, dicts, text and numbers: {error}") from None
    value.encode()  # Refuses half of a surrogate pair.
    return str(value)
