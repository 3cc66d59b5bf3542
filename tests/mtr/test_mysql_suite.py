"""No test of MySQL's own suite fails that passes on stock."""

from collections import Counter
from pathlib import Path

import pytest
from conftest import BASEDIR, IS_EMULATED, full_only
from runner import FIRST_CHANCE, READ_AHEAD, Suite, read_list

HERE = Path(__file__).parent
FAILS_ON_STOCK = read_list(HERE / "fails-on-stock.txt")
QUICK = list(read_list(HERE / "quick.txt"))
LONG_PARTS = {
    **{name: [f"--suite={name}"] for name in ["perfschema", "sys_vars", "audit_null"]},
    **{name: [f"--suite={name}", READ_AHEAD] for name in ["auth_sec", "binlog", "rpl"]},
    **{name: [f"--suite={name}", READ_AHEAD, FIRST_CHANCE] for name in ["main", "innodb"]},
    # The release cannot prepare loaddata's SELECT @@warning_count either.
    "main-prepared": ["--suite=main", "--ps-protocol", "--skip-test=^loaddata$", FIRST_CHANCE],
    "locks": [*read_list(HERE / "locks.txt"), FIRST_CHANCE],
    # These hand a client's socket, with what was read ahead from it, over to the group.
    "group": [
        "gr_add_node_with_same_local_address",
        "gr_gcs_psi_threads_mysql",
        "gr_ssl_tls13_mysql",
        "--suite=group_replication",
        "--mysqld=--loose-group-replication-communication-stack=MYSQL",
        READ_AHEAD,
    ],
}
MUST_ENTER = {
    "main": ["text_lookup", "read_ahead", "parked_tables"],
    "main-prepared": ["prepared_lookup"],
    "innodb": ["text_lookup", "leaf_map", "shared_snapshot"],
    "locks": ["parked_locks", "parked_tables"],
    "group": ["read_ahead"],
}

native_only = pytest.mark.skipif(IS_EMULATED, reason="an emulated server runs a sample")


@pytest.fixture(scope="module")
def suite(source_tree, build_tree):
    if IS_EMULATED:
        return Suite(source_tree, BASEDIR.parent / "build", native_tools=build_tree)
    return Suite(source_tree, build_tree.parent.parent / BASEDIR.name / "build")


def check(run, report, part, arguments, shortcuts):
    outcomes, hits, log = run(part, arguments, skip=FAILS_ON_STOCK)
    report(f"{dict(Counter(outcomes.values()))}, shortcut hits {dict(sorted(hits.items()))}")
    assert [name for name, outcome in outcomes.items() if outcome == "fail"] == [], log
    assert "pass" in outcomes.values(), log
    assert [name for name in shortcuts if hits[name] == 0] == []
    return outcomes


@native_only
def test_chosen_tests_pass_and_enter_the_shortcuts(suite, report):
    suite.forget("quick")
    shortcuts = ["grant_cache", "point_lookup", "read_ahead", "text_lookup"]
    outcomes = check(suite.run, report, "quick", [*QUICK, READ_AHEAD], shortcuts)
    assert outcomes == dict.fromkeys(QUICK, "pass")


@pytest.mark.skipif(not IS_EMULATED, reason="runs under ./test.sh --arch ppc64le")
def test_sample_passes_under_emulation(suite, report):
    names = read_list(HERE / "emulated.txt")
    # QEMU lacks these system calls, and the suite fails a test whose server warns of that.
    options = [
        f"--{step}=--innodb-{feature}=OFF"
        for step in ("initialize", "mysqld")
        for feature in ("use-native-aio", "numa-interleave")
    ]
    options += ["--mysqld=--binlog-format=row", "--parallel=2", FIRST_CHANCE]
    outcomes = check(suite.run, report, "sample", [*names, *options], ["leaf_map"])
    assert outcomes == dict.fromkeys(names, "pass")


@full_only
@native_only
@pytest.mark.parametrize("part", LONG_PARTS)
def test_whole_suite_passes(suite, report, part):
    check(suite.run_whole, report, part, LONG_PARTS[part], MUST_ENTER.get(part, []))
