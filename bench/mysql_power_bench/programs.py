"""The harness's own C++ programs, compiled into the cache on first use."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from . import paths, processes
from .errors import BenchError
from .progress import say

LOADGEN_NEEDS = (
    "The native driver needs a C++ compiler, pkg-config, MariaDB Connector/C and nlohmann-json.\n"
    "  apt-get install g++ pkg-config libmariadb-dev nlohmann-json3-dev\n"
    "  dnf install gcc-c++ pkgconf-pkg-config mariadb-connector-c-devel json-devel"
)


def loadgen_flags() -> list[str]:
    command = ["pkg-config", "--cflags", "--libs", "libmariadb", "nlohmann_json"]
    return shlex.split(processes.run(command))


def loadgen() -> Path:
    try:
        return build("loadgen", sorted((paths.BENCH / "loadgen").iterdir()), loadgen_flags())
    except BenchError as error:
        raise BenchError(f"{error}\n{LOADGEN_NEEDS}") from error


def micro(name: str) -> Path:
    return build(name, [paths.BENCH / f"micro/{name}.cc"], [])


def build(name: str, files: Sequence[Path], flags: Sequence[str]) -> Path:
    compiler = shlex.split(os.environ.get("CXX") or "g++")
    options = ["-std=c++17", "-O2", "-pthread", *flags]
    recipe = repr([os.uname().machine, compiler, options, [file.read_bytes() for file in files]])
    program = paths.PROGRAMS / hashlib.sha256(recipe.encode()).hexdigest()[:16] / name
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        with (program.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not program.exists():
                say(f"Compiling {name}")
                unfinished = program.with_suffix(".unfinished")
                sources = [file for file in files if file.suffix == ".cc"]
                processes.run([*compiler, *sources, *options, "-o", unfinished])
                unfinished.rename(program)
    return program
