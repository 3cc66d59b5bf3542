"""Start-up when the kernel will not give InnoDB its native AIO contexts."""

import errno
from pathlib import Path

import pytest
from shims import preload

# One context for each of these threads and one for the insert buffer, after one for the probe.
OPTIONS = [
    "--innodb-use-native-aio=ON",
    "--innodb-read-io-threads=3",
    "--innodb-write-io-threads=2",
]
CONTEXTS = 6
EVENTS_PER_CONTEXT = 256


@pytest.fixture
def start_failing(start_server, tmp_path):
    def start(first, last=1000, error=errno.EAGAIN):
        settings = {"FAIL_FIRST": first, "FAIL_LAST": last, "FAIL_ERRNO": error}
        return start_server(*OPTIONS, env=preload("fail_io_setup", tmp_path, **settings))

    return start


def live_contexts(server):
    """The kernel maps one ring into the process for each context."""
    return Path(f"/proc/{server.pid}/maps").read_text().count("/[aio]")


def uses_native_aio(server):
    return server.sql("SHOW VARIABLES LIKE 'innodb_use_native_aio'")[0][1] == "ON"


def assert_pages_reach_disk(server):
    server.sql("CREATE DATABASE aio")
    server.sql("CREATE TABLE aio.t (text VARCHAR(20))")
    server.sql("INSERT INTO aio.t VALUES ('on the disk')")
    server.sql("FLUSH TABLES aio.t FOR EXPORT")
    datadir = Path(server.sql("SELECT @@datadir")[0][0])
    assert b"on the disk" in (datadir / "aio/t.ibd").read_bytes()


def test_probe_context_is_freed(start_server):
    server = start_server(*OPTIONS)
    assert uses_native_aio(server)
    assert live_contexts(server) == CONTEXTS


@pytest.mark.parametrize(
    "call", [1, 2, 4, 7], ids=["probe", "insert-buffer", "second-reader", "last-writer"]
)
def test_exhausted_limit_is_named_and_server_falls_back(start_failing, call):
    server = start_failing(call)
    assert not uses_native_aio(server)
    assert live_contexts(server) == 0
    assert_pages_reach_disk(server)

    server.stop()
    log = server.error_log.read_text()
    limit = Path("/proc/sys/fs/aio-max-nr").read_text().strip()
    assert f"needs {CONTEXTS * EVENTS_PER_CONTEXT} AIO events; fs.aio-max-nr is {limit} " in log
    assert log.count("Linux Native AIO disabled") == 1
    assert "[ERROR]" not in log
    assert "Shutdown complete" in log


def test_other_error_falls_back_without_blaming_the_limit(start_failing):
    server = start_failing(4, error=errno.ENOMEM)
    assert not uses_native_aio(server)
    assert live_contexts(server) == 0
    assert "aio-max-nr" not in server.error_log.read_text()


def test_brief_shortage_keeps_native_aio(start_failing):
    server = start_failing(4, last=5)
    assert uses_native_aio(server)
    assert live_contexts(server) == CONTEXTS
    assert_pages_reach_disk(server)
