"""Refuses the loaders that would silently lose, repeat or misshape a feed's batches."""

import inspect
import sys
from types import FrameType

from batchfeed._errors import FeedError

NO_WORKERS = (
    "a Feed cannot be copied into another process, such as a DataLoader's worker: each copy would hand out every "
    "batch, and state_dict() would not move. Use num_workers=0; the feed already prefetches in the background"
)


def callers() -> list[FrameType]:
    """The calling function's frame, then its caller's, and so on."""
    frames = []
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        frames.append(frame)
    return frames


def refuse_unsafe_loader() -> None:
    """Neither library tells a dataset that it has been wrapped, so this looks at who is calling."""
    data = sys.modules.get("torch.utils.data")
    if data is None:
        return
    frames = callers()[1:]
    if any(caller.f_globals.get("__name__") == "accelerate.data_loader" for caller in frames):
        raise FeedError(
            "accelerate would share out this feed a second time and read ahead of its state, which loses batches. "
            "Use batchfeed.hf.FeedTrainer in place of Trainer; in your own loop, keep the feed out of "
            "accelerator.prepare() and pass device=accelerator.device"
        )
    if data.get_worker_info() is not None:
        raise FeedError(NO_WORKERS)
    fetcher = frames[1] if len(frames) > 1 else None  # The caller of Feed.__iter__.
    is_fetcher = fetcher and fetcher.f_globals.get("__name__") == "torch.utils.data._utils.fetch"
    if fetcher and is_fetcher and fetcher.f_locals.get("auto_collation"):
        raise FeedError("a feed's items are whole batches already; use DataLoader(feed, batch_size=None)")
