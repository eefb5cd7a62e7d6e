"""What a Hugging Face data set's features say of its values: a ClassLabel's number is a name, and Json is not text."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from batchfeed._values import plain

Decoder = Callable[[Any], Any]


@dataclass(frozen=True, repr=False)
class _Unreadable:
    """No field takes it, so it spoils a row only if the feed reads that column."""

    what: str

    def __repr__(self) -> str:
        return self.what


def features_in(arrow_schema: Any) -> Any:
    """Those that `datasets` notes in its Arrow tables and Parquet files."""
    return json.loads((arrow_schema.metadata or {}).get(b"huggingface", b"{}")).get("info", {}).get("features")


def decoder_of(feature: Any) -> Decoder | None:
    """None if the values are what they seem. A feature is one of that library's objects, or its JSON."""
    if isinstance(feature, list):
        return _of_items(decoder_of(feature[0])) if feature else None
    if isinstance(feature, Mapping) and not isinstance(feature.get("_type"), str):
        return _of_members({key: decoder for key, each in feature.items() if (decoder := decoder_of(each))})
    if isinstance(feature, Mapping) and feature["_type"] == "Json":  # A data set parses those itself.
        return _parsed
    get: Callable[[str], Any] = (
        feature.get if isinstance(feature, Mapping) else lambda name: getattr(feature, name, None)
    )
    if (names := get("names")) is not None:
        return lambda value: _name(names, value)
    return None if (item := get("feature")) is None else _of_items(decoder_of(item))


def _of_members(decoders: dict[Any, Decoder]) -> Decoder | None:
    def decode(value: Any) -> Any:
        if not isinstance(value := plain(value), Mapping):
            return value
        return {**value, **{key: decoder(value[key]) for key, decoder in decoders.items() if key in value}}

    return decode if decoders else None


def _of_items(decoder: Decoder | None) -> Decoder | None:
    if decoder is None:
        return None

    # Older releases store a list of dicts as a dict of lists.
    def decode(value: Any) -> Any:
        return [decoder(item) for item in value] if isinstance(value := plain(value), list) else decoder(value)

    return decode


def _name(names: list[str], value: Any) -> Any:
    """Data sets mark an example that has no label with -1."""
    value = plain(value)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return [_name(names, item) for item in value]
    if isinstance(value, int | float) and value in range(-1, len(names)):
        return None if value == -1 else names[int(value)]
    return _Unreadable(f"{value!r:.20}, beyond its ClassLabel's {len(names)} names,")


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return _Unreadable("broken JSON")
