"""The probe on a program whose sharing is known, and the commands that put it on a server."""

import functools
import json
import os
from pathlib import Path

import pytest
from bench_helpers import bench_run
from conftest import BASEDIR, ROOT, full_only

from mysql_power_bench import processes
from mysql_power_bench.counting import tables
from mysql_power_bench.counting.emulation import POWER
from mysql_power_bench.counting.measuring import Count
from mysql_power_bench.counting.probe import Probe
from mysql_power_bench.errors import BenchError
from mysql_power_bench.plan import Case

HOST = os.uname().machine
QUERIES = 100  # As in sharing.cc


@pytest.fixture(scope="module")
def probe_sharing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with a, comma")

    @functools.cache
    def prepare(architecture):
        compiler = "g++" if architecture == HOST else "powerpc64le-linux-gnu-g++"
        program = folder / architecture
        source = Path(__file__).with_name("sharing.cc")
        # Lazy binding would write to a table that all threads read.
        processes.run(
            [compiler, "-std=c++17", "-O1", "-pthread", "-Wl,-z,now", source, "-o", program]
        )
        return Probe(folder, architecture, "power9"), program

    @functools.cache
    def run(architecture, *arguments):
        probe, program = prepare(architecture)
        processes.run([*probe.wrapper, program, folder, *arguments], timeout=300)
        return probe.read()

    return run


def as_count(tally, events=QUERIES):
    return Count("toy", "", "", Case("case", "", 4), "root", events, QUERIES, tally)


@pytest.mark.parametrize("architecture", sorted({HOST, POWER}))
@pytest.mark.parametrize(
    ("mode", "lines", "upgrades"),
    [
        ("unshared", [], 0),
        ("by_cpu", [], 0),
        ("false_sharing", [(["adjacent"], 100, 100)], 0),
        ("read_then_write", [(["adjacent"], 200, 100)], 100),
        ("one_writer", [(["adjacent"], 100, 25)], 25),
        ("straddling", [(["straddled+124"], 100, 100), (["straddled+128"], 100, 100)], 0),
        ("heap", [([], 100, 100)], 0),
    ],
)
def test_known_sharing(probe_sharing, architecture, mode, lines, upgrades):
    tally = probe_sharing(architecture, mode)
    assert [(line.data, line.transfers, line.writing_turns) for line in tally.lines] == lines
    assert all(line.writers == [mode] for line in tally.lines)
    assert all(line.readers == ([mode] if upgrades else []) for line in tally.lines)
    assert tally.threads == 4
    assert tally.connections.transfers == sum(transfers for _, transfers, _ in lines)
    assert tally.connections.upgrades == upgrades


@pytest.mark.parametrize("architecture", sorted({HOST, POWER}))
def test_true_sharing(probe_sharing, architecture):
    (line,) = probe_sharing(architecture, "true_sharing").lines
    steps = 2 if architecture == POWER else 1  # POWER's atomic addition is a load and a store.
    assert (line.data, line.transfers, line.writing_turns) == (["counter"], steps * 100, 100)


@pytest.mark.parametrize("architecture", sorted({HOST, POWER}))
def test_a_library_function_is_named_with_its_caller(probe_sharing, architecture):
    (line,) = probe_sharing(architecture, "locking").lines
    assert (line.data, line.writing_turns) == (["mutex"], QUERIES)
    assert "pthread_mutex_lock from locking" in line.writers


def test_a_writer_that_stands_aside_is_counted_apart(probe_sharing):
    tally = probe_sharing(HOST, "false_sharing", "aside")
    assert (tally.threads, tally.connections.transfers, tally.others.transfers) == (3, 75, 25)
    assert tally.lines[0].offsets == [0, 32, 64, 96]


def test_a_huge_reservation_is_refused(probe_sharing):
    with pytest.raises(BenchError, match="exited with status 12"):
        probe_sharing(HOST, "reserving")


def test_a_thread_that_has_ended_leaves_its_cpu_to_the_next(probe_sharing):
    with pytest.raises(BenchError, match="exited with status 12"):
        probe_sharing(HOST, "succession")


