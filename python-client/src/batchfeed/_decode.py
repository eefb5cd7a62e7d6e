"""A batch record's bytes to arrays or tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from batchfeed._batch import Batch
from batchfeed._batch_avro import BatchAvro
from batchfeed._cluster import Cluster
from batchfeed._description import Description
from batchfeed._errors import FeedError

# Attention and state-space kernels take these as int32; embeddings and losses take everything else as int64.
_INT32 = frozenset({"cu_seq_lens_q", "cu_seq_lens_k", "seq_idx"})


class Decoder:
    def __init__(self, cluster: Cluster, description: Description, wrap: Callable[[Any], Any]) -> None:
        self._cluster = cluster
        self._packed = description.packed
        self._columns = description.columns
        self._wrap = wrap
        self._schemas: dict[int, BatchAvro] = {}

    def decode(self, value: bytes, is_filler: bool) -> Batch:
        return self.batch(self.record(value), is_filler)

    def record(self, value: bytes) -> dict[str, Any]:
        """With the per-row lists that an older batch lacks, and with arrays by name as its tensors."""
        if len(value) < 5 or value[0] != 0:
            raise FeedError("a batch is not in Confluent's wire format; only the feed may write to its batch topic")
        record = self._schema(int.from_bytes(value[1:5], "big")).read(value, 5)
        for name, absent in (("sources", None), ("drawn", False), ("inputs", None)):
            record[name] = record.get(name) or [absent] * len(record["ids"])
        return {**record, "tensors": {tensor["name"]: _array(tensor) for tensor in record["tensors"]}}

    def batch(self, record: dict[str, Any], is_filler: bool) -> Batch:
        arrays = record["tensors"]
        inputs = {name: self._wrap(array) if array.ndim else array.item() for name, array in arrays.items()}
        columns = {name: inputs.pop(name) for name in self._columns if name in inputs}
        if "position_ids" in arrays or (self._packed and "attention_mask" not in arrays):
            inputs["use_cache"] = False  # With a cache, Hugging Face lets packed documents attend to each other.
        return Batch(
            inputs,
            record=record,
            columns=columns,
            weight=0.0 if is_filler else 1.0,
            word_axis=int(arrays["word_index"].max()) + 1 if "word_index" in arrays else 0,
        )

    def _schema(self, schema_id: int) -> BatchAvro:
        """The writer's own schema, so that fields which a later release appends are read past."""
        if schema_id not in self._schemas:
            schema = self._cluster.schema(schema_id)
            if not isinstance(schema, dict) or str(schema.get("name")).rpartition(".")[2] != "Batch":
                raise FeedError(f"schema {schema_id} is not a batch's: registry= must name the feed's own registry")
            self._schemas[schema_id] = BatchAvro(schema)
        return self._schemas[schema_id]


def _array(tensor: dict[str, Any]) -> Any:
    """One copy, which widens the integers and makes the array writable."""
    stored = np.dtype(tensor["dtype"])
    wanted = np.dtype(np.int32 if tensor["name"] in _INT32 else np.int64) if stored.kind == "i" else stored
    return np.frombuffer(tensor["data"], stored.newbyteorder("<")).astype(wanted).reshape(tensor["shape"])
