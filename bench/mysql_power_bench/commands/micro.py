"""The machine alone: the cost of a system call, or random file I/O"""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Callable
from pathlib import Path

import psutil

from .. import arguments, meter, processes, programs, recording, results, sysbench
from ..progress import say
from ..results import Run, Sample, Series, ServerState, Totals, Unit
from ..topology import Topology, read_setting

_BLOCK_BYTES = 16384
_THREADS = {"syscall": 1, "fileio": 4}
_HOST = "host"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("benchmark", choices=_THREADS)
    add("--quick", action="store_true", help="turns of 1 second, and a file of 64 MiB, not 2 GiB")
    add("--rounds", type=arguments.count, default=6, metavar="N", help="(default: %(default)s)")
    add("--seconds", type=arguments.seconds, metavar="S", help="length of a turn (default: 10)")
    arguments.add_output(parser)


def run(options: argparse.Namespace) -> None:
    name, rounds = options.benchmark, options.rounds
    seconds = options.seconds or (1 if options.quick else 10)
    plan = {"benchmark": name, "rounds": rounds, "seconds": seconds, "quick": options.quick}
    result = recording.new_run(f"The {name} microbenchmark", [f"{rounds} x {seconds:g} s"], plan)
    path = results.destination(options.output, name)
    series = Series(name, _THREADS[name], _HOST, "root", _THREADS[name])
    with processes.scratch_directory() as folder:
        if name == "syscall":
            take_turn = _syscall(result, folder, seconds)
        else:
            take_turn = _fileio(result, folder, seconds, "64M" if options.quick else "2G")
        for done in range(1, rounds + 1):
            series.samples.append(take_turn())
            say(f"round {done}/{rounds}")
    result.servers[_HOST] = ServerState("", [], list(Topology.read().cpus), 0)
    result.series, result.complete = [series], True
    recording.save(path, result)
    recording.show(path, result)


def _syscall(result: Run, folder: Path, seconds: float) -> Callable[[], Sample]:
    def parse(output: str) -> Totals:
        calls, elapsed = output.split()
        return Totals(int(calls), int(calls), float(elapsed))

    result.driver, result.unit = "syscall_rate", Unit("Calls/s")
    command = [str(programs.micro("syscall_rate")), str(seconds)]
    return lambda: meter.measure(command, parse, folder)


def _fileio(result: Run, folder: Path, seconds: float, size: str) -> Callable[[], Sample]:
    def parse(output: str) -> Totals:
        elapsed = sysbench.figure(output, r"total time:\s+([\d.]+)s")
        rate = sum(
            sysbench.figure(output, rf"{kind}/s:\s+([\d.]+)") for kind in ("reads", "writes")
        )
        blocks = round(rate * elapsed)
        return Totals(blocks, blocks, elapsed, sysbench.latencies(output))

    result.driver, result.unit = sysbench.version(), Unit("MB/s", _BLOCK_BYTES / 1e6)
    result.description.append(
        f"one file of {size}, direct random reads and writes, {_disk(folder)}"
    )
    common = [
        *("sysbench", "fileio", "--file-num=1", f"--file-total-size={size}"),
        *("--file-test-mode=rndrw", "--file-extra-flags=direct", "--percentile=99"),
        f"--file-block-size={_BLOCK_BYTES}",
    ]
    meter.refuse_fatal("sysbench", processes.run([*common, "prepare"], cwd=folder))
    command = [*common, f"--threads={_THREADS['fileio']}", f"--time={math.ceil(seconds)}", "run"]
    return lambda: meter.measure(command, parse, folder)


def _disk(folder: Path) -> str:
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint))
    number = folder.stat().st_dev
    device = Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}")
    # A partition's queue is its disk's.
    cache = read_setting(device / "queue/write_cache") or read_setting(
        device / "../queue/write_cache"
    )
    return f"{mount.fstype} ({mount.opts}), write cache: {cache or 'unknown'}"