def test_barriers_and_instructions(probe_sharing):
    without, tally = probe_sharing(POWER, "no_fences"), probe_sharing(POWER, "fences")
    assert tally.barriers["fences"] == [3 * QUERIES, 2 * QUERIES, QUERIES]
    added = [a - b for a, b in zip(tally.connections.barriers, without.connections.barriers)]
    assert added == tally.barriers["fences"]
    assert tally.connections.instructions - without.connections.instructions == 7 * QUERIES
    assert tally.instructions["fences"] - without.instructions["no_fences"] == 7 * QUERIES
    assert sum(tally.instructions.values()) == tally.connections.instructions

    _, by_function, _ = tables.barriers([as_count(tally, events=50)], top=30)
    assert by_function.rows[0] == ["fences", "6.0", "4.0", "2.0"]


@pytest.mark.parametrize(
    ("mode", "figures", "row"),
    [
        ("straddling", ["2.0", "0.0", "2"], ["straddled+124", "straddling", "", "2.00", "2", "2"]),
        (
            "one_writer",
            ["1.0", "0.2", "0"],
            ["adjacent", "one_writer", "one_writer", "1.00", "1", "0"],
        ),
        ("heap", ["1.0", "0.0", "1"], ["heap", "heap", "", "1.00", "1", "1"]),
    ],
)
def test_contention_tables(probe_sharing, mode, figures, row):
    summary, hottest = tables.contention([as_count(probe_sharing(HOST, mode))], top=30)
    assert summary.rows[0][4:7] == figures
    assert hottest.rows == [row]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["contention", "--server", "echo"], "there is no server 'echo'"),
        (["contention", "--server", "a=/no/such"], "/no/such does not exist"),
        (["contention", "--writer", "open", "--workload", "insert"], "only read, unlike insert"),
        pytest.param(
            ["barriers", "--server", f"a={BASEDIR}"],
            "a is built for x86_64, not for ppc64le",
            marks=pytest.mark.skipif(HOST == POWER, reason="needs a server for another CPU"),
        ),
    ],
)
def test_refusals(arguments, message):
    done = bench_run(*arguments)
    assert done.returncode == 1
    assert message in done.stderr


def counts_of(tmp_path, command, *arguments):
    output = tmp_path / "counts.json"
    done = bench_run(command, "--rows=2000", "--queries=400", "--output", output, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout, json.loads(output.read_text())["counts"]


@full_only
def test_contention_of_a_server(tmp_path):
    report, (alone, together) = counts_of(
        tmp_path, "contention", f"--server=ours={BASEDIR}", "--connections=1,4"
    )
    assert alone["queries"] == together["queries"] == 400
    assert alone["tally"]["connections"]["transfers"] < 400
    (query_id,) = (
        line for line in together["tally"]["lines"] if "atomic_global_query_id" in line["data"]
    )
    assert query_id["transfers"] >= query_id["writing_turns"] == 400
    assert "atomic_global_query_id" in report


@full_only
@pytest.mark.parametrize("writer", ["open", "running"])
def test_contention_beside_a_writer(tmp_path, writer):
    _, (count,) = counts_of(
        tmp_path,
        *("contention", f"--server=ours={BASEDIR}", "--account=table", f"--writer={writer}"),
        *("--workload=read_only", "--protocol=text"),
    )
    assert count["queries"] == 16 * count["events"]
    writers = {name for line in count["tally"]["lines"] for name in line["writers"]}
    assert ("trx_undo_report_row_operation" in writers) == (writer == "running")


@full_only
def test_transactions_that_wait_for_each_others_rows(tmp_path):
    _, (count,) = counts_of(
        tmp_path,
        "contention",
        f"--server=ours={BASEDIR}",
        "--workload=write_only",
        "--rows=20",
        "--queries=72",
    )
    assert count["events"] == 12
    writers = {name for line in count["tally"]["lines"] for name in line["writers"]}
    assert any(name.startswith("lock_wait_") for name in writers)


@full_only
@pytest.mark.skipif(not (ROOT / "dist/patched-ppc64le").exists(), reason="needs the cross build")
def test_barriers_of_a_server(tmp_path):
    _, (select, transaction) = counts_of(tmp_path, "barriers", "--server=patched-ppc64le")
    assert (select["events"], transaction["events"]) == (400, 20)
    for count in (select, transaction):
        totals = count["tally"]["connections"]["barriers"]
        assert list(map(sum, zip(*count["tally"]["barriers"].values()))) == totals
        assert min(totals) >= count["events"]
