"""The feed's tokenizer, from the copy that the feed keeps in Kafka. docs/topics.md gives its form."""

import json
import zlib
from typing import TYPE_CHECKING, Any

from confluent_kafka import OFFSET_BEGINNING

from batchfeed._cluster import Cluster
from batchfeed._description import Description, trainer_group
from batchfeed._errors import FeedError, FingerprintChanged
from batchfeed._probe import probing

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast


def tokenizer_of(cluster: Cluster, description: Description) -> "PreTrainedTokenizerFast":
    try:
        from tokenizers import Tokenizer
        from transformers import PreTrainedTokenizerFast
    except ImportError:
        raise ImportError("feed.tokenizer() needs transformers; install batchfeed with the extra [hf]") from None
    stored = _read(cluster, description)
    if stored["encoding"] != description.encoding:
        raise FingerprintChanged(f"{description.name} has been given another tokenizer since this Feed was made")
    # Not the model's own class, which may rebuild the steps and then give other ids than the feed.
    steps = Tokenizer.from_str(json.dumps(stored["definition"]))
    return PreTrainedTokenizerFast(tokenizer_object=steps, **stored["settings"])


def _read(cluster: Cluster, description: Description) -> Any:
    topic = f"{description.application}-tokenizer"
    with probing(cluster, trainer_group(description.name)) as probe:
        if topic not in probe.topics():
            probe.require_permission(topic)
            raise FeedError(
                f"{description.name} has no Hugging Face tokenizer to give: it has another kind, or has not been "
                "started since it was upgraded"
            )
        parts = {record.key(): record.value() or b"" for record in probe.read(topic, 0, OFFSET_BEGINNING)}
    try:
        # Parts of an earlier, longer copy may follow; gzip knows its own end, and checks its content.
        packed = b"".join(parts.get(str(place).encode(), b"") for place in range(len(parts)))
        return json.loads(zlib.decompressobj(wbits=31).decompress(packed))
    except (zlib.error, ValueError):
        raise FeedError(f"{topic} holds no whole tokenizer; wait until the feed prints `ready`") from None
