"""The shortcuts change nothing that a client or a monitor can see. See docs/testing.md."""

import functools
import itertools
from collections import Counter
from pathlib import Path

import pytest
from conftest import FULL, REFERENCE, SHORTCUTS, SHORTCUTS_OFF, STEADY_SHORTCUTS
from differential import monitor, script
from differential.cases import random_script
from differential.compare import Twins

STATEMENTS = 1_000_000 if FULL else 16_000
SAVED = Path(__file__).parent / "differential/scripts"
ENOUGH_CASES = 20
SHOWN_STEPS = 40
ASPECTS = {"response", "prepare", "fetch", "warnings", "session status", "global status"}
ASPECTS |= {"general log", "slow log", "binary log", "query_sample_text"}
ASPECTS |= {*monitor.LIVE_TABLES, *monitor.HISTORY_TABLES}


@pytest.fixture(scope="module")
def twins(start_module_server, pytestconfig):
    @functools.cache
    def start(performance_schema):
        options = [*monitor.OPTIONS, f"--performance-schema={performance_schema}"]
        return Twins(
            start_module_server(*options, uuid=monitor.UUID),
            start_module_server(*options, *SHORTCUTS_OFF, uuid=monitor.UUID, basedir=REFERENCE),
            pytestconfig.getoption("overlook"),
        )

    return start


def excerpt(steps):
    return "\n".join(str(step)[:400] for step in steps[-SHOWN_STEPS:])


def explain(differences):
    return "\n\n".join(map(str, differences))


def test_random_cases(twins, pytestconfig, report, tmp_path):
    first, wanted = map(pytestconfig.getoption, ["seed", "statements"])
    if pytestconfig.getoption("script"):
        pytest.skip("a script was given")
    wanted = wanted or (STATEMENTS if first is None else 1)
    totals, hits, entered = Counter(), Counter(), Counter()
    compared = set()
    for seed in itertools.count(first or 0):
        performance_schema = "ON" if seed % 3 else "OFF"
        pair, steps = twins(performance_schema), random_script(seed)
        outcome = pair.compare(steps)
        if outcome.differences:
            (tmp_path / "whole.script").write_text(script.dump(steps))
            steps, differences = pair.shrink(
                steps, outcome.differences, pytestconfig.getoption("shrink_seconds")
            )
            path = tmp_path / "shrunk.script"
            path.write_text(script.dump(steps))
            pytest.fail(
                f"seed {seed} differs with performance_schema {performance_schema}. The last "
                f"steps of {len(steps)}:\n\n{excerpt(steps)}\n\n"
                f"{explain(differences)}\n\nReplay: pytest tests/test_differential.py "
                f"--script={path}",
                pytrace=False,
            )
        totals.update(cases=1, statements=script.count_statements(steps))
        totals.update(errors=outcome.statement_errors, repeated=outcome.repeated)
        compared |= outcome.aspects
        for name in SHORTCUTS:
            hits[name] += outcome.hits[name]
            entered[name] += outcome.hits[name] > 0
        if totals["statements"] >= wanted:
            break

    report(
        "{statements} statements in {cases} cases, {errors} of them errors; "
        "{repeated} cases run again".format_map(totals)
    )
    for name in SHORTCUTS:
        report(f"{name}: {hits[name]} hits, in {entered[name]} cases")
    if totals["cases"] >= ENOUGH_CASES:
        missed = [name for name in STEADY_SHORTCUTS if entered[name] < totals["cases"] / 10]
        assert not missed, "the cases hardly enter these shortcuts"
        assert ASPECTS - compared == set(), "these were empty in every case"
        assert totals["errors"] < totals["statements"] / 3, "the cases are mostly errors"
        assert totals["repeated"] < totals["cases"] / 4, "counters often differ, if not every time"


def pytest_generate_tests(metafunc):
    if "path" in metafunc.fixturenames:
        given, seed = map(metafunc.config.getoption, ["script", "seed"])
        paths = [given] if given else sorted(SAVED.glob("*.script")) if seed is None else []
        metafunc.parametrize("path", paths, ids=lambda path: path.stem)


@pytest.mark.parametrize("performance_schema", ["ON", "OFF"])
def test_script(twins, path, performance_schema):
    steps = script.load(path)
    if differences := twins(performance_schema).compare(steps).differences:
        pytest.fail(explain(differences), pytrace=False)


def test_planted_difference_is_found_and_shrunk(twins, tmp_path):
    """The servers' ports differ, so one step among many gets two answers."""
    steps = random_script(1)[:30]
    planted = [
        script.Step("c", "query", ("SET @port = @@port",), {}),
        script.Step("c", "execute", ("SELECT @port + ?", 1), {}),
    ]
    steps = [*steps[:9], planted[0], *steps[9:20], planted[1], *steps[20:]]
    pair = twins("OFF")
    shrunk, [difference] = pair.shrink(steps, pair.compare(steps).differences, seconds=600)
    assert (shrunk, difference.aspect) == (planted, "response")


@pytest.mark.parametrize("seed", range(5))
def test_script_survives_being_saved(seed, tmp_path):
    text = script.dump(random_script(seed))
    (tmp_path / "saved").write_text(f"\ufeff# A comment\n\n{text}", newline="\r\n")
    assert script.dump(script.load(tmp_path / "saved")) == text
