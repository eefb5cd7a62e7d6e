"""Changes a running feed: its shares and its labels."""

import json
import logging
import re
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from batchfeed._backlog import await_backlog
from batchfeed._cluster import PATIENCE_SECONDS, Cluster, ask_about_group
from batchfeed._description import ADDED_LABELS_KEY, SHARES_KEY, Description, read_description
from batchfeed._retry import retry_for_labels
from batchfeed._sender import send_marker, send_one

_log = logging.getLogger("batchfeed")
_SHARE = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+) *(%?)")
_LONGEST_LABEL = 1000


def set_mix(
    name: str,
    shares: Mapping[str, float | str] | None = None,
    *,
    bootstrap: str | None = None,
    registry: str | None = None,
    kafka_settings: Mapping[str, Any] | None = None,
    registry_settings: Mapping[str, Any] | None = None,
    **named_shares: float | str,
) -> dict[str, float]:
    """Changes pools' shares of the tokens for what is posted from now on, and returns every pool's share.

    As in `set_mix("intents", replay=0.5, general="10%")`. `shares` is for pools whose names cannot be keywords.
    """
    cluster = Cluster.at(bootstrap, registry, kafka_settings, registry_settings)
    description = read_description(cluster, name)
    changes = {pool: _share(description, pool, each) for pool, each in {**(shares or {}), **named_shares}.items()}
    live = description.live_shares | changes
    result = description.mix | live
    if round(sum(result.values()), 9) >= 1:
        listed = ", ".join(f"{pool} {100 * share:g}%" for pool, share in result.items())
        raise ValueError(f"the shares ({listed}) leave nothing for fresh sentences; keep their sum under 100%")
    if changes:
        stored = {pool: {"share": share, "configured": description.mix[pool]} for pool, share in live.items()}
        headers = {
            "batchfeed-feed": name,
            "batchfeed-shares": json.dumps(changes),
            "batchfeed-configured": json.dumps(description.mix),
        }
        with cluster.requests():
            send_marker(cluster, description, "mix", headers)
            send_one(cluster, description.meta_topic, json.dumps(stored).encode(), key=SHARES_KEY)
    return result


def add_labels(
    name: str,
    labels: Iterable[str | int],
    *,
    bootstrap: str | None = None,
    registry: str | None = None,
    kafka_settings: Mapping[str, Any] | None = None,
    registry_settings: Mapping[str, Any] | None = None,
) -> list[str]:
    """Appends labels to a feed with no restart, and returns all its labels in the order of their ids.

    The sentences that were rejected for them are posted again, once. A label that the feed has keeps its id.
    """
    if isinstance(labels, str | bytes):
        raise TypeError("labels must be a list of names, even of one")
    names = list(dict.fromkeys(_label(each) for each in labels))
    cluster = Cluster.at(bootstrap, registry, kafka_settings, registry_settings)
    description = read_description(cluster, name)
    _check_labels(description, names)
    with cluster.requests():
        if new := [each for each in names if each not in description.labels]:
            key = ADDED_LABELS_KEY + str(uuid.uuid4()).encode()
            send_one(cluster, description.meta_topic, json.dumps(new).encode(), key=key)
            description = read_description(cluster, name)  # Others may have added some too.
        # Even with nothing new, since an earlier call may have stopped short of this.
        send_marker(cluster, description, "labels", {"batchfeed-feed": name})
        if _is_running(cluster, description) and not await_backlog(cluster, description):
            _log.warning("batchfeed: call add_labels again later, to retry what the feed has yet to reject")
        retry_for_labels(cluster, description)
    return description.labels


def _share(description: Description, pool: str, given: Any) -> float:
    if pool not in description.mix:
        fix = (
            f"its pools are {', '.join(description.mix)}" if description.mix else "name one under `mix:` in its config"
        )
        raise ValueError(f"the feed {description.name!r} has no pool {pool!r}; {fix}")
    match = _SHARE.fullmatch(f"{given:.12f}" if isinstance(given, float) else str(given).strip())
    if match is None:
        raise ValueError(f"{pool}={given!r} is no share; write it as 0.3 or '30%'")
    share = float(f"{match[1]}e-2" if match[2] else match[1])
    if not match[2] and 1 < share < 100:
        raise ValueError(f"{pool}={given!r} is more than the whole; write {share / 100:g} or '{share:g}%'")
    return share


def _label(given: Any) -> str:
    label = given.item() if hasattr(given, "item") else given
    if not isinstance(label, str | int):
        raise TypeError(f"a label is a string or a whole number, not {given!r:.60}")
    label = str(label).lower() if isinstance(label, bool) else str(label)
    # It must be able to stand in a file of labels.
    if not label or label != label.strip() or len(label) > _LONGEST_LABEL or re.search("[\0-\x1f\ud800-\udfff]", label):
        raise ValueError(
            f"{label!r:.60} cannot be a label: use 1 to {_LONGEST_LABEL:,} characters, with no control character and "
            "no space at either end"
        )
    return label


def _check_labels(description: Description, names: list[str]) -> None:
    if description.reads is None:
        raise ValueError(f"an earlier release runs the feed {description.name!r}; upgrade it to add labels live")
    if not description.label_fields:
        why = (
            "their number is the width of its tensors, or it learns none; add them to `labels` in the config, and use "
            "another feed name, or run `batchfeed reset --keep-sentences` to batch its sentences again"
            if description.labels
            else "it has none"
        )
        raise ValueError(f"labels cannot be added to the feed {description.name!r}: {why}")
    for label in set(names).intersection(description.ignored_labels):
        raise ValueError(f"{label!r} is the feed's ignore-tag, and cannot be a label too")


def _is_running(cluster: Cluster, description: Description) -> bool:
    admin = cluster.admin()
    return bool(ask_about_group(admin.describe_consumer_groups, description.application, PATIENCE_SECONDS).members)
