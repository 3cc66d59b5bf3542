"""Servers and source trees for the tests.

MYSQL_POWER_BASEDIR names the server under test (default: dist/patched). MYSQL_POWER_REFERENCE names
the one that it is compared with (default: the same one with every shortcut off).
"""

import itertools
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from mysql_power_bench.server import Server

ROOT = Path(__file__).parent.parent
BASEDIR = Path(os.environ.get("MYSQL_POWER_BASEDIR", ROOT / "dist/patched"))
REFERENCE = Path(os.environ.get("MYSQL_POWER_REFERENCE", BASEDIR))
SHORTCUTS = ["grant_cache", "point_lookup", "read_ahead", "role_map_reuse"]
SMALL = ["--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0"]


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


@pytest.fixture(scope="session")
def launch(tmp_path_factory):
    """Starts a server on a copy of one new data directory, which is quicker than making one."""
    with Server(BASEDIR, tmp_path_factory.mktemp("template"), SMALL) as template:
        pass
    (template.datadir / "auto.cnf").unlink()  # Each copy needs a server_uuid of its own.
    server_ids = itertools.count(1)

    def start(cleanup, *options, basedir=BASEDIR, **arguments):
        workdir = tmp_path_factory.mktemp("server")
        options = [*SMALL, f"--server-id={next(server_ids)}", *options]
        server = Server(basedir, workdir, options, **arguments)
        shutil.copytree(template.datadir, server.datadir)
        cleanup.callback(shutil.rmtree, server.datadir)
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
    switches = [f"--loose-power-{name.replace('_', '-')}=OFF" for name in SHORTCUTS]
    return start_module_server(*switches, basedir=REFERENCE)
