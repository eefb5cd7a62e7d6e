"""A trainer's saved position."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from batchfeed._cluster import Cluster
from batchfeed._description import Description, describe, trainer_group
from batchfeed._errors import FingerprintChanged, PositionLost, StateMismatch
from batchfeed._probe import probing
from batchfeed._sequence import Position, Sequence

_FORMAT = 1


@dataclass(frozen=True)
class State:
    feed: str
    topic_id: str
    fingerprint: str
    number: int
    ends: int
    label_count: int | None = None  # The labels that the trainer knew of. Release 0.1.0 saved none.

    @property
    def position(self) -> Position:
        return Position(self.number, self.ends)

    def to_dict(self) -> dict[str, Any]:
        return {"format": _FORMAT, **asdict(self)}

    def require_resumable(self, cluster: Cluster, name: str, accepts_new_fingerprint: bool) -> Description:
        """Returns the feed's description, if its batches from here on are still those that this state stood before."""
        if self.feed != name:
            raise StateMismatch(f"this state was saved from the feed {self.feed!r}, not from {name!r}")
        with probing(cluster, trainer_group(name)) as probe:
            description = describe(probe, name)
            if self.topic_id != description.batches_topic_id:
                raise PositionLost(
                    f"{description.batches_topic} was recreated since this state was saved, or this is another "
                    "cluster, so its numbers name other batches. To train on them, load no state for the feed"
                )
            if self.fingerprint != description.fingerprint and not accepts_new_fingerprint:
                raise fingerprint_changed(f"since this state was saved from {name}")
            sequence = Sequence(probe, description)
            sequence.require_kept(self.position)
            reached = sequence.reached_if_known() or self.position
        if self.number > reached.number or self.ends > reached.ends:
            raise PositionLost(
                f"this state is at batch {self.number} after {self.ends} end markers, but {description.batches_topic} "
                f"has only come to batch {reached.number} after {reached.ends}; the topic has lost records"
            )
        return description

    @staticmethod
    def from_dict(saved: object) -> "State":
        if not isinstance(saved, Mapping) or type(saved.get("format")) is not int:
            raise StateMismatch("this is not a feed's state; pass what Feed.state_dict() returned")
        if saved["format"] != _FORMAT:
            raise StateMismatch("a later release of batchfeed saved this state; upgrade the Python package")
        for field in fields(State):
            value: Any = saved.get(field.name)
            if value is None and field.default is None:
                continue
            if type(value) is not (str if field.type is str else int) or (type(value) is int and value < 0):
                raise StateMismatch(f"the feed's state is damaged: {field.name!r} is {value!r}")
        return State(**{field.name: saved[field.name] for field in fields(State) if field.name in saved})


def fingerprint_changed(when: str) -> FingerprintChanged:
    return FingerprintChanged(
        f"the fingerprint changed {when}: the tokenizer, a vocabulary or the labels differ, so the same id may mean "
        "something else. Restore the config, start past the older batches, or pass accept_new_fingerprint=True"
    )
