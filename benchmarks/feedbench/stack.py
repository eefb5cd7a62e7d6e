"""A running `batchfeed up` with one feed, watched from outside."""

import json
import os
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from batchfeed import Feed

BATCHFEED = str(Path(__file__).resolve().parents[2] / "bin" / "batchfeed")
NAME = "bench"
PATIENCE_SECONDS = 600
IDLE_SHARE = 0.15


@dataclass(frozen=True)
class Stack:
    folder: Path
    process: Any
    bootstrap: str
    registry: str

    @property
    def config(self) -> Path:
        return self.folder / "feed.yaml"

    def feed(self) -> Feed:
        return Feed(NAME, bootstrap=self.bootstrap, registry=self.registry, idle_timeout=PATIENCE_SECONDS)

    @contextmanager
    def posting(self, feed: Feed, *arguments: str | Path) -> Iterator[IO[str]]:
        """Runs `post` while the block reads the feed, and gives its standard input."""
        addresses = ["--bootstrap", self.bootstrap, "--registry", self.registry]
        command = [BATCHFEED, "post", *map(str, arguments), "--end", "--config", str(self.config), *addresses]
        post = subprocess.Popen(command, stdin=subprocess.PIPE, encoding="utf-8")
        assert post.stdin is not None

        def stop_reading_on_failure() -> None:
            if post.wait() != 0:
                feed.stop()

        threading.Thread(target=stop_reading_on_failure).start()
        try:
            with post.stdin:
                yield post.stdin
        finally:
            if post.wait() != 0:
                raise SystemExit("post failed")

    def settle(self) -> None:
        """Waits for the compiling and compacting that earlier work has left, but no longer than ten seconds."""
        for _ in range(20):
            if self.process.cpu_percent(0.5) < 100 * IDLE_SHARE:
                return

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return float(times.user + times.system)

    def peak_megabytes(self) -> float:
        """The most that has been resident, as Linux counts it."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def data_bytes(self) -> int:
        """What the data folder has allocated."""
        return 1024 * int(subprocess.check_output(["du", "-sk", self.folder / "data"]).split()[0])


@dataclass(frozen=True)
class Clocks:
    """Seconds of CPU for each process. This one is the reader, and a `post` counts once it has ended."""

    post: float
    up: float
    reader: float
    wall: float

    @staticmethod
    def of(stack: Stack) -> "Clocks":
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Clocks(ended.ru_utime + ended.ru_stime, stack.cpu_seconds(), time.process_time(), time.monotonic())

    def __sub__(self, earlier: "Clocks") -> "Clocks":
        return Clocks(**{name: value - getattr(earlier, name) for name, value in vars(self).items()})


@contextmanager
def running(config: dict[str, Any], java_options: str = "") -> Iterator[Stack]:
    environment = {**os.environ, "BATCHFEED_JAVA_OPTS": f"{os.environ.get('BATCHFEED_JAVA_OPTS', '')} {java_options}"}
    with tempfile.TemporaryDirectory() as name:
        Path(name, "feed.yaml").write_text(json.dumps({"name": NAME, **config}), encoding="utf-8")
        command = [
            BATCHFEED,
            "up",
            f"--config={name}/feed.yaml",
            f"--data={name}/data",
            "--port=0",
            "--registry-port=0",
        ]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                ready = process.stdout.readline().split()
                if ready[:1] != ["ready"]:
                    raise SystemExit("the stack did not start")
                details = dict(pair.split("=", 1) for pair in ready[1:])
                yield Stack(Path(name), process, details["bootstrap"], details["registry"])
            finally:
                process.terminate()
