"""Posts sentences and markers to a feed."""

import threading
import weakref
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Literal

from batchfeed._ahead import pacing
from batchfeed._cluster import CLIENTS, PATIENCE_SECONDS, Cluster
from batchfeed._description import describe, read_description, trainer_group
from batchfeed._encode import encoder
from batchfeed._errors import BadSentence
from batchfeed._lookout import Lookout
from batchfeed._probe import probing
from batchfeed._progress import with_progress
from batchfeed._sender import Sender, partition_of, send_marker
from batchfeed._sentences import RowReader
from batchfeed._tables import rows_of


class Poster:
    """Posts sentences to the feed `name` as they come, from any number of threads. Make it once, and close it.

    Args:
        source: The corpus of the sentences that name none.
        fields: Your column for a field, as in {"words": "tokens"}. None in place of a column leaves the field out.
        features: A Hugging Face data set's, so that its ClassLabel numbers are posted as their names.
        chat_template: A Hugging Face tokenizer, whose template turns `messages` into `segments`.
        max_block: The seconds that `send` waits for room in a full queue.
    """

    def __init__(
        self,
        name: str,
        *,
        source: str | None = None,
        fields: Mapping[str, str | None] | None = None,
        features: Any = None,
        chat_template: Any = None,
        max_block: float = 1.0,
        bootstrap: str | None = None,
        registry: str | None = None,
        kafka_settings: Mapping[str, Any] | None = None,
        registry_settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._cluster = cluster = Cluster.at(bootstrap, registry, kafka_settings, registry_settings)
        with probing(self._cluster, trainer_group(name)) as probe:
            self._description = describe(probe, name)
            topic, partitions = self._description.sentences_topic, range(self._description.sentence_partitions)
            probe.require_permission(topic, "Write")
            # Starting at the emptiest keeps many small posts even too.
            self._first_partition = min(partitions, key=lambda partition: probe.offsets(topic, partition)[1])
        self._rows = RowReader(self._description, fields or {}, features, chat_template)
        self._encode = encoder(self._cluster, self._description)
        self._lookout = Lookout(self._description, lambda: read_description(cluster, name).labels)
        self._defaults = {} if source is None else {"source": source}
        self._max_block = max_block
        self._count = 0
        self._lock = threading.Lock()
        self._sender = Sender(self._cluster, topic)
        # A poster that is never closed still delivers, when it is dropped or the interpreter exits.
        self._close = weakref.finalize(self, self._sender.close)
        CLIENTS[self] = self._cluster.bootstrap

    def send(self, sentence: Mapping[str, Any] | str) -> None:
        """Queues a sentence, and does not wait for Kafka. If this raises, the sentence was not taken.

        Raises:
            BadSentence: It cannot be written.
            Unreachable: Kafka has refused earlier sentences, or has been unavailable until the queue was full.
        """
        self._check_usable()
        with self._lock:
            try:
                fields = self._defaults | self._rows.read(sentence)
                value = self._encode(fields)
            except ValueError as error:
                raise BadSentence(str(error)) from None
            self._lookout.see(self._count, fields)
            partition = partition_of(self._description, fields.get("id"), self._first_partition + self._count)
            self._count += 1
        with self._cluster.requests(self._description.sentences_topic):
            self._sender.send(partition, value, self._max_block)

    def flush(self) -> None:
        """Returns once Kafka has every sentence that was sent before. It sends no marker."""
        self._check_usable()
        with self._cluster.requests(self._description.sentences_topic):
            self._sender.flush()

    def mark(self, marker: Literal["end", "flush"]) -> None:
        """Follows what was sent before with a marker: "flush" closes the window, and "end" the epoch too."""
        if marker not in ("end", "flush"):
            raise ValueError(f"a marker is 'end' or 'flush', not {marker!r}")
        self.flush()
        with self._cluster.requests(self._description.sentences_topic):
            send_marker(self._cluster, self._description, marker)

    def close(self) -> None:
        """Waits as `flush` does, and gives up what Kafka has not taken by then."""
        with self._cluster.requests(self._description.sentences_topic):
            self._close()
        if not self._sender.is_inherited:
            self._lookout.finish()

    def __enter__(self) -> "Poster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_usable(self) -> None:
        if self._sender.is_inherited:
            raise RuntimeError("a Poster does not survive a fork; make one in each worker process")
        if not self._close.alive:
            raise RuntimeError("this Poster is closed")


def post(
    name: str,
    sentences: Iterable[Any] = (),
    *,
    end: bool = False,
    flush: bool = False,
    ahead: int | None = None,
    source: str | None = None,
    fields: Mapping[str, str | None] | None = None,
    chat_template: Any = None,
    progress: bool = True,
    bootstrap: str | None = None,
    registry: str | None = None,
    kafka_settings: Mapping[str, Any] | None = None,
    registry_settings: Mapping[str, Any] | None = None,
) -> int:
    """Posts sentences to the feed `name`, and returns how many once Kafka has them all.

    Args:
        sentences: Dicts with a sentence's fields, strings of text, or a pandas, Polars or Arrow table. A Hugging Face
            data set's ClassLabel numbers are posted as their names. Other keys are ignored.
        end: Follow them with an end marker, which ends the trainers' iteration.
        flush: Follow them with a flush marker, which closes the window now.
        ahead: Wait while the slowest trainer is more than this many batches behind.
        progress: Show how far it has come on standard error, if it takes more than a few seconds.
        source, fields, chat_template: As for `Poster`.
    """
    if ahead is not None and (isinstance(ahead, bool) or not isinstance(ahead, int) or ahead < 1):
        raise ValueError(f"ahead is a number of batches, 1 or more, not {ahead!r}")
    rows = rows_of(sentences)
    poster = Poster(
        name,
        source=source,
        fields=fields,
        features=getattr(sentences, "features", None),
        chat_template=chat_template,
        max_block=PATIENCE_SECONDS,
        bootstrap=bootstrap,
        registry=registry,
        kafka_settings=kafka_settings,
        registry_settings=registry_settings,
    )
    count = 0
    with poster, ExitStack() as stack:
        pace = ahead and stack.enter_context(pacing(poster._cluster, poster._description, ahead, poster.flush))
        for row in stack.enter_context(with_progress(rows, sentences, name)) if progress else rows:
            if pace:
                pace.await_turn()
            try:
                poster.send(row)
            except BadSentence as error:
                raise BadSentence(f"sentence {count}: {error}. The {count} before it were posted") from None
            count += 1
        if end or flush:
            poster.mark("end" if end else "flush")
    return count
