"""The progress bar of a long post."""

import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import AbstractContextManager
from typing import Any

from tqdm import tqdm

_QUIET_SECONDS = 5.0


def with_progress(rows: Iterator[Any], sentences: object, name: str) -> AbstractContextManager[Iterable[Any]]:
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    bar: AbstractContextManager[Iterable[Any]] = tqdm(
        rows,
        f"posting to {name}",
        total=len(sentences) if isinstance(sentences, Sized) else None,
        unit=" sentences",
        unit_scale=True,
        delay=_QUIET_SECONDS,
        mininterval=0.5 if is_watched else _QUIET_SECONDS,
        disable=sys.stderr is None,
    )
    return bar
