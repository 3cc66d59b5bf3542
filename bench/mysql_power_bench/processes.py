"""Child processes and scratch folders that do not outlive this process, however it ends."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Union

from .errors import BenchError, tail

Command = Sequence[Union[str, Path]]

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl

# `read` returns when our end of the pipe closes, which even kill -9 brings about. A dying server
# may still be writing then, hence the retries.
_JANITOR = 'read -r _; for _ in 1 2 3 4 5; do rm -rf -- "$1" && exit; sleep 1; done'


def require_tool(name: str, remedy: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise BenchError(f"{name} is not installed: {remedy}")
    return path


def spawn(
    command: Command,
    *,
    output: IO[bytes] | int = subprocess.PIPE,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    cpus: Collection[int] | None = None,
) -> subprocess.Popen[str]:
    """Start a process that the kernel kills when the calling thread ends.

    It gets a session of its own, so that Ctrl-C reaches only us and we choose the order in which
    things stop. `env` adds to our environment.
    """
    parent = os.getpid()

    def prepare_child() -> None:
        _prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:  # It died before the request took effect.
            os._exit(1)
        if cpus:
            os.sched_setaffinity(0, cpus)

    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            cwd=cwd,
            env={**os.environ, **(env or {})},
            start_new_session=True,
            preexec_fn=prepare_child,
        )
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error


def kill(process: subprocess.Popen[str]) -> None:
    """Kill a process from spawn(), with its children, and reap it."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    if process.stdout:
        process.stdout.close()


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def run(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> str:
    """Run a command to its end and return what it printed."""
    name = Path(command[0]).name
    process = spawn(command, cwd=cwd, env=env)
    try:
        output, _ = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        raise BenchError(f"{name} did not finish in {timeout:g} seconds") from None
    finally:
        kill(process)
    if process.returncode != 0:
        raise BenchError(f"{name} {describe_exit(process.returncode)}:\n{tail(output)}")
    return output


@contextmanager
def scratch_directory(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, removed on leaving the block or when this process dies."""
    path = Path(tempfile.mkdtemp(prefix="mysql-power-", dir=parent)).absolute()
    with subprocess.Popen(
        ["sh", "-c", _JANITOR, "janitor", path],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)
