"""Counts a server's system calls per query, in a pass that is not timed."""

from __future__ import annotations

import re
import signal
from dataclasses import replace
from pathlib import Path

from . import processes
from .driver import Driver, Turn
from .errors import BenchError, tail
from .results import Sample, SyscallCount

SECONDS = 3
_EVENT = "raw_syscalls:sys_enter"
_PERF = ["perf", "stat", "--field-separator=;", f"--event={_EVENT}"]


def choose_tool() -> str:
    """perf where we may use it. strace slows the server so much that it has to wait less often."""
    try:
        processes.run([*_PERF, "true"])
    except BenchError:
        processes.require_tool("strace", "--syscalls needs it, or perf with access to tracepoints")
        return "strace"
    return "perf"


def count(tool: str, driver: Driver, turn: Turn, folder: Path) -> SyscallCount:
    log = folder / "syscalls.txt"
    if tool == "perf":
        wrapper = [*_PERF, f"--pid={turn.server_pid}", f"--output={log}", "--"]
        sample = driver.run(replace(turn, wrapper=wrapper))
        pattern = rf"^(\d+);;{_EVENT}"
    else:
        sample = _run_under_strace(driver, turn, log)
        pattern = r"^100\.00\s+\S+\s+\d+\s+(\d+)\s.*total$"
    output = log.read_text()
    total = re.search(pattern, output, re.MULTILINE)
    if not total:
        raise BenchError(f"{tool} counted no system calls:\n{tail(output)}")
    return SyscallCount(tool, int(total[1]) / sample.totals.queries, output)


def _run_under_strace(driver: Driver, turn: Turn, log: Path) -> Sample:
    command = ["strace", "-c", "-f", "-o", str(log), "-p", str(turn.server_pid)]
    tracer = processes.spawn(command, env={"LC_ALL": "C"}, cpus=turn.placement.server)
    try:
        greeting = tracer.stdout.readline() if tracer.stdout else ""
        if "attached" not in greeting:
            raise BenchError(f"strace cannot attach; run --syscalls as root:\n{tail(greeting)}")
        sample = driver.run(turn)
        tracer.send_signal(signal.SIGINT)
        tracer.communicate()
    finally:
        processes.kill(tracer)
    return sample
