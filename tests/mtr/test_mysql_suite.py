"""No test of MySQL's own suite fails that passes on stock."""

from collections import Counter
from pathlib import Path

import pytest
from conftest import full_only
from runner import READ_AHEAD, Suite, read_list

HERE = Path(__file__).parent
FAILS_ON_STOCK = read_list(HERE / "fails-on-stock.txt")
QUICK = list(read_list(HERE / "quick.txt"))
LONG_PARTS = {
    **{name: [f"--suite={name}"] for name in ["perfschema", "sys_vars", "audit_null"]},
    "main-prepared": ["--suite=main", "--ps-protocol"],
    **{
        name: [f"--suite={name}", READ_AHEAD]
        for name in ["main", "innodb", "auth_sec", "binlog", "rpl"]
    },
}


@pytest.fixture(scope="module")
def suite(source_tree, build_tree, basedir):
    variants = build_tree.parent.parent
    return Suite(source_tree, variants / basedir.name / "build")


def check(run, report, part, arguments):
    outcomes, hits, log = run(part, arguments, skip=FAILS_ON_STOCK)
    report(f"{dict(Counter(outcomes.values()))}, shortcut hits {dict(hits)}")
    assert [name for name, outcome in outcomes.items() if outcome == "fail"] == [], log
    assert "pass" in outcomes.values(), log
    return outcomes, hits


def test_chosen_tests_pass_and_enter_the_shortcuts(suite, report):
    (suite.folder / "quick.log").unlink(missing_ok=True)
    outcomes, hits = check(suite.run, report, "quick", [*QUICK, READ_AHEAD])
    assert outcomes == dict.fromkeys(QUICK, "pass")
    for shortcut in ["grant_cache", "point_lookup", "read_ahead", "text_lookup"]:
        assert hits[shortcut] > 0, shortcut


@full_only
@pytest.mark.parametrize("part", LONG_PARTS)
def test_whole_suite_passes(suite, report, part):
    check(suite.run_whole, report, part, LONG_PARTS[part])
