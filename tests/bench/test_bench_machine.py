"""Placement, host tuning and the records, on a described machine: the POWER8 of 2014."""

import os
import subprocess
import sys

import pytest
from bench_helpers import wait_for

from mysql_power_bench import capacity, cli, doctor, paths, selection, topology, tuning
from mysql_power_bench.commands import ab, record
from mysql_power_bench.errors import BenchError
from mysql_power_bench.topology import Topology, format_list
from mysql_power_bench.tuning import Tuner, Tuning

# Each socket has two chips, which are nodes. Node 2 has memory and no CPU. Nodes 0 and 16 share a
# socket here, so that the nearest node is not simply the next.
DISTANCES = {
    0: "10 40 15 20 40",
    1: "40 10 40 40 20",
    2: "15 40 10 40 40",
    16: "20 40 40 10 40",
    17: "40 20 40 40 10",
}
CPU_NODES = (0, 1, 16, 17)


def describe_machine(system, siblings, node_of, distances):
    files = {f"node/node{node}/distance": row for node, row in distances.items()}
    for cpu, core in siblings.items():
        files[f"cpu/cpu{cpu}/online"] = "1"
        files[f"cpu/cpu{cpu}/topology/thread_siblings_list"] = core
        files[f"cpu/cpu{cpu}/cpufreq/scaling_governor"] = "ondemand"
        files[f"cpu/cpu{cpu}/node{node_of(cpu)}"] = ""
    for name, text in files.items():
        (system / name).parent.mkdir(parents=True, exist_ok=True)
        (system / name).write_text(f"{text}\n")


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "SYSTEM", tmp_path / "system")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(topology.cpu_folders()))
    return paths.SYSTEM


