"""The local stack, `batchfeed up`, as a child of this process."""

import atexit
import json
import logging
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from batchfeed._cluster import BOOTSTRAP_VARIABLE, CLIENTS, REGISTRY_VARIABLE
from batchfeed._command import launcher
from batchfeed._errors import FeedError

_log = logging.getLogger("batchfeed")
_STOP_SECONDS = 60  # The command gives up on a clean stop before that.

Config = str | os.PathLike[str] | Mapping[str, Any]

# The open stacks, oldest first, and the default addresses from before the first.
_open: list["Stack"] = []
_earlier_defaults: dict[str, str | None] = {}


def up(
    *configs: Config,
    data: str | os.PathLike[str] | None = None,
    port: int = 0,
    registry_port: int = 0,
    metrics_port: int | None = None,
) -> "Stack":
    """Starts a Kafka broker, a schema registry and these feeds, and returns once all of them work.

    Until the stack is closed, its addresses are the defaults of `Feed`, `post` and the rest, also in child processes.
    It ends with this process at the latest.

    Args:
        configs: Paths of feed.yaml files, or dicts with the same keys. A dict's paths start at the working directory.
        data: The folder that keeps the topics, and from which a later stack continues. None keeps nothing.
        port, registry_port: Of Kafka and the registry; 0 takes a free one.
        metrics_port: Of the page and the metrics. By default the config's, or a free one.
    """
    folder = None if data is None else Path(data).resolve()
    for stack in _open.copy():
        if folder is not None and stack._data == folder:  # A notebook's cell is run again.
            stack.close()
    options = [f"--port={port}", f"--registry-port={registry_port}"]
    options += [] if metrics_port is None else [f"--metrics-port={metrics_port}"]
    return Stack(configs, folder, options)


class Stack:
    """What `up` has started. Close it, or use it in a `with` block.

    Attributes:
        bootstrap, registry: The addresses of Kafka and the schema registry.
        page: The address of the feeds' page; None if there is no feed.
        configs: The config files, in the order given, for commands such as `batchfeed status --config`.
    """

    def __init__(self, configs: tuple[Config, ...], data: Path | None, options: list[str]) -> None:
        self._data = data
        self._owner = os.getpid()
        self._written = tempfile.TemporaryDirectory(prefix="batchfeed-configs")
        self.configs = [self._file(config, place) for place, config in enumerate(configs, 1)]
        self._process = subprocess.Popen(
            [
                *launcher(),
                "up",
                *(f"--config={file}" for file in self.configs),
                "--temporary" if data is None else f"--data={data}",
                f"--stop-with-parent={self._owner}",
                *options,
            ],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # Ctrl-C interrupts a cell or a training, and must leave the stack running.
        )
        try:
            ready = self._await_ready(max(len(configs), 1))
        except BaseException:
            self.close()
            raise
        self.bootstrap = ready["bootstrap"]
        self.registry = ready["registry"]
        self.page = ready.get("page")
        if not _open:
            _earlier_defaults.update({name: os.environ.get(name) for name in (BOOTSTRAP_VARIABLE, REGISTRY_VARIABLE)})
        _open.append(self)
        _set_defaults()
        atexit.register(self.close)

    def close(self) -> None:
        """Closes its Feeds and Posters, and stops cleanly. A forked process leaves it running."""
        if os.getpid() != self._owner:
            return
        try:
            if self in _open:
                _open.remove(self)
                _set_defaults()
                atexit.unregister(self.close)
                # They deliver what they hold, and do not wait for a broker that is gone.
                for client in [each for each, bootstrap in list(CLIENTS.items()) if bootstrap == self.bootstrap]:
                    client.close()
        finally:
            self._stop()

    def __enter__(self) -> "Stack":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Stack(bootstrap={self.bootstrap!r}, registry={self.registry!r}, page={self.page!r})"

    def _stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._written.cleanup()

    def _file(self, config: Config, place: int) -> Path:
        if not isinstance(config, Mapping):
            return Path(config).absolute()
        file = Path(self._written.name, f"config-{place}.yaml")  # JSON is YAML.
        file.write_text(json.dumps({"base-path": Path.cwd(), **config}, indent=1, default=_plain), encoding="utf-8")
        return file

    def _await_ready(self, feeds: int) -> dict[str, str]:
        lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(
            target=_relay, args=(self._process.stdout, lines, feeds), name="batchfeed-up", daemon=True
        ).start()
        said: list[str] = []
        ready: dict[str, str] = {}
        while feeds:
            line = lines.get()
            if line.startswith("ready "):
                ready = dict(part.split("=", 1) for part in line.split()[1:])
                feeds -= 1
            elif not line or line.startswith("failed "):
                raise FeedError("\n".join(said).removeprefix("batchfeed: ") or "batchfeed up ended without a word")
            else:
                said.append(line.rstrip())
        for line in said:
            _log.warning("%s", line)
        return ready


def _relay(output: IO[str], lines: "queue.SimpleQueue[str]", feeds: int) -> None:
    """Hands over the lines of the start, and logs the later ones, since a notebook shows no child's output."""
    with output:
        for line in output:
            if feeds:
                feeds -= line.startswith("ready ")
                lines.put(line)
            elif not line.startswith("failed "):
                _log.warning("%s", line.rstrip())
    lines.put("")


def _set_defaults() -> None:
    newest = {BOOTSTRAP_VARIABLE: _open[-1].bootstrap, REGISTRY_VARIABLE: _open[-1].registry} if _open else None
    for name, value in (newest or _earlier_defaults).items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    for method in ("tolist", "to_list"):  # The arrays and series of NumPy, pandas and Polars.
        if hasattr(value, method):
            return getattr(value, method)()
    hint = "; a set has no order, so pass sorted() of it" if isinstance(value, set | frozenset) else ""
    raise TypeError(f"a config cannot hold a {type(value).__name__}{hint}")
