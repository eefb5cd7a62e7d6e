"""Finds the launcher of the `batchfeed` command, which is a bash script beside the jars."""

import os
import sys
from pathlib import Path

from batchfeed._errors import FeedError

_PACKAGE = Path(__file__).resolve().parent
_JARS_OR_SOURCES = ("lib/batchfeed.jar", "streams-app/pom.xml")


def launcher() -> list[str]:
    """That of the installed package, or of the checkout or archive that this file lies in."""
    for home in (_PACKAGE / "_home", *_PACKAGE.parents[2:3]):
        if any((home / each).exists() for each in _JARS_OR_SOURCES):
            return ["bash", str(home / "bin" / "batchfeed")]
    raise FeedError(
        "this is the client alone, which cannot run a feed; run `pip install .` at the project's root, or install "
        "its wheel"
    )


def main() -> None:
    command = launcher()
    os.execvp(command[0], [*command, *sys.argv[1:]])
