"""What the trainers of TRL and of sentence-transformers have in common on a feed."""

from typing import Any, ClassVar

from batchfeed._batch import Batch
from batchfeed._errors import FeedError
from batchfeed._feed import Feed
from batchfeed._hf_options import refuse_ignored_options
from batchfeed._ids import require_same_tokens
from batchfeed._warn_once import WarnOnce
from batchfeed.hf import FeedTrainer


class LibraryFeedTrainer(FeedTrainer):
    """Comes before the library's trainer among a class's bases."""

    _task: ClassVar[str]

    def __init__(self, *positional: Any, **keywords: Any) -> None:
        self._warn_once = WarnOnce()
        super().__init__(*positional, **keywords)
        if isinstance(self.train_dataset, Feed):
            require_same_tokens(self.train_dataset, getattr(self.processing_class, "tokenizer", self.processing_class))

    def _constructor_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        feed, evaluation = given.get("train_dataset"), given.get("eval_dataset")
        if feed is not None and not isinstance(feed, Feed):
            raise FeedError(f"train_dataset must be a Feed, and is a {type(feed).__name__}")
        for each in (feed, *(evaluation.values() if isinstance(evaluation, dict) else [evaluation])):
            if isinstance(each, Feed):
                self._require_task(each)
        refuse_ignored_options(given.get("args"), given, is_packed=feed is not None and feed._loop.description.packed)
        return super()._constructor_arguments(given)

    def _shared_out(self, feed: Feed) -> Feed:
        self._require_task(feed)
        return super()._shared_out(feed)

    def _loss_terms(self, batch: Batch) -> int:
        return len(batch.ids)

    def _require_task(self, feed: Feed) -> None:
        if feed._loop.description.task != self._task:
            raise FeedError(
                f"{self._stock.__name__} needs a feed with `task: {self._task}`, "
                f"and {feed.name} has {feed._loop.description.task}"
            )
