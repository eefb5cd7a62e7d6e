"""Who reads a feed together, and how they decide as one.

Which batches make a step needs no talk. But a timeout, a `stop()` or an error strikes one rank first, and if that rank
left while another took the step, the other would hang in its next collective. So before each step the ranks exchange a
few integers, over gloo on the CPU, which leaves a GPU's queue alone.
"""

import logging
import os
import sys
import weakref
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from batchfeed._sequence import Position

T = TypeVar("T")

_side_groups: "weakref.WeakKeyDictionary[Any, Any]" = weakref.WeakKeyDictionary()


class Vote(NamedTuple):
    """One rank's situation. In the outcome, each is true if it is for any rank."""

    failed: bool
    stopped: bool
    timed_out: bool
    waiting: bool
    needs_labels: bool
    diverged: bool = False


@dataclass(frozen=True)
class Ranks:
    rank: int
    world_size: int
    can_talk: bool
    group: Any = None

    @staticmethod
    def find(rank: int | None, world_size: int | None, group: Any) -> "Ranks":
        distributed = sys.modules.get("torch.distributed")
        if distributed and distributed.is_available() and distributed.is_initialized():
            job = distributed.get_rank(group), distributed.get_world_size(group)
            own = job if rank is None or world_size is None else (rank, world_size)
            return Ranks(own[0], own[1], can_talk=job[1] > 1 and (group is not None or own[1] == job[1]), group=group)
        if rank is None or world_size is None:
            # Under a launcher, a process that has not joined its group yet must still not take every batch.
            is_launched = "RANK" in os.environ and "WORLD_SIZE" in os.environ
            rank, world_size = (int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])) if is_launched else (0, 1)
            if not 0 <= rank < world_size:
                raise ValueError(f"the variable RANK is {rank}, but must be from 0 to WORLD_SIZE - 1, {world_size - 1}")
        return Ranks(rank, world_size, can_talk=False)

    def vote(self, own: Vote, position: Position) -> Vote:
        if not self.can_talk:
            return own
        import torch

        ballot = torch.tensor([*own[:5], *position, -position.number, -position.ends], device="cpu")
        torch.distributed.all_reduce(ballot, torch.distributed.ReduceOp.MAX, self._group())
        *flags, number, ends, least_number, least_ends = ballot.tolist()
        diverged = (number, ends) != (-least_number, -least_ends)
        return Vote._make([*map(bool, flags), diverged])

    def gather(self, own: T) -> list[T]:
        if not self.can_talk:
            return [own]
        import torch

        group = self._group()
        gathered = [own] * torch.distributed.get_world_size(group)
        torch.distributed.all_gather_object(gathered, own, group)
        return gathered

    def _group(self) -> Any:
        import torch

        if self.group is not None:
            return self.group
        world = torch.distributed.group.WORLD
        if world not in _side_groups:
            _side_groups[world] = torch.distributed.new_group(backend="gloo", timeout=_timeout_of(world))
        return _side_groups[world]


def _timeout_of(group: Any) -> timedelta | None:
    """A rank may evaluate or save for as long as the job allows. PyTorch has no public way to ask how long that is."""
    try:
        timeout: timedelta = max(group._get_backend(device).options._timeout for device in group._device_types)
    except (AttributeError, RuntimeError, ValueError):
        logging.getLogger("batchfeed").warning(
            "batchfeed: the job's timeout is unknown, so ranks wait for each other as long as gloo's default allows. "
            "For another, pass a gloo group of your own as group="
        )
        return None
    return timeout
