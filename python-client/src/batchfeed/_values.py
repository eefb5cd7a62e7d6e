"""A row's values to those of Avro's types, as the `post` command reads JSON. What does not fit raises ValueError."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

# Takes the column's name, for messages, and the value.
Reader = Callable[[Any, Any], Any]

_WHOLE = re.compile(r"[+-]?\d+")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_EXAMPLES = {"string": "...", "boolean": True, "int": 1, "long": 1, "float": 0.5, "double": 0.5}


def plain(value: Any) -> Any:
    """NumPy's, PyTorch's and Arrow's values as Python's, and each library's missing value as None."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    elif hasattr(value, "as_py"):
        value = value.as_py()
    is_missing = math.isnan(value) if isinstance(value, float) else type(value).__name__ in ("NAType", "NaTType")
    return None if is_missing else value


def deeply_plain(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, Mapping):
        return {key: deeply_plain(item) for key, item in value.items()}
    return [deeply_plain(item) for item in value] if isinstance(value, list | tuple) else value


def reader_of(avro_type: Any) -> Reader:
    if isinstance(avro_type, list):
        kinds = [each for each in avro_type if each != "null"]
        return reader_of(kinds[0]) if len(kinds) == 1 else _unknown
    match avro_type["type"] if isinstance(avro_type, dict) else avro_type:
        case "string":
            return _text
        case "int":
            return _whole(bits=32)
        case "long":
            return _whole(bits=64)
        case "float" | "double":
            return number
        case "boolean":
            return _truth
        case "array":
            return _list_of(reader_of(avro_type["items"]))
        case "map":
            return _map_of(reader_of(avro_type["values"]))
        case "record":
            return _record_of(avro_type["fields"])
    return _unknown


def number(column: Any, value: Any) -> float:
    value = plain(value)
    if isinstance(value, int | float | Decimal) or (isinstance(value, str) and _NUMBER.fullmatch(value.strip())):
        return float(Decimal(value))  # float() of a huge integer would raise.
    raise ValueError(f"{column!r} holds {value!r:.60} in place of a number")


def _text(column: Any, value: Any) -> str:
    value = plain(value)
    if isinstance(value, str):
        if not value.isascii():
            value.encode()  # Refuses half of a surrogate pair.
        return value
    if isinstance(value, bool | UUID):
        return str(value).lower()
    if isinstance(value, int | float | Decimal):
        return str(Decimal(str(value)))  # Spells a number as Java's BigDecimal does.
    raise ValueError(f"{column!r} holds {value!r:.60} in place of text")


def _whole(bits: int) -> Reader:
    def read(column: Any, value: Any) -> int:
        value = plain(value)
        if not _WHOLE.fullmatch(text := str(value)) or not -(2 ** (bits - 1)) <= int(text) < 2 ** (bits - 1):
            raise ValueError(f"{column!r} holds {value!r:.60} in place of a whole number")
        return int(text)

    return read


def _truth(column: Any, value: Any) -> bool:
    if (text := str(plain(value)).lower()) not in ("true", "false"):
        raise ValueError(f"{column!r} holds {value!r:.60} in place of True or False")
    return text == "true"


def _list_of(reader: Reader) -> Reader:
    def read(column: Any, value: Any) -> list[Any]:
        if not isinstance(value := plain(value), list | tuple):
            raise ValueError(f"{column!r} must be a list, not {type(value).__name__}")
        return [reader(column, item) for item in value]

    return read


def _map_of(reader: Reader) -> Reader:
    def read(column: Any, value: Any) -> dict[str, Any]:
        if not isinstance(value := plain(value), Mapping):
            raise ValueError(f"{column!r} must be a dict, not {type(value).__name__}")
        return {_text(column, key): reader(column, item) for key, item in value.items()}

    return read


def _record_of(fields: list[dict[str, Any]]) -> Reader:
    readers = {field["name"]: reader_of(field["type"]) for field in fields}
    example = {field["name"]: _EXAMPLES.get(str(field["type"]), "...") for field in fields if "default" not in field}

    def read(column: Any, value: Any) -> dict[str, Any]:
        value = plain(value)
        if not isinstance(value, Mapping) or any(plain(value.get(name)) is None for name in example):
            raise ValueError(f"each of {column!r} must be like {example}")
        return {
            name: reader(column, value[name]) for name, reader in readers.items() if plain(value.get(name)) is not None
        }

    return read


def _unknown(column: Any, value: Any) -> Any:
    raise ValueError(f"{column!r} has a type that this client cannot write; upgrade the Python package")
