import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

PIP = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from importlib.resources import files
import batchfeed
assert batchfeed.__file__.startswith(sys.argv[1]), batchfeed.__file__
assert files("batchfeed").joinpath("Sentence.avsc").is_file() and files("batchfeed").joinpath("py.typed").is_file()
feed = batchfeed.Feed("tagging", bootstrap=sys.argv[2], registry=sys.argv[3], format="numpy")
print([batch.number for batch in feed])
"""


def test_the_package_installs_from_its_own_folder_alone_and_reads_without_torch(tagging, stack, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(Path(__file__).parents[1], source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    subprocess.run([*PIP, "--target", site, source], check=True)
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, site, stack.bootstrap, stack.registry],
        env=os.environ | {"PYTHONPATH": str(site)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "[0, 1, 2, 3, 4]\n", "")


KILLED = """
import batchfeed, os, sys
assert batchfeed.__file__.startswith(sys.argv[1]), batchfeed.__file__
stack = batchfeed.up({"name": "whole", "task": "masked-lm", "tokenizer": {"path": sys.argv[2]}})
batchfeed.post("whole", ["Lovely."], end=True)
print(len(list(batchfeed.Feed("whole", format="numpy"))), stack._process.pid, flush=True)
os.kill(os.getpid(), 9)
"""


@pytest.mark.stack  # It starts its own.
def test_the_whole_product_installs_and_its_stack_ends_with_a_killed_python(tmp_path):
    root, site, temporary = Path(__file__).parents[2], tmp_path / "site", tmp_path / "tmp"
    temporary.mkdir()
    subprocess.run([*PIP, "--target", site, root], check=True)
    java = f"{os.environ['BATCHFEED_JAVA_OPTS']} -Djava.io.tmpdir={temporary}"
    outside = {"env": os.environ | {"PYTHONPATH": str(site), "BATCHFEED_JAVA_OPTS": java}, "cwd": tmp_path}
    assert subprocess.check_output([site / "bin/batchfeed", "--version"], **outside).startswith(b"batchfeed 0.")

    script = [sys.executable, "-c", f"import sys; sys.modules['torch'] = None\n{KILLED}", site]
    result = subprocess.run([*script, root / "examples/tokenizers/wordpiece"], stdout=subprocess.PIPE, **outside)
    batches, pid = map(int, result.stdout.split())
    assert (result.returncode, batches) == (-9, 1)
    with contextlib.suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    assert not list(temporary.glob("batchfeed-data*"))
