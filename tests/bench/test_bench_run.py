"""bench/run as a user calls it, on a real server."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from bench_helpers import RUN, wait_for
from conftest import needs_sysbench

from mysql_power_bench import paths

BASEDIR = Path(os.environ.get("MYSQL_POWER_BASEDIR", paths.DIST / "patched")).resolve()
TINY = ["--tables=2", "--rows=200", "--connections=2", "--warmup=1"]
ONE_SERVER = f"--server=one={BASEDIR}"
DRIVER_RUNS = "run"  # An argument of both drivers.


@pytest.fixture
def scratch(tmp_path):
    """The harness's TMPDIR. It has spaces, and is too long to hold a socket."""
    path = tmp_path / ("long name " * 10 + "tmp")
    path.mkdir()
    return path


@contextmanager
def harness(scratch, *arguments):
    with subprocess.Popen(
        [RUN, "point-select", *TINY, "--output=result.json", *arguments],
        cwd=scratch.parent,
        env={**os.environ, "TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(scratch, *arguments):
    with harness(scratch, *arguments) as process:
        output, errors = process.communicate(timeout=600)
    assert "Traceback" not in errors
    return process.returncode, output, errors


def child_with(process, argument):
    """Waits for a child of the harness whose command line holds `argument`."""

    def find():
        assert process.poll() is None, process.stderr.read()
        for child in psutil.Process(process.pid).children():
            with suppress(psutil.Error):
                if any(word.startswith(argument) for word in child.cmdline()):
                    return child

    return wait_for(find)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@needs_sysbench
def test_compares_two_servers_and_two_accounts(scratch):
    status, output, errors = finish(
        scratch,
        f"--server=a={BASEDIR}",
        f"--server=b={BASEDIR / 'bin' / 'mysqld'}",
        "--server-option=b=--max-connections=77",
        "--server-option=all=--report-password=hunter2",
        "--account=root",
        "--account=table",
        "--transport=tcp",
        "--rounds=6",
        "--seconds=0.1",
    )
    assert status == 0, errors
    assert "round 6/6" in errors
    assert "a:root / b:root" in output
    assert "a:table / a:root" in output
    assert not list(scratch.iterdir())

    text = (scratch.parent / "result.json").read_text()
    assert "hunter2" not in text
    assert "mysql-password" not in text
    result = json.loads(text)
    assert result["format_version"] == 1
    a, b = (result["servers"][name] for name in "ab")
    assert (a["variables"]["max_connections"], b["variables"]["max_connections"]) == ("151", "77")
    assert a["variables"]["performance_schema"] == a["variables"]["log_bin"] == "OFF"
    assert a["variables"]["bind_address"] == "127.0.0.1"
    assert [len(series["samples"]) for series in result["series"]] == [6] * 4
    samples = [s for series in result["series"][:2] for s in series["samples"]]
    assert int(a["status"]["Com_stmt_execute"]) >= sum(s["totals"]["queries"] for s in samples)
    assert "--mysql-user=by_table" in samples[-1]["command"]
    assert "SQL statistics" in samples[-1]["output"]
    for row in result["summary"]["rows"]:
        assert min(row["qps"], row["cpu_us_per_query"], row["resident_bytes"]) > 0
    for comparison in result["summary"]["comparisons"]:
        low, high = comparison["qps"]["interval"]
        assert low <= comparison["qps"]["estimate"] <= high


@pytest.mark.parametrize(
    ("number", "moment", "status"),
    [
        (signal.SIGINT, DRIVER_RUNS, 130),
        (signal.SIGTERM, "--initialize", 143),
        (signal.SIGKILL, DRIVER_RUNS, -9),
    ],
)
def test_a_signal_leaves_nothing_behind(scratch, number, moment, status):
    with harness(scratch, ONE_SERVER, "--warmup=600") as process:
        child_with(process, moment)
        children = psutil.Process(process.pid).children(recursive=True)
        sockets = [
            Path(word.partition("=")[2])
            for child in children
            for word in child.cmdline()
            if word.startswith("--socket=")
        ]
        try:
            process.send_signal(number)
            assert process.wait(300) == status
            wait_for(lambda: all(map(is_gone, children)))
        finally:
            for child in children:
                if not is_gone(child):
                    child.kill()
        assert "Traceback" not in process.stderr.read()
    assert not list(scratch.iterdir())
    assert not any(socket.parent.exists() for socket in sockets)
    assert not (scratch.parent / "result.json").exists()


def test_a_dying_server_is_an_error(scratch):
    with harness(scratch, ONE_SERVER, "--warmup=600") as process:
        child_with(process, DRIVER_RUNS)
        child_with(process, "--socket=").kill()
        output, errors = process.communicate(timeout=300)
    assert process.returncode == 1
    assert "error: one: the server was killed by signal 9" in errors
    assert output == ""
    assert not list(scratch.iterdir())
    assert not (scratch.parent / "result.json").exists()


def test_a_server_that_does_not_start_shows_its_log(scratch):
    status, _, errors = finish(scratch, ONE_SERVER, "--server-option=one=--no-such-option")
    assert status == 1
    assert "unknown option '--no-such-option'" in errors
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rounds=0"], "'0' is not a whole number"),
        (["--seconds=nan"], "'nan' is not a number"),
        (["--workload=nonsense"], "invalid choice"),
        (["--server=/some/path"], "is not NAME=PATH"),
        (["--server=typo"], "there is no server 'typo'"),
        (["--server=x=missing"], "missing does not exist"),
        (["--server=x=."], "has no bin/mysqld"),
        (["--server=x=/bin/true"], "is not a MySQL or MariaDB server"),
        ([ONE_SERVER, ONE_SERVER], "two servers are named 'one'"),
        ([ONE_SERVER, "--server-option=one=foo"], "is not NAME=--OPTION"),
        ([ONE_SERVER, "--server-option=two=--foo"], "'two' is not among one"),
        ([ONE_SERVER, "--workload=lookups", "--driver=sysbench"], "needs --driver native"),
        (["--server=echo", "--workload=insert"], "answers only point_select"),
        (["--remote=r=me:hunter2@127.0.0.1"], "this is not NAME=USER@HOST"),
        (["--remote=r=me@127.0.0.1", "--transport=tls", "--driver=sysbench"], "needs --driver"),
        ([ONE_SERVER, "--resume=missing.json"], "not allowed with argument --output"),
        ([ONE_SERVER, "--output=."], "cannot write the file"),
    ],
)
def test_bad_arguments_are_refused_before_any_server_starts(scratch, arguments, message):
    status, _, errors = finish(scratch, *arguments)
    assert status != 0
    assert message in errors
    assert "starting" not in errors


def test_a_peer_that_cannot_be_installed_does_not_stop_the_run(scratch, tmp_path, monkeypatch):
    for tool in ("micromamba", "apt-get"):
        (tmp_path / tool).symlink_to("/bin/false")
    cache = tmp_path / paths.CACHE.name
    cache.mkdir()
    (cache / "venvs").symlink_to(paths.CACHE / "venvs")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    status, output, errors = finish(
        scratch, "--install-peers", ONE_SERVER, "--rounds=1", "--seconds=0.1"
    )
    assert status == 0, errors
    assert "could not install mysql-5.7" in errors and "could not install mariadb" in errors
    assert "QPS" in output
    assert subprocess.run([RUN, "--install-peers"], capture_output=True).returncode == 1
