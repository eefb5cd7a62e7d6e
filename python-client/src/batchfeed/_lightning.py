"""Keeps a feed's state right under Lightning, which fetches a batch before it has trained the one it holds."""

import logging
import weakref
from types import FrameType
from typing import Any

from batchfeed._errors import StateMismatch
from batchfeed._loaders import callers
from batchfeed._sequence import Position


class LightningLoop:
    """The `fit` that is reading a feed."""

    def __init__(self, fit: Any, fetcher: Any) -> None:
        self._trainer = weakref.ref(fit.trainer)
        self._updates: int = fit.trainer.global_step
        self._updated: Position | None = None
        self._is_manual = not fit.trainer.lightning_module.automatic_optimization
        self._is_resumed = fit.trainer.ckpt_path is not None and self._updates > 0
        loaders = fetcher.combined_loader.flattened
        self._saves_state = any(hasattr(each, "state_dict") or hasattr(each, "is_saved_elsewhere") for each in loaders)
        self._unloaded: list[Any] = getattr(fit, "_combined_loader_states_to_load", [])
        # With no length to go by, it looks ahead to learn which batch is the last.
        self.reads_ahead = getattr(fetcher, "prefetch_batches", 0) > 0 and fetcher.length is None

    @staticmethod
    def find() -> "LightningLoop | None":
        frames = callers()
        fetcher, fit = _self_in(frames, "loops.fetchers"), _self_in(frames, "loops.fit_loop")
        return None if fetcher is None or fit is None or not fit.trainer.training else LightningLoop(fit, fetcher)

    def state_to_load(self, name: str, is_placed: bool) -> Any:
        """Lightning saves a loader's state at an epoch's end too, but does not load that one.

        `is_placed` says that the position has been chosen, by a state or by `start`.
        """
        for state in self._unloaded:
            if state.get("feed") == name:
                self._unloaded.remove(state)
                return state
        if self._is_resumed and not is_placed:
            raise StateMismatch(
                f"Lightning is resuming, but has not restored the position in {name}, so batches would be repeated or "
                "skipped. Give it the Feed itself, not a DataLoader. For this checkpoint, pass start= a batch's number"
            )
        if self._updates == 0 and not self._saves_state:
            logging.getLogger("batchfeed").warning(
                "batchfeed: Lightning cannot save the position in %s through a DataLoader; give it the Feed itself",
                name,
            )
        return None

    def skip(self, before: Position, after: Position) -> None:
        """A batch that is not handed out waits for no optimizer step."""
        if self.trained(before) == before:
            self._updated = after

    def trained(self, position: Position) -> Position:
        """The position after the last optimizer step, given the one after the last batch that was handed to a step.

        A checkpoint can fall between the two: while gradients accumulate, or on an exception.
        """
        trainer = self._trainer()
        updates = self._updates if trainer is None else trainer.global_step
        has_stepped = trainer is None or updates != self._updates or self._is_manual
        if self._updated is None or has_stepped or position.number == self._updated.number:
            self._updated, self._updates = position, updates
        return self._updated


def _self_in(frames: list[FrameType], module: str) -> Any:
    names = (f"lightning.pytorch.{module}", f"pytorch_lightning.{module}")
    return next((frame.f_locals.get("self") for frame in frames if frame.f_globals.get("__name__") in names), None)
