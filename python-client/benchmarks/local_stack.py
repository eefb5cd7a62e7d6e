"""`batchfeed up` on free ports, with feeds started beside it. The benchmarks and the tests share it."""

import json
import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BATCHFEED = Path(__file__).resolve().parents[2] / "bin" / "batchfeed"
_READY_SECONDS = 280  # The first command may have to build the project.


@dataclass(frozen=True)
class Stack:
    folder: Path
    bootstrap: str
    registry: str
    page: str = ""  # Only if `up` runs a feed.

    @property
    def address(self) -> dict[str, Any]:
        """Keywords for Feed and post."""
        return {"bootstrap": self.bootstrap, "registry": self.registry}

    @property
    def flags(self) -> list[str]:
        return ["--bootstrap", self.bootstrap, "--registry", self.registry]

    def config(self, name: str) -> Path:
        return self.folder / f"{name}.yaml"

    @contextmanager
    def running(self, config: dict[str, Any]) -> Iterator[None]:
        """Runs a feed. Its batches stay when it has stopped."""
        path = self.config(config["name"])
        path.write_text(json.dumps(config, default=str), encoding="utf-8")
        with serving(["run", "--config", str(path), *self.flags], path.with_suffix(".log")):
            yield

    def command(self, command: str, feed: str, *arguments: str) -> str:
        call = [str(BATCHFEED), command, *arguments, "--config", str(self.config(feed)), *self.flags]
        return subprocess.run(call, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def local_stack(folder: Path, *more: str) -> Iterator[Stack]:
    arguments = ["up", "--data", str(folder / "data"), "--port", "0", "--registry-port", "0", *more]
    with serving(arguments, folder / "up.log") as ready:
        address = dict(re.findall(r"(\w+)=(\S+)", ready))
        yield Stack(folder, address["bootstrap"], address["registry"], address.get("page", ""))


@contextmanager
def serving(arguments: list[str], log: Path) -> Iterator[str]:
    """Runs a command, and gives its ready line."""
    with (
        log.open("w") as errors,
        subprocess.Popen([str(BATCHFEED), *arguments], stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        deadline = threading.Timer(_READY_SECONDS, process.kill)
        deadline.start()
        try:
            ready = next((line for line in process.stdout or () if line.startswith("ready")), None)
            deadline.cancel()
            if ready is None:
                raise RuntimeError(f"batchfeed {arguments[0]} did not start:\n{log.read_text()}")
            yield ready
        finally:
            deadline.cancel()
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
