"""What a feed says of itself in its meta topic, with the changes that were made to it while it ran."""

import dataclasses
import difflib
import json
import time
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import OFFSET_BEGINNING

from batchfeed._cluster import Cluster
from batchfeed._errors import FeedError, UnknownFeed
from batchfeed._probe import Probe, probing

_FORMAT = 1
ADDED_LABELS_KEY = b"labels:"
SHARES_KEY = b"mix"


@dataclass(frozen=True)
class Description:
    """docs/topics.md gives the keys. Those with a default are missing where release 0.1.0 runs the feed."""

    name: str
    task: str
    mode: str
    packed: bool
    input: str
    fields: dict[str, str]
    sentences_topic: str
    sentence_partitions: int
    batch_partitions: int
    batches_topic_id: str
    fingerprint: str
    labels: list[str]  # The config's, then those that were added live.
    encoding: str | None = None
    sentence_schema: str | None = None
    reads: list[str] | None = None
    needs: list[list[str]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    label_fields: list[str] = field(default_factory=list)
    ignored_labels: list[str] = field(default_factory=list)
    numbered_labels: bool = False
    join: bool = False
    inputs: list[str] = field(default_factory=list)
    mix: dict[str, float] = field(default_factory=dict)  # The config's shares.
    live_shares: dict[str, float] = field(default_factory=dict)  # Those of them that have been changed since.
    meta: dict[bytes, bytes] = field(default_factory=dict, repr=False)  # All of the topic, by key.
    read_at: float = field(init=False, default_factory=time.monotonic)

    @property
    def batches_topic(self) -> str:
        return f"{self.name}.batches"

    @property
    def application(self) -> str:
        """The feed's consumer group, and the start of its internal topics' names."""
        return f"{self.name}.batchfeed"

    @property
    def meta_topic(self) -> str:
        return f"{self.name}.meta"

    @property
    def reports_topic(self) -> str:
        return f"{self.application}-reports"

    @property
    def relay_topics(self) -> list[str]:
        """The internal topics, in the order in which a record passes those that its feed has."""
        return [f"{self.application}-{relay}-repartition" for relay in ("intake", "admitted", "unnumbered")]


def trainer_group(feed: str, trainer: str = "default") -> str:
    return f"{feed}.trainer.{trainer}"


def read_description(cluster: Cluster, name: str) -> Description:
    with probing(cluster, trainer_group(name)) as probe:
        return describe(probe, name)


def describe(probe: Probe, name: str) -> Description:
    topics = probe.topics()
    if f"{name}.meta" not in topics:
        probe.require_permission(f"{name}.meta")
        stems = (topic.removesuffix(".meta") for topic in topics if topic.endswith(".meta"))
        feeds = [stem for stem in stems if f"{stem}.batches" in topics]
        nearest = difflib.get_close_matches(name, feeds, n=10, cutoff=0)
        raise UnknownFeed(
            f"there is no feed named {name!r}; the nearest on this cluster: {', '.join(nearest) or 'none'}. "
            "A feed exists once `batchfeed up` or `batchfeed run` has started with its config"
        )
    records = {record.key() or b"": record.value() for record in probe.read(f"{name}.meta", 0, OFFSET_BEGINNING)}
    values = {key: value for key, value in records.items() if value}
    if b"feed" not in values:
        raise UnknownFeed(f"the feed {name!r} has not described itself yet; wait until it prints `ready`")
    try:
        return _parse(name, values)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise FeedError(f"{name}.meta holds a description that no feed wrote ({error!r})") from None


def _parse(name: str, values: dict[bytes, bytes]) -> Description:
    described: dict[str, Any] = json.loads(values[b"feed"])
    if described["format"] != _FORMAT:
        raise FeedError(f"the feed {name!r} is of a later release than this client; upgrade the Python package")
    added = (label for key, value in values.items() if key.startswith(ADDED_LABELS_KEY) for label in json.loads(value))
    described["labels"] = list(dict.fromkeys([*described["labels"], *added]))
    described["live_shares"] = {
        pool: change["share"]
        for pool, change in json.loads(values.get(SHARES_KEY, b"{}")).items()
        if change["configured"] == described.get("mix", {}).get(pool)
    }
    described["meta"] = values
    known = {each.name for each in dataclasses.fields(Description) if each.init}
    return Description(**{key: value for key, value in described.items() if key in known})
