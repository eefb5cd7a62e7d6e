"""A running `batchfeed up`, or the pass-through topology in its place, watched from outside."""

import io
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import fastavro
import numpy as np
import psutil
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from feedbench.workload import Batch

ROOT = Path(__file__).resolve().parents[2]
BATCHFEED = str(ROOT / "bin" / "batchfeed")
BATCH_SCHEMA = fastavro.parse_schema(json.loads((ROOT / "schemas" / "Batch.avsc").read_bytes()))
WIRE_HEADER_BYTES = 5
PATIENCE_SECONDS = 300


class Stack:
    def __init__(
        self,
        folder: Path,
        settings: dict[str, Any],
        *,
        floor: bool = False,
        java_options: str = "",
    ) -> None:
        self.config = folder / "feed.yaml"
        self.config.write_text(json.dumps(settings), encoding="utf-8")
        environment = dict(os.environ)
        environment["BATCHFEED_JAVA_OPTS"] = f"{environment.get('BATCHFEED_JAVA_OPTS', '')} {java_options}"
        if floor:
            # Through the launcher, so that the JVM's flags are those of `up`.
            environment["BATCHFEED_CLASSPATH"] = str(ROOT / "benchmarks" / "target" / "classes")
            environment["BATCHFEED_MAIN"] = "batchfeed.stream.PassThrough"
        data = folder / "data"
        command = [
            BATCHFEED,
            "up",
            f"--config={self.config}",
            f"--data={data}",
            "--port=0",
            "--registry-port=0",
        ]
        start = time.monotonic()
        self.process = psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        ready = self.process.stdout.readline().split()
        if ready[:1] != ["ready"]:
            raise SystemExit("the stack did not start")
        self.start_seconds = time.monotonic() - start
        self.details = dict(pair.split("=", 1) for pair in ready[1:])
        self.client = {
            "bootstrap.servers": self.details["bootstrap"],
            "enable.metrics.push": False,
        }
        self.consumer = Consumer({**self.client, "group.id": "bench", "enable.auto.commit": False})
        self.consumer.assign([TopicPartition("bench.batches", 0, OFFSET_BEGINNING)])

    def close(self) -> None:
        self.consumer.close()
        self.process.terminate()
        self.process.wait()

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return float(times.user + times.system)

    def resident_megabytes(self) -> float:
        return float(self.process.memory_info().rss) / 1e6

    def peak_megabytes(self) -> float:
        """The most that has been resident, as Linux counts it."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def start_post(self, *arguments: str | Path) -> "subprocess.Popen[bytes]":
        addresses = [
            "--bootstrap",
            self.details["bootstrap"],
            "--registry",
            self.details["registry"],
        ]
        command = [
            BATCHFEED,
            "post",
            *map(str, arguments),
            "--end",
            "--config",
            str(self.config),
            *addresses,
        ]
        return subprocess.Popen(command, stderr=subprocess.PIPE)

    def read_to_end(self, *, keep: bool = False) -> list[bytes]:
        """Waits for the next end marker on the batch topic."""
        values: list[bytes] = []
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and self.process.poll() is None:
            message = self.consumer.poll(1)
            if message is None:
                continue
            deadline = time.monotonic() + PATIENCE_SECONDS
            value = message.value()
            if value is None and ("batchfeed-marker", b"end") in (message.headers() or []):
                return values
            if keep and value is not None:
                values.append(value)
        raise SystemExit("the stack stopped, or never finished the corpus")

    def idle_latency(self, text: str) -> float:
        """Seconds from posting one sentence, as plain text, to reading its committed batch."""
        producer = Producer(self.client)
        producer.list_topics("bench.sentences")
        start = time.monotonic()
        producer.produce("bench.sentences", text.encode())
        producer.flush()
        while time.monotonic() - start < PATIENCE_SECONDS:
            message = self.consumer.poll(1)
            if message is not None and message.value() is not None:
                return time.monotonic() - start
        raise SystemExit("an idle window never closed")


def finish(post: "subprocess.Popen[bytes]") -> None:
    _, complaints = post.communicate()
    if post.returncode != 0:
        raise SystemExit(f"post failed: {complaints.decode()}")


def decode(value: bytes) -> Batch:
    record: Any = fastavro.schemaless_reader(io.BytesIO(value[WIRE_HEADER_BYTES:]), BATCH_SCHEMA)
    return {
        tensor["name"]: np.frombuffer(tensor["data"], tensor["dtype"]).reshape(tensor["shape"])
        for tensor in record["tensors"]
    }
