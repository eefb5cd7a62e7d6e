"""A trainer's saved position."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from batchfeed._errors import StateMismatch
from batchfeed._sequence import Position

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