@pytest.fixture
def power8(system, monkeypatch):
    siblings = {cpu: f"{cpu // 8 * 8}-{cpu // 8 * 8 + 7}" for cpu in range(192)}
    describe_machine(system, siblings, lambda cpu: CPU_NODES[cpu // 48], DISTANCES)
    (system / "cpu/dscr_default").write_text("1f\n")
    monkeypatch.setattr(topology, "cpu_model", lambda: "POWER8E (raw), altivec supported")
    monkeypatch.setattr(capacity, "memory_bytes", lambda: 256 * 2**30)
    return system


@pytest.fixture
def x86(system):
    """Four cores, whose second threads are numbered after all the first."""
    siblings = {cpu: f"{cpu % 4},{cpu % 4 + 4}" for cpu in range(8)}
    describe_machine(system, siblings, lambda cpu: 0, {0: "10"})
    (system / "cpu/cpu0/online").unlink()
    return system


def snapshot(system):
    return {file: file.read_text() for file in system.rglob("*") if file.is_file()}


def propose(command, *arguments):
    return command.propose(cli.make_parser().parse_args(arguments))


def test_server_and_client_split_one_socket(power8):
    machine = Topology.read()
    assert (tuple(machine.nodes), len(machine.cores), machine.smt) == (CPU_NODES, 24, 8)
    placement = machine.place("split", 1024)
    assert (format_list(placement.server), format_list(placement.client)) == ("0-47", "96-143")
    assert placement.server_cores == 6
    assert machine.place("none", 8).server == tuple(range(192))


@pytest.mark.parametrize(
    ("pinning", "allowed", "server", "client"),
    [
        ("core", range(8), "7", "0-2,4"),
        ("core", {3}, "3", "3"),
        ("core", {3, 7}, "7", "3"),
        ("core", {0, 1}, "1", "0"),
        ("split", range(8), "2-3,6-7", "0-1,4-5"),
        ("split", {1, 5}, "1,5", "1,5"),
    ],
)
def test_client_keeps_off_the_servers_cores_where_it_can(x86, pinning, allowed, server, client):
    placement = Topology.read(allowed).place(pinning, connections=4)
    assert (format_list(placement.server), format_list(placement.client)) == (server, client)


@pytest.mark.parametrize("smt_before", [1, 8])
def test_tuning_applies_and_is_undone_after_a_failure(power8, smt_before):
    for cpu in range(192):
        (power8 / f"cpu/cpu{cpu}/online").write_text(f"{int(cpu % 8 < smt_before)}\n")
    before = snapshot(power8)
    with pytest.raises(KeyboardInterrupt), Tuner() as tuner:
        for smt in (4, 8, 2):
            tuner.apply(Tuning(smt, dscr=16, governor="performance"))
            assert Topology.read().cpus == tuple(n for n in range(192) if n % 8 < smt)
            assert tuning.threads_per_core() == 8
        assert (power8 / "cpu/dscr_default").read_text() == "10\n"
        assert tuning.current_governors() == {"performance"}
        raise KeyboardInterrupt
    assert snapshot(power8) == before


def test_tuning_is_undone_after_kill_9(power8):
    before = snapshot(power8)
    script = f"""
import pathlib, time
from mysql_power_bench import paths, tuning
paths.SYSTEM = pathlib.Path({str(power8)!r})
with tuning.Tuner() as tuner:
    tuner.apply(tuning.Tuning(4, 1, "performance"))
    print(flush=True)
    time.sleep(600)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=paths.BENCH, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        tuned = snapshot(power8)
        process.kill()
    assert tuned != before
    wait_for(lambda: snapshot(power8) == before)


def test_a_setting_that_cannot_be_made_undoes_the_others(x86):
    before = snapshot(x86)
    with pytest.raises(BenchError, match=r"cannot write 1 to .*dscr_default"), Tuner() as tuner:
        tuner.apply(Tuning(smt=1, dscr=1))
    assert snapshot(x86) == before


def test_on_the_original_machine_a_tuned_record_departs_in_nothing(power8, basedir):
    servers = [f"--server={name}={basedir}" for name in ("patched", "stock", "mine")]
    proposal = propose(record, "record", "344k", "--tune", *servers)
    plan = proposal.plan
    assert [spec.name for spec in plan.servers] == ["patched", "power-fixes", "stock", "mine"]
    assert {spec.tuning for spec in plan.servers} == {Tuning(4, 1, "performance")}
    assert "--power-grant-cache=OFF" in plan.servers[1].options
    assert [case.connections for case in plan.cases] == [8, 16, 32, 64, 128, 256, 512, 1024]
    assert (plan.pinning, plan.dataset.rows, plan.rounds * plan.seconds) == ("split", 10**6, 300)
    assert (proposal.published.qps, proposal.published.cores) == (344_000, 6)
    [assumptions] = proposal.notes
    assert "rows 1,000,000" in assumptions
    assert "smt" not in assumptions


def test_the_million_varies_only_the_grant_lock_and_tunes_only_if_asked(power8, basedir):
    proposal = propose(record, "record", "1M", f"--server=patched={basedir}")
    _, without_lock, with_lock = proposal.plan.servers
    assert set(with_lock.options) ^ set(without_lock.options) == {"--power-grant-cache=OFF"}
    assert proposal.plan.accounts == ("table",)
    assert with_lock.tuning == Tuning()
    assert "does not reproduce the record: dscr is 31, not 1 (--tune sets it)." in proposal.notes[1]


@pytest.mark.parametrize("name", ["320k", "335k", "344k", "630k", "1m"])
def test_on_a_small_machine_a_record_scales_down_and_says_so(x86, basedir, monkeypatch, name):
    monkeypatch.setattr(capacity, "memory_bytes", lambda: 2**29)
    proposal = propose(record, "record", name, "--tune", f"--server=mine={basedir}")
    assert proposal.plan.connections == 64
    assert capacity.data_bytes(proposal.plan.dataset) < 2**28
    assert proposal.plan.servers[0].tuning == Tuning(2, None, "performance")
    for phrase in ("does not reproduce", "smt is 2, not", "no DSCR", "not 1,000,000"):
        assert phrase in proposal.notes[1]


def test_an_ab_of_the_host_needs_leave(power8, basedir):
    server = f"--server=patched={basedir}"
    with pytest.raises(BenchError, match="add --tune"):
        propose(ab, "ab", "dscr", server)
    plan = propose(ab, "ab", "smt", "--tune", server).plan
    assert [spec.tuning.smt for spec in plan.servers] == [8, 4, 2, 1]
    assert plan.pinning == "split"


def test_an_ab_turns_off_one_shortcut_or_all(basedir):
    def turned_off(thing):
        on, off = propose(ab, "ab", thing, f"--server=patched={basedir}").plan.servers
        assert not on.options
        return off

    assert turned_off("read-ahead").options == ("--power-read-ahead=OFF",)
    off = turned_off("shortcuts")
    assert len(off.options) == len(selection.shortcuts(off.installation)) > 1
    with pytest.raises(BenchError, match=r"choose from .*jemalloc.*grant_cache"):
        turned_off("typo")
    with pytest.raises(BenchError, match="has no query cache"):
        turned_off("query-cache")


def test_the_doctor_names_what_tuning_would_change(power8):
    def complaints():
        limits = {finding.subject for finding in doctor.examine_host() if finding.advice}
        return limits & {"SMT", "DSCR", "CPU governor"}

    assert complaints() == {"DSCR", "CPU governor"}
    with Tuner() as tuner:
        tuner.apply(Tuning(4, 1, "performance"))
        assert complaints() == {"SMT"}
