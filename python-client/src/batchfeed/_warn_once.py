"""Warnings about what may happen at every step or sentence."""

import logging


class WarnOnce:
    """Logs each message the first time, or only the first of each `kind`."""

    def __init__(self) -> None:
        self.given: set[str] = set()

    def __call__(self, message: str, kind: str | None = None) -> None:
        if (key := kind or message) not in self.given:
            self.given.add(key)
            logging.getLogger("batchfeed").warning("batchfeed: %s", message)
