"""The cross-built server on a real ppc64el kernel, for what qemu-user cannot show: 64 KiB pages,
native AIO and two NUMA nodes. One boot serves every test; power/guest_servers.sh runs inside it."""

import re
import shutil
from collections import Counter

import pytest
from conftest import INSTALLED, IS_EMULATED, REFERENCE, SMALL
from power.guest import run_in_guest
from power.tools import HERE

from mysql_power_bench.server import Server

pytestmark = pytest.mark.skipif(not IS_EMULATED, reason="runs under ./test.sh --arch ppc64le")

STARTS = ["interleave", "local", "inherit", "default"]
ROWS = 1000
WORK = """
UPDATE d.t SET visits = visits + 1;
SELECT @@innodb_use_native_aio, SUM(visits) FROM d.t;
CHECKSUM TABLE d.t;
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    work = tmp_path_factory.mktemp("kernel")
    with Server(REFERENCE, work, SMALL) as maker:
        maker.sql("CREATE DATABASE d")
        maker.sql("CREATE TABLE d.t (id INT PRIMARY KEY, visits INT, pad TEXT)")
        rows = ", ".join(f"({key}, 0, REPEAT({key}, 300))" for key in range(ROWS))
        maker.sql(f"INSERT INTO d.t VALUES {rows}")
    disk = work / "disk"
    shutil.copytree(INSTALLED, disk / "server")
    maker.datadir.rename(disk / "data")
    shutil.copy(HERE / "guest_servers.sh", disk / "run.sh")
    (disk / "work.sql").write_text(WORK)
    results = run_in_guest(disk)
    shutil.rmtree(disk)
    return results


def mappings(results, start):
    """For each mapping without a file: its policy, and its MiB in memory on each node."""
    for line in (results / start / "numa_maps").read_text().splitlines():
        if "anon=" in line and "file=" not in line:
            page_kib = int(re.search(r"kernelpagesize_kB=(\d+)", line)[1])
            pages = re.findall(r" N(\d)=(\d+)", line)
            yield line.split()[1], {int(n): int(count) * page_kib / 1024 for n, count in pages}


def memory_by_node(results, start, policy=None):
    total = Counter()
    for its_policy, memory in mappings(results, start):
        if policy in (None, its_policy):
            total.update(memory)
    return total[0], total[1]


def test_machine_is_a_power8_with_two_nodes_and_64_kib_pages(results):
    assert re.search(r"^cpu\s+: POWER8", (results / "cpuinfo").read_text(), re.MULTILINE)
    assert "available: 2 nodes" in (results / "nodes").read_text()
    sizes = re.findall(r"kernelpagesize_kB=(\d+)", (results / "inherit/numa_maps").read_text())
    assert set(sizes) == {"64"}


@pytest.mark.parametrize("start", STARTS)
def test_server_starts_and_stops_cleanly(results, start):
    log = (results / start / "log").read_text()
    assert "Shutdown complete" in log
    assert not re.search(r"\[ERROR\]|NUMA|<jemalloc>", log)


def test_jemalloc_serves_the_server(results, report):
    """It prints these statistics as the server exits."""
    log = (results / "inherit/log").read_text()
    assert "Page size: 65536" in log
    requests = int(re.search(r"^total:(?: +\d+){5} +(\d+)", log, re.MULTILINE)[1])
    assert requests > 10_000
    report(f"{requests} allocations")


def test_kernel_accepts_native_aio(results, report):
    submitted = 0
    for number, start in enumerate(STARTS, 1):
        # Each start reads from disk what the one before it wrote.
        assert (results / start / "answers").read_text().startswith(f"1\t{number * ROWS}\n")
        trace = (results / start / "aio_trace").read_text()
        returned = re.findall(r"io_submit -> (\w+)", trace)
        assert set(returned) == {"0x1"}
        assert len(returned) > 20  # The probe at start-up makes one.
        submitted += len(returned)
    report(f"{submitted} requests, none refused")


def test_data_directory_comes_back_with_the_same_checksum(results):
    with Server(REFERENCE, results, SMALL) as server:
        [(_, checksum)] = server.sql("CHECKSUM TABLE d.t")
        assert server.sql("CHECK TABLE d.t")[0][3] == "OK"
    assert (results / "default/answers").read_text().endswith(f"d.t\t{checksum}\n")


# What the server touches before it reads its options stays on node 0.
@pytest.mark.parametrize(
    ("start", "policy", "least", "most"),
    [
        ("interleave", None, 0.35, 0.65),
        ("local", None, 0.85, 1),
        ("inherit", None, 0, 0),
        ("default", "interleave:0-1", 0.35, 0.65),  # The buffer pool.
        ("default", "bind:0", 0, 0.2),  # What is allocated along with the pool is interleaved too.
    ],
)
def test_memory_lands_where_the_policy_says(results, report, start, policy, least, most):
    first, second = memory_by_node(results, start, policy)
    report(f"{first:.0f} MiB on node 0, {second:.0f} MiB on node 1")
    assert first + second > 10
    assert least <= second / (first + second) <= most
