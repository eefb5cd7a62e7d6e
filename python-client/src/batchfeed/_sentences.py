"""A user's rows to sentences. The feed's description says which fields there are, and which it reads and needs."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from batchfeed._chat import segments_of
from batchfeed._conversation import MESSAGES, TOOLS, ConversationReader
from batchfeed._description import Description
from batchfeed._features import decoder_of
from batchfeed._joined import joined, names_in
from batchfeed._sides import SideReader, has_sides
from batchfeed._values import Reader, deeply_plain, number, plain, reader_of

# Release 0.1.0 describes no schema, and reads this one.
_FIRST_SCHEMA = files("batchfeed").joinpath("Sentence.avsc").read_text(encoding="utf-8")
_FIRST_FIELDS = [field["name"] for field in json.loads(_FIRST_SCHEMA)["fields"]]
# The field that holds the numbers which a row has under names of their own.
COLUMNS = "columns"


def schema_text(description: Description) -> str:
    return description.sentence_schema or _FIRST_SCHEMA


class RowReader:
    """Raises ValueError for a row that is no sentence. Whether a sentence suits the task is the feed's to judge."""

    def __init__(
        self, description: Description, fields: Mapping[str, str | None], features: Any, chat_template: Any
    ) -> None:
        types = {field["name"]: field["type"] for field in json.loads(schema_text(description))["fields"]}
        types.pop(COLUMNS, None)
        known = [*types, *description.columns]
        for field in fields:
            if field not in known and field not in (MESSAGES, TOOLS):
                raise ValueError(
                    f"fields= maps a sentence's field to your column, and {field!r} is none of {', '.join(known)}"
                )
        if chat_template is not None and not hasattr(chat_template, "apply_chat_template"):
            raise TypeError("chat_template takes the tokenizer that holds the template")
        reads = _FIRST_FIELDS if description.reads is None else description.reads
        # A later field is left alone unless it is read, so that a row with such a column gives what it always gave.
        self._readers = {name: reader_of(kind) for name, kind in types.items() if name in (*_FIRST_FIELDS, *reads)}
        self._minded = {*reads, *fields}
        self._description = description
        self._fields = fields
        self._chat_template = chat_template
        taken = {*reads}.difference(description.columns)
        self._sides = SideReader(taken, fields) if has_sides(taken) else None
        if self._sides is not None:
            if chat_template is not None:
                raise ValueError(f"{description.task} renders conversations in the feed; leave chat_template= out")
            self._readers = {name: reader for name, reader in self._readers.items() if name not in self._sides.fields}
        takes_messages = self._sides is None and any(MESSAGES in need for need in description.needs)
        self._conversations = ConversationReader(fields) if takes_messages and chat_template is None else None
        self._decoded = decoder_of(features)
        self._is_first = True
        # Rows mostly share their keys, so the columns are worked out only when those change.
        self._keys: tuple[Any, ...] = ()
        self._columns: list[tuple[str, Any, Reader]] = []

    def read(self, row: Any) -> dict[str, Any]:
        if not isinstance(row, Mapping):
            if not isinstance(text := plain(row), str | Mapping):
                raise ValueError(f"expected a dict such as {{'text': '...'}}, not {type(row).__name__}")
            row = {"text": text} if isinstance(text, str) else text
        if self._decoded is not None:
            row = self._decoded(row)
        if (keys := tuple(row)) != self._keys:
            self._keys = keys
            self._columns = [
                (field, column, reader)
                for field, reader in self._readers.items()
                if (column := self._column(field, row)) in row or _is_path(column)
            ]
        sentence = {}
        for field, column, reader in self._columns:
            try:
                if (value := _cell(row, column)) is not None:
                    sentence[field] = reader(column, value)
            except ValueError:
                if field in self._minded:
                    raise
        if self._description.columns and (numbers := self._numbers(row)):
            sentence[COLUMNS] = numbers
        if self._sides is not None:
            self._sides.add_to(sentence, row, lambda name: self._column(name, row), lambda column: _cell(row, column))
        if self._chat_template is not None:
            self._render(row, sentence)
        if self._conversations is not None:
            self._conversations.add_to(sentence, lambda name: _cell(row, self._column(name, row)))
        # The first half of a sentence says nothing of the other's columns.
        if self._is_first and not self._description.join:
            self._refuse_misnamed(row, sentence)
            self._is_first = False
        return sentence

    def _column(self, field: str, row: Mapping[Any, Any]) -> str | None:
        if field in self._fields:
            return self._fields[field]
        feeds_names = self._description.fields
        if field in feeds_names and _gives(row, feeds_names[field], field):
            return feeds_names[field]
        # A column that is given to one field no longer feeds its namesake.
        is_taken = field in self._fields.values() or any(
            name == field and other not in row and other not in self._fields for other, name in feeds_names.items()
        )
        return None if is_taken and field in self._readers and not self._cannot_do_without(field, row) else field

    def _cannot_do_without(self, field: str, row: Mapping[Any, Any]) -> bool:
        """Then the column feeds both, as in `fields={"id": "text"}`, since the feed would reject every row."""
        needs = () if self._description.join else self._description.needs or [["text", "words"]]
        return any(
            field in need and not any(other in row or other in self._fields for other in need if other != field)
            for need in needs
        )

    def _numbers(self, row: Mapping[Any, Any]) -> dict[str, float]:
        numbers = {}
        for name in self._description.columns:
            column = self._column(name, row)
            if (value := _cell(row, column)) is not None or (value := _cell(row, f"{COLUMNS}.{column}")) is not None:
                numbers[name] = number(column, value)
        return numbers

    def _render(self, row: Mapping[Any, Any], sentence: dict[str, Any]) -> None:
        if (messages := deeply_plain(_cell(row, self._column("messages", row)))) is None:
            return
        tools, is_inference = deeply_plain(row.get("tools")), self._description.mode == "inference"
        sentence["segments"] = segments_of(messages, self._chat_template, tools, is_inference)
        if "template_applied" in self._readers:
            sentence["template_applied"] = True
        sentence.pop("text", None)
        sentence.pop("target", None)

    def _refuse_misnamed(self, row: Mapping[Any, Any], sentence: Mapping[str, Any]) -> None:
        """Spares the user a whole data set in the rejected topic."""
        columns = ", ".join(map(repr, row))
        for column in (name for pattern in self._fields.values() for name in names_in(pattern) or [pattern]):
            if column is not None and column not in row and _cell(row, column) is None:
                raise ValueError(f"fields= names {column!r}, but the columns are {columns}")
        if {self._column(field, row) for field in (*self._readers, *self._description.columns)}.issuperset(row):
            return
        for need in self._description.needs:
            if not any(field in sentence or self._column(field, row) in row for field in need):
                is_chat = "segments" in need and "messages" in row
                fix = "chat_template=tokenizer" if is_chat else f"fields={{{need[0]!r}: COLUMN}}"
                raise ValueError(
                    f"{self._description.task} needs {need[0]!r}, but the columns are {columns}; pass {fix}"
                )


def _gives(row: Mapping[Any, Any], feeds_name: str, field: str) -> bool:
    """Whether the row has what the feed's name for a field points to. A path gives way to the field's own name."""
    paths = names_in(feeds_name) or ([] if field in row else [feeds_name])
    return feeds_name in row or any(path in row or path.partition(".")[0] in row for path in paths)


def _is_path(column: Any) -> bool:
    return isinstance(column, str) and ("." in column or "{" in column)


def _cell(row: Any, column: Any) -> Any:
    """Where the row has no such key, dots lead into nested dicts."""
    if column in row:
        return plain(row[column])
    if not _is_path(column):
        return None
    if names_in(column):
        return joined(column, lambda name: _cell(row, name))
    for key in column.split("."):
        row = row.get(key) if isinstance(row, Mapping) else None
    return plain(row)
