"""Labels that come as numbers, as the feed takes them: 1.0 is 1, and with `numbered-labels` 1 is the second label."""

import re

from batchfeed._description import Description

_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,9})(\.0)?")


def meant(posted: str, description: Description) -> str:
    """The label that a posted one stands for; itself, if it is in the list or stands for none."""
    labels = description.labels
    if not (number := _NUMBER.fullmatch(posted)) or posted in labels:
        return posted
    if number[1] in labels:
        return number[1]
    if description.numbered_labels and 0 <= int(number[1]) < len(labels):
        return labels[int(number[1])]
    return f"{number[1]}.0" if f"{number[1]}.0" in labels else posted


def advice_on(unknown: str, description: Description) -> str:
    """What may fix an unknown label, beginning with a semicolon; empty if nothing does."""
    if _NUMBER.fullmatch(unknown) and not any(map(_NUMBER.fullmatch, description.labels)):
        is_set = description.numbered_labels
        return "" if is_set else "; if a number is a label's place in 'labels', set 'numbered-labels: true'"
    return "; add_labels() adds a label and retries its sentences" if description.label_fields else ""
