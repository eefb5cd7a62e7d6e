"""Builds the client of python-client/ with the launcher and the jars inside. That needs a JDK and Maven."""

import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parent
LAUNCHER = ROOT / "bin/batchfeed"
LIB = ROOT / "streams-app/target/lib"
CLIENT = tomllib.loads((ROOT / "python-client/pyproject.toml").read_text(encoding="utf-8"))


class BuildWithJars(build_py):
    def run(self) -> None:
        # The launcher builds whatever is out of date, and says what is missing.
        if subprocess.run(["bash", LAUNCHER, "--version"], check=False).returncode != 0:
            sys.exit("batchfeed: the jars were not built. For the client alone, run: pip install ./python-client")
        package = Path(self.build_lib, "batchfeed")
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if not self.editable_mode:
            for folder, files in {"bin": [LAUNCHER], "lib": jars()}.items():
                (package / "_home" / folder).mkdir(parents=True)
                for file in files:
                    shutil.copy(file, package / "_home" / folder)


def jars() -> list[Path]:
    """Those that the manifest names, since the folder may still hold an earlier build's."""
    with zipfile.ZipFile(LIB / "batchfeed.jar") as jar:
        manifest = re.sub(r"\r?\n ", "", jar.read("META-INF/MANIFEST.MF").decode())
    (names,) = re.findall(r"^Class-Path: (.*)", manifest, re.MULTILINE)
    return [LIB / name for name in ["batchfeed.jar", *names.split()]]


setup(
    name=CLIENT["project"]["name"],
    version=CLIENT["project"]["version"],
    description="A data loader for models that train while the data still arrives",
    python_requires=CLIENT["project"]["requires-python"],
    install_requires=CLIENT["project"]["dependencies"],
    extras_require=CLIENT["project"]["optional-dependencies"],
    packages=["batchfeed"],
    package_dir={"": "python-client/src"},
    package_data=CLIENT["tool"]["setuptools"]["package-data"],
    entry_points={"console_scripts": ["batchfeed = batchfeed._command:main"]},
    cmdclass={"build_py": BuildWithJars},
    # The jars hold this kind of machine's native libraries. The metadata must not land beside the client's own.
    options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}, "egg_info": {"egg_base": "."}},
)
