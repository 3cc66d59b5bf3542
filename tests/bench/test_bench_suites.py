"""Suites, records and microbenchmarks, aimed at a server that is already running."""

import json
import os
import signal
import subprocess

import pytest
from bench_helpers import RUN, bench_run
from conftest import needs_sysbench

PASSWORD = 'it\'s, a "sécret"'
ENVIRONMENT = {**os.environ, "MYSQL_PWD": PASSWORD}
TINY = ["--driver=native", "--rows=400", "--rounds=1", "--seconds=0.1", "--warmup=0.1"]


@pytest.fixture(scope="module")
def remote(server):
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE USER guest IDENTIFIED BY %s", [PASSWORD])
        cursor.execute("GRANT ALL ON *.* TO guest")
        cursor.execute("CREATE DATABASE sbtest")
        cursor.execute("CREATE TABLE sbtest.sbtest1 SELECT 'precious' AS c")
    databases = server.sql("SHOW DATABASES")
    yield f"--remote=theirs=guest@127.0.0.1:{server.port}"
    assert server.sql("SHOW DATABASES") == databases
    assert server.sql("SELECT c FROM sbtest.sbtest1") == [("precious",)]


def test_an_interrupted_suite_resumes(remote, tmp_path):
    file = tmp_path / "a suite.json"
    command = ["suite", "callaghan", remote, *TINY, "--connections=2"]
    with subprocess.Popen(
        [RUN, *command, f"--output={file}"], env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    ) as process:
        assert any(line.startswith("[6/16]") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert f"--resume {file}" in process.stderr.read()
    first = json.loads(file.read_text())
    assert not first["complete"]
    assert "did not finish" in bench_run("report", file).stdout

    other = bench_run(*command, "--rounds=2", f"--resume={file}", env=ENVIRONMENT)
    assert "differs from this run in rounds" in other.stderr
    assert json.loads(file.read_text()) == first

    done = bench_run(*command, f"--resume={file}", env=ENVIRONMENT)
    assert done.returncode == 0, done.stderr
    result = json.loads(file.read_text())
    assert result["complete"]
    assert result["series"][: len(first["series"])] == first["series"]
    names = [series["case"] for series in result["series"]]
    assert len(set(names)) == len(names) == 16
    assert (names[0], names[7], names[-1]) == ("point-query.pre", "delete", "insert")
    assert result["series"][7]["samples"][0]["totals"]["events"] <= 100
    assert "Context switches" in done.stdout
    assert "cret" not in file.read_text().replace("secret", "")


def test_a_record_stands_beside_the_published_figure_and_the_floor(remote, tmp_path):
    file = tmp_path / "record.json"
    arguments = [remote, "--server=echo", *TINY, "--connections=4", f"--output={file}"]
    done = bench_run("record", "344k", *arguments, env=ENVIRONMENT)
    assert done.returncode == 0, done.stderr
    for phrase in ("344,000", "57,333", "does not reproduce the record", "echo / theirs"):
        assert phrase in done.stdout
    echo, theirs = json.loads(file.read_text())["summary"]["rows"]
    assert echo["cpu_us_per_query"] > 0
    assert theirs["cpu_us_per_query"] is None


@pytest.mark.parametrize(
    ("argument", "password", "message"),
    [
        ("--connections=500", PASSWORD, "max_connections is 151, and this run needs 500"),
        ("--tables=3000", PASSWORD, "max_prepared_stmt_count is 16382, and this run needs 24000"),
        ("--transport=socket", PASSWORD, "has no socket"),
        pytest.param(
            "--driver=sysbench",
            PASSWORD,
            "sysbench cannot read this password",
            marks=needs_sysbench,
        ),
        ("--quick", "wrong", "Access denied"),
    ],
)
def test_a_server_that_cannot_take_the_run_is_left_alone(
    remote, tmp_path, argument, password, message
):
    environment = {**os.environ, "MYSQL_PWD": password}
    output = f"--output={tmp_path / 'result.json'}"
    done = bench_run("point-select", remote, *TINY, argument, output, env=environment)
    assert done.returncode == 1
    assert message in done.stderr


@pytest.mark.parametrize(
    ("name", "unit"), [("syscall", "Calls/s"), pytest.param("fileio", "MB/s", marks=needs_sysbench)]
)
def test_a_microbenchmark_can_be_compared_with_a_saved_run(tmp_path, name, unit):
    file = tmp_path / "micro.json"
    done = bench_run("micro", name, "--quick", "--rounds=1", "--seconds=0.1", f"--output={file}")
    assert done.returncode == 0, done.stderr
    assert json.loads(file.read_text())["summary"]["rows"][0]["qps"] > 0
    report = bench_run("report", file, "--against", file).stdout
    assert unit in report
    assert "host / host (baseline)" in report
