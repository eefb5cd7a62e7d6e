"""A field that is made of several of a row's values, by a pattern such as "{title}\\n{body}"."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from batchfeed._values import reader_of

_PIECE = re.compile(r"\{\{|\}\}|\\[nt\\]|\{([^{}]+)\}")
_ESCAPES = {"{{": "{", "}}": "}", r"\n": "\n", r"\t": "\t", "\\\\": "\\"}
_text = reader_of("string")


@lru_cache(maxsize=256)
def names_in(pattern: Any) -> tuple[str, ...]:
    """Those in braces. A plain name has none."""
    return tuple(filter(None, _PIECE.findall(pattern))) if isinstance(pattern, str) else ()


def joined(pattern: str, cell: Callable[[str], Any]) -> str | None:
    """A value that the row lacks is empty. None if it lacks them all, and empty if they all are."""
    texts = {name: _text(name, value) for name in names_in(pattern) if (value := cell(name)) is not None}
    if not any(texts.values()):
        return "" if texts else None
    return _PIECE.sub(lambda piece: texts.get(piece[1], "") if piece[1] else _ESCAPES[piece[0]], pattern)
