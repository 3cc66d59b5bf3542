"""The servers that ours is compared with, installed into the cache without root."""

from __future__ import annotations

import fcntl
import re
import shutil
from pathlib import Path

from . import paths, processes
from .errors import BenchError
from .installation import UNPACKED_LIBRARIES, Installation
from .progress import say

_COMPLETE = ".complete"


def _install_mysql_57(target: Path) -> None:
    micromamba = processes.require_tool("micromamba", "MySQL 5.7 comes from conda-forge through it")
    create = "create --yes --quiet --override-channels --channel conda-forge mysql=5.7.20"
    processes.run([micromamba, *create.split(), "--prefix", target])


def _install_mariadb(target: Path) -> None:
    for tool in ("apt-get", "dpkg"):
        processes.require_tool(tool, "install MariaDB yourself and pass --server mariadb=PATH")
    packages = ["mariadb-server-core", "mariadb-client-core"]
    try:
        simulation = processes.run(
            ["apt-get", "--simulate", "--no-install-recommends", "install", *packages]
        )
    except BenchError as error:
        raise BenchError(f"{error}\nThe package lists may need `apt-get update`.") from error
    missing_libraries = re.findall(r"^Inst (lib\S+)", simulation, re.MULTILINE)
    with processes.scratch_directory(target.parent) as scratch:
        processes.run(["apt-get", "download", *packages, *missing_libraries], cwd=scratch)
        root = scratch / "root"
        for package in scratch.glob("*.deb"):
            processes.run(["dpkg", "--extract", package, root])
        libraries = root / "usr" / UNPACKED_LIBRARIES
        libraries.mkdir(parents=True)
        for library in list(root.glob("**/lib/*-linux-gnu*/*.so*")):
            library.rename(libraries / library.name)
        (root / "usr").rename(target)


_INSTALLERS = {"mysql-5.7": _install_mysql_57, "mariadb": _install_mariadb}
NAMES = tuple(_INSTALLERS)


def installed() -> dict[str, Path]:
    return {name: paths.PEERS / name for name in NAMES if (paths.PEERS / name / _COMPLETE).exists()}


def install() -> None:
    """Install the peers that are missing. One that fails does not keep the other out."""
    paths.PEERS.mkdir(parents=True, exist_ok=True)
    failures = []
    with (paths.PEERS / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, installer in _INSTALLERS.items():
            target = paths.PEERS / name
            try:
                if name not in installed():
                    say(f"{name}: installing")
                    shutil.rmtree(target, ignore_errors=True)
                    installer(target)
                say(f"{name}: {Installation.at(target)} is in {target}")
                (target / _COMPLETE).touch()
            except BenchError as error:
                failures.append(f"could not install {name}: {error}")
    if failures:
        raise BenchError("\n".join(failures))
