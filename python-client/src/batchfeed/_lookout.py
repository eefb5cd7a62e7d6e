"""Warns of what the feed will make of a post, as far as its description tells."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from batchfeed._description import Description
from batchfeed._errors import FeedError
from batchfeed._label_numbers import advice_on, meant
from batchfeed._sentences import COLUMNS
from batchfeed._warn_once import WarnOnce

# A mistake in the options shows early, so only the beginning is judged.
_FIRST = 1000


def labels_of(sentence: Mapping[str, Any], description: Description) -> Iterator[str]:
    """Those that the feed looks up in its labels."""
    for field in description.label_fields or {"labels"}.intersection(description.reads or ()):
        value = sentence.get(field) or ()
        names = (meant(each, description) for each in ([value] if isinstance(value, str) else value))
        yield from (name for name in names if name not in description.ignored_labels)


class Lookout:
    """Gives each kind of warning once."""

    def __init__(self, description: Description, newest_labels: Callable[[], Iterable[str]]) -> None:
        self._newest_labels = newest_labels
        self._description = description
        self._labels = set(description.labels)
        self._met = set(description.labels)
        self._looks = ThreadPoolExecutor(1, "batchfeed-lookout")  # A send must not wait for Kafka.
        self._last_look: Future[None] | None = None
        self._warn = WarnOnce()
        is_optional = "target" in (description.reads or ()) and all(need[0] != "target" for need in description.needs)
        self._watches_targets = is_optional and not description.join
        self._first_has_target: bool | None = None

    def see(self, index: int, sentence: Mapping[str, Any]) -> None:
        if index < _FIRST:
            self._check_fields(index, sentence)
            self._check_labels(index, sentence)
        if self._watches_targets and not sentence.get("segments") and "messages" not in sentence:
            self._check_target(index, "target" in sentence)

    def finish(self) -> None:
        """Waits for the warnings that are on their way."""
        if self._last_look is not None:
            self._last_look.result()

    def _check_fields(self, index: int, sentence: Mapping[str, Any]) -> None:
        if self._description.join and "id" in sentence:
            return
        present = {*sentence, *sentence.get(COLUMNS, ())}
        for need in (*self._description.needs, *([name] for name in self._description.columns)):
            if present.isdisjoint(need):
                self._warn(
                    f"sentence {index} has no {need[0]!r}, so the feed will reject it and any like it; "
                    f"if your column has another name, pass fields={{{need[0]!r}: COLUMN}}",
                    kind="missing-field",
                )

    def _check_labels(self, index: int, sentence: Mapping[str, Any]) -> None:
        for label in labels_of(sentence, self._description):
            if label not in self._met:
                self._met.add(label)
                with suppress(RuntimeError):  # The interpreter is exiting.
                    self._last_look = self._looks.submit(self._look_again, index, label)

    def _look_again(self, index: int, label: str) -> None:
        """The label may have been added since the last look."""
        if "unknown-label" in self._warn.given or label in self._labels:
            return
        with suppress(FeedError):
            self._labels = set(self._newest_labels())
        if label not in self._labels:
            fix = advice_on(label, self._description)
            self._warn(
                f"sentence {index} has the label {label!r:.60}, which the feed lacks, "
                f"so the feed will reject it and any like it{fix}",
                kind="unknown-label",
            )

    def _check_target(self, index: int, has_target: bool) -> None:
        if self._first_has_target is None:
            self._first_has_target = has_target
        elif has_target != self._first_has_target:
            self._warn(
                f"only some sentences have a 'target' (sentence {index} is the first to differ); "
                "of those that have none, the whole text is learned",
                kind="target",
            )
