"""Where a Trainer's updates have come to in a feed."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from batchfeed._batch import Batch
from batchfeed._feed import Feed
from batchfeed._sequence import Position


class Progress(TrainerCallback):
    """Trainer's loader and a callback in one. A DataLoader would draw a random number, and so upset a resume."""

    def begin(self, feed: Feed, epochs: int = 0) -> None:
        self._feed = feed
        self._before = self._after = feed._loop.position  # Around the update that was taken last.
        self._taken_at = 0  # The updates that had been made by then.
        self._first_end = feed._loop.position.ends - epochs
        self._first_epoch = epochs
        self._unlogged = feed._loop.position.number
        self.is_finished = False
        self.epoch_marks: list[int] = []  # The updates made where each epoch begins and ends, if that is known.

    def trained(self, state: TrainerState) -> Position:
        """The position that goes with the weights. A checkpoint or a stop can come in the middle of an update."""
        return self._after if state.global_step > self._taken_at else self._before

    def epochs(self, state: TrainerState) -> int:
        return self.trained(state).ends - self._first_end

    def since_last_log(self, state: TrainerState) -> dict[str, int]:
        """The batches that all ranks have trained since this was last asked."""
        first, self._unlogged = self._unlogged, self.trained(state).number
        return {"first_batch": first, "last_batch": self._unlogged - 1} if first < self._unlogged else {}

    def saved(self, state: TrainerState) -> dict[str, Any]:
        return {"feed": self._feed._loop.state_at(self.trained(state)), "epochs": self.epochs(state)}

    def __iter__(self) -> Iterator[Batch]:
        # Trainer gives up at an empty epoch, as follows a checkpoint made at an epoch's last step.
        is_empty = True
        while is_empty and not self._feed.stopped and not self.is_finished and not self._has_all_epochs():
            for batch in self._feed:
                is_empty = False
                yield batch

    def take(self, epoch: Iterator[Batch], count: int, state: TrainerState) -> list[Batch]:
        """One update's batches. Those of an update that `stop()` cut short are left for the resumed run."""
        self._before = self._after = self.trained(state)
        self._taken_at = state.global_step
        batches = list(itertools.islice(epoch, count))
        if self._feed.stopped:
            return []
        self._after = self._feed._loop.position
        if not batches:
            self._before = self._after
        return batches

    def give_back(self, state: TrainerState) -> bool:
        """Lets the batches of an unfinished update come again, and says whether there were any."""
        self._before = self._after = self.trained(state)
        is_ahead = self._feed._loop.position != self._before
        if is_ahead:
            self._feed._loop.return_to(self._before)
        return is_ahead

    def pass_ends(self, epochs: int) -> None:
        """Trainer stops at its last update, before the end marker, which a later run would take for an epoch."""
        for _ in range(self._first_end + epochs - self._feed._loop.position.ends):
            next(iter(self._feed), None)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        marks = self.epoch_marks
        if marks:
            state.epoch = float(self._first_epoch + np.interp(state.global_step, marks, range(len(marks))))
        else:
            state.epoch = float(self.epochs(state))

    def on_epoch_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **more: Any) -> None:
        if self.give_back(state):
            more["model"].zero_grad()
        self.on_step_end(args, state, control)
        if self._has_all_epochs():
            control.should_training_stop = True
            control.should_save |= args.save_strategy == "steps" and state.global_step < state.max_steps
        if self._feed.stopped:
            control.should_training_stop = True
            control.should_evaluate = False
            control.should_save = True

    def _has_all_epochs(self) -> bool:
        """They can end before `max_steps`, if batches have been forgotten since their steps were counted."""
        return 0 < len(self.epoch_marks) <= self._feed._loop.position.ends - self._first_end - self._first_epoch + 1
