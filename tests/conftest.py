"""Servers and source trees for the tests.

MYSQL_POWER_BASEDIR names the server under test (default: dist/patched). MYSQL_POWER_REFERENCE names
the one that it is compared with (default: the same one with every shortcut off).
MYSQL_POWER_FULL=1 gives the tests their long sizes, and adds those that need stock, Go or Java.
"""

import itertools
import os
import platform
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from mysql_power_bench.server import Server

ROOT = Path(__file__).parent.parent
BASEDIR = Path(os.environ.get("MYSQL_POWER_BASEDIR", ROOT / "dist/patched"))
REFERENCE = Path(os.environ.get("MYSQL_POWER_REFERENCE", BASEDIR))
# An emulated base directory links to the folders of the real one.
INSTALLED = (BASEDIR / "share").resolve().parent
IS_EMULATED = BASEDIR.resolve() != INSTALLED
FULL = os.environ.get("MYSQL_POWER_FULL") == "1"
SMALL = ["--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0"]

full_only = pytest.mark.skipif(not FULL, reason="runs under ./test.sh --full")
needs_sysbench = pytest.mark.skipif(
    platform.machine() == "ppc64le" and not shutil.which("sysbench"),
    reason="Debian has no sysbench for POWER",
)


def read_usage():
    mysqld = BASEDIR / "bin/mysqld"
    if not mysqld.exists():  # Tests of the scripts need no server.
        return ""
    usage = subprocess.run([mysqld, "--no-defaults", "--verbose", "--help"], capture_output=True)
    return usage.stdout.decode()


USAGE = read_usage()
DEBUG_SYNC = ["--loose-debug-sync-timeout=120"] if "debug-sync" in USAGE else []
debug_only = pytest.mark.skipif(not DEBUG_SYNC, reason="runs under ./test.sh --debug")
# The server's power_* switches that are on by default.
SHORTCUTS = sorted(
    name.replace("-", "_") for name in re.findall(r"^power-(\S+) +TRUE$", USAGE, re.MULTILINE)
)
# Whether take_turns is entered depends on timing.
STEADY_SHORTCUTS = [name for name in SHORTCUTS if name != "take_turns"]
SHORTCUTS_OFF = [f"--loose-power-{name.replace('_', '-')}=OFF" for name in SHORTCUTS]


def pytest_addoption(parser):
    add = parser.getgroup("differential", "tests/test_differential.py").addoption
    add("--statements", type=int, help="run random cases until this many statements have run")
    add("--seed", type=int, help="run this case; with --statements, start from it")
    add("--script", type=Path, help="replay this script instead of the saved ones")
    add("--shrink-seconds", type=float, default=60, help="how long to shrink a failing case")
    add("--overlook", metavar="REGEX", help="leave out the aspects whose names match")


@pytest.fixture
def report(request):
    """Adds a figure to the end of pytest's output."""
    return lambda text: request.node.user_properties.append(("figure", text))


def pytest_terminal_summary(terminalreporter):
    for outcome in ("passed", "failed"):
        for test in terminalreporter.getreports(outcome):
            for _, text in test.user_properties:
                terminalreporter.write_line(f"{test.head_line}: {text}")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def basedir():
    return BASEDIR


@pytest.fixture(scope="session")
def source_tree():
    return ROOT / "mysql-src"


@pytest.fixture(scope="session")
def build_tree():
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    return cache / "mysql-power/variants/patched/build"


# The release casts a packet's first byte to a command before it checks the range.
STOCK_REPORT = re.compile(r"protocol_classic\.cc.* not a valid value for type 'enum_server_command")


def assert_no_sanitizer_report(server):
    log = server.error_log.read_text(errors="replace")
    reports = re.findall(r".*(?:runtime error: |ERROR: \w+Sanitizer).*", log)
    assert [each for each in reports if not STOCK_REPORT.search(each)] == [], server.error_log


@pytest.fixture(scope="session")
def launch(tmp_path_factory):
    """Starts a server on a copy of one new data directory, which is quicker than making one."""
    with Server(BASEDIR, tmp_path_factory.mktemp("template"), SMALL) as template:
        pass
    (template.datadir / "auto.cnf").unlink()  # Each copy needs a server_uuid of its own.
    server_ids = itertools.count(1)

    def start(cleanup, *options, basedir=BASEDIR, uuid=None, **arguments):
        workdir = tmp_path_factory.mktemp("server")
        options = [*SMALL, *DEBUG_SYNC, f"--server-id={next(server_ids)}", *options]
        server = Server(basedir, workdir, options, **arguments)
        shutil.copytree(template.datadir, server.datadir)
        if uuid:
            (server.datadir / "auto.cnf").write_text(f"[auto]\nserver-uuid={uuid}\n")
        cleanup.callback(shutil.rmtree, server.datadir)
        cleanup.callback(assert_no_sanitizer_report, server)
        cleanup.callback(server.kill)
        return server.start()

    return start


@pytest.fixture
def start_server(launch):
    with ExitStack() as cleanup:
        yield lambda *options, **arguments: launch(cleanup, *options, **arguments)


@pytest.fixture(scope="module")
def start_module_server(launch):
    with ExitStack() as cleanup:
        yield lambda *options, **arguments: launch(cleanup, *options, **arguments)


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server()


@pytest.fixture(scope="module")
def reference(start_module_server):
    return start_module_server(*SHORTCUTS_OFF, basedir=REFERENCE)
