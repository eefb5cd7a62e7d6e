import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "online"


@pytest.mark.stack  # The example starts its own.
def test_the_example_trains_on_each_message_once_and_replay_keeps_the_old_intents(tmp_path):
    command = [sys.executable, EXAMPLE / "run.py"]
    printed = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    tickets = [line.rpartition(",")[2] for line in (EXAMPLE / "tickets.csv").read_text().splitlines()[1:]]
    announced = ", ".join(re.findall(r"new intents: (.*)", printed)).split(", ")
    assert sorted(announced) == sorted(set(tickets))
    # The traffic also holds repeats and the whole test set, and every label comes apart from its text.
    fresh, replayed = map(int, re.search(r"(\d+) fresh rows and (\d+) replayed", printed).groups())
    assert fresh == len(tickets)
    assert 0.7 * fresh < replayed < 1.1 * fresh
    with_replay, without = map(float, re.search(r"([\d.]+)% with replay, ([\d.]+)% without", printed).groups())
    assert with_replay > without + 10
    assert (tmp_path / "accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_a_badly_saved_file_is_refused_with_its_line_and_the_fix(tmp_path):
    (tmp_path / "mine.csv").write_bytes("text,label\nHello,greet\nUn café,order\n".encode("cp1252"))
    command = [sys.executable, EXAMPLE / "run.py", "mine.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode != 0
    assert "mine.csv:3: not UTF-8; save the file as UTF-8" in done.stderr
    assert "Traceback" not in done.stderr
