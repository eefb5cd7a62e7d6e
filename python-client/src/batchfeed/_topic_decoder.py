"""A posted record's bytes to its sentence, as SentenceDecoder.java reads them."""

import dataclasses
import json
from typing import Any

from confluent_kafka import Message

from batchfeed._cluster import Cluster
from batchfeed._conversation import MESSAGES, TOOLS
from batchfeed._description import Description
from batchfeed._registered import RegisteredTopic
from batchfeed._sentences import COLUMNS, RowReader

Sentence = dict[str, Any]

_WIRE_HEADER = 5


def flattened(record: dict[str, Any]) -> Sentence:
    """A sentence of the feed's own schema, in the form that `trace --json` gives."""
    sentence = {field: value for field, value in record.items() if value is not None}
    parsed = {field: json.loads(sentence[field]) for field in (MESSAGES, TOOLS) if field in sentence}
    columns: Sentence = sentence.pop(COLUMNS, {})
    return sentence | parsed | columns


class TopicDecoder:
    def __init__(self, cluster: Cluster, description: Description, form: dict[str, Any]) -> None:
        self._form = form
        names = form["fields"]
        labels = names.get("labels", "labels") if "labels" in (description.reads or ()) else None
        self._registered = RegisteredTopic(cluster, form["topic"], form["input"], form.get("context"), labels)
        # As with a join, no row is refused for the columns that it lacks.
        self._rows = RowReader(dataclasses.replace(description, fields={}, join=True), names, None, None)

    def decode(self, message: Message, ids: set[str] | None) -> Sentence | None:
        """None for a marker or a record that the feed rejects as unreadable, and maybe for one with none of the ids."""
        if not (value := message.value()):
            return None
        try:
            if self._form["input"] == "text":
                sentence: Sentence | None = {"text": value.decode("utf-8-sig")}
            elif self._form["input"] == "json":
                sentence = self._from_row(json.loads(value[_WIRE_HEADER:] if value[0] == 0 else value))
            elif (framed := self._registered.framed(message)) is None:
                return None
            elif not framed.writer.is_own:
                sentence = self._from_row(framed.read())
            elif ids is not None and len(ids) == 1 and next(iter(ids)).encode() not in value:
                return None
            else:
                sentence = flattened(framed.read())
        except (ValueError, LookupError, EOFError, RecursionError):
            return None
        source = self._form.get("source")
        return sentence if sentence is None or source is None else sentence | {"source": source}

    def _from_row(self, row: Any) -> Sentence | None:
        return flattened(self._rows.read(row)) if isinstance(row, dict) else None
