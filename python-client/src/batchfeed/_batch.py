"""One step's tensors, and where their rows came from."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Place = tuple[str, int, int]


class Batch(dict[str, Any]):
    """A model's keyword arguments: `model(**batch)`. Everything else about the batch is an attribute.

    `ids`, `sources`, `drawn`, `inputs`, `partitions`, `offsets`, `parts` and `lengths` have an item for each row, or in
    a packed batch for each document. Where a sentence has several tensor rows, as a preference does, they have one item
    for the sentence.

    The tensors of the config's `columns` are in `columns`. `batch[name]` finds them too, but they are not among the
    keys, so `**batch` keeps them from a model that has no such argument.
    """

    def __init__(
        self,
        inputs: Mapping[str, Any],
        *,
        record: Mapping[str, Any],
        weight: float,
        word_axis: int,
        columns: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(inputs)
        self.columns = dict(columns or {})
        rows = len(record["ids"])
        self.number: int = record["number"]
        self.fingerprint: str = record["fingerprint"]
        self.ids: list[str | None] = record["ids"]
        self.sources: list[str | None] = record.get("sources") or [None] * rows
        self.drawn: list[bool] = record.get("drawn") or [False] * rows
        self.inputs: list[str | None] = record.get("inputs") or [None] * rows
        self.label_count: int = record.get("label_count") or 0
        self.partitions: list[int] = record["partitions"]
        self.offsets: list[int] = record["offsets"]
        self.parts: list[int] = record["parts"]
        self.lengths: list[int] = record["lengths"]
        self.strings: dict[str, list[list[str]]] = record["strings"]
        self.padding: int = record["padding"]
        self.truncated: int = record["truncated"]
        self.target_count: int = record["target_count"]
        self.weight = weight
        self._word_axis = word_axis  # Counted on the host, so that pooling never waits for the device.
        self._after: tuple[int, int] | None = None  # The feed's position after this step.

    def __missing__(self, name: str) -> Any:
        return self.columns[name]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self.columns

    def get(self, name: str, default: Any = None, /) -> Any:
        return super().get(name, self.columns.get(name, default))

    def pop(self, name: str, /, *default: Any) -> Any:
        return super().pop(name, *((self.columns.pop(name),) if name in self.columns else default))

    def to(self, device: Any, non_blocking: bool = True) -> "Batch":
        """A copy with its tensors on `device`. Those bound for a CUDA device go through pinned memory."""
        import torch

        device = torch.device(device)

        def move(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return value
            is_upload = device.type == "cuda" and value.device.type == "cpu"
            return (value.pin_memory() if is_upload else value).to(device, non_blocking=non_blocking and is_upload)

        return self._mapped(move)

    def _mapped(self, change: Callable[[Any], Any]) -> "Batch":
        changed = copy.copy(self)
        changed.update({name: change(value) for name, value in self.items()})
        changed.columns = {name: change(value) for name, value in self.columns.items()}
        return changed

    def _places(self) -> list[Place]:
        """Each row's position. The feed's own sentences topic sorts before the inputs."""
        return list(zip((each or "" for each in self.inputs), self.partitions, self.offsets, strict=True))

    def mean_pooling(self) -> Any:
        """[B, W, T] float32, with 1/n on each of a word's n pieces: `batch.mean_pooling() @ hidden` is [B, W, H]."""
        pieces = _as_float(self._pieces().swapaxes(1, 2))
        return pieces / pieces.sum(2)[:, :, None].clip(1)

    def first_pooling(self) -> Any:
        """[B, T, W] float32, with 1 at each word's first piece."""
        pieces = self._pieces()
        pieces[:, 1:] = pieces[:, 1:] & ~pieces[:, :-1]
        return _as_float(pieces)

    def _pieces(self) -> Any:
        """[B, T, W]: whether the token is a piece of the word."""
        if "word_index" not in self:
            raise KeyError("pooling needs word_index; add it to `tensors:` in the feed's config")
        index = self["word_index"]
        if isinstance(index, np.ndarray):
            words: Any = np.arange(self._word_axis)
        else:
            import torch

            words = torch.arange(self._word_axis, device=index.device)
        return index.reshape(index.shape[0], -1, 1) == words

    def __repr__(self) -> str:
        shapes = (f"{name}={list(value.shape) if hasattr(value, 'shape') else value}" for name, value in self.items())
        return f"Batch({self.number}{'' if self.weight else ', filler'}, {', '.join(shapes)})"


def _as_float(mask: Any) -> Any:
    return mask.astype(np.float32) if isinstance(mask, np.ndarray) else mask.float()
