"""NUMA memory policies, as the kernel reports them. One node is enough for that."""

import contextlib
import errno
import re
import subprocess
import time
from pathlib import Path

import pytest
from shims import preload

MIB = 1 << 20
POOL = [f"--innodb-buffer-pool-size={64 * MIB}", f"--innodb-buffer-pool-chunk-size={16 * MIB}"]
WARNING = "Failed to set NUMA memory policy"


@pytest.fixture
def numactl():
    """A wrapper that starts the server with the policy `bind`."""
    wrapper = ["numactl", "--membind=all"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system refuses NUMA policies")
    return wrapper


def policy_of(mapping):
    return mapping.split()[1].partition(":")[0]


def thread_policies(server):
    """The first mapping, the program itself, has no policy of its own and shows the thread's."""
    policies = set()
    for path in Path(f"/proc/{server.pid}/task").glob("*/numa_maps"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError), path.open() as mappings:
            policies.update(policy_of(line) for line in mappings.readlines(1))
    return policies


def has_interleaved_memory(server):
    mappings = Path(f"/proc/{server.pid}/numa_maps").read_text().splitlines()
    return "interleave" in map(policy_of, mappings)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def grow_buffer_pool(server):
    server.sql(f"SET GLOBAL innodb_buffer_pool_size = {128 * MIB}")
    status = "SHOW STATUS LIKE 'Innodb_buffer_pool_resize_status'"
    wait_until(lambda: server.sql(status)[0][1].startswith("Completed resizing"))


def test_numactl_policy_survives_start_up_and_resizing(start_server, numactl):
    server = start_server(*POOL, "--innodb-numa-interleave=ON", wrapper=numactl)
    assert thread_policies(server) == {"bind"}
    assert has_interleaved_memory(server)

    grow_buffer_pool(server)
    # The resizing thread reports completion just before it puts its policy back.
    wait_until(lambda: thread_policies(server) == {"bind"})
    assert WARNING not in server.error_log.read_text()


@pytest.mark.parametrize("policy", ["interleave", "local"])
def test_option_sets_the_policy_of_every_thread(start_server, numactl, policy):
    options = [f"--power-numa-policy={policy}", "--innodb-numa-interleave=ON"]
    server = start_server(*options, wrapper=numactl)
    assert thread_policies(server) == {policy}
    assert server.sql("SELECT @@power_numa_policy") == [(policy.upper(),)]


def test_default_changes_nothing_and_is_read_only(start_server, numactl):
    server = start_server("--innodb-numa-interleave=OFF", wrapper=numactl)
    assert server.sql("SELECT @@power_numa_policy") == [("INHERIT",)]
    assert thread_policies(server) == {"bind"}
    assert not has_interleaved_memory(server)
    with pytest.raises(Exception, match="read only variable"):
        server.sql("SET GLOBAL power_numa_policy = 'LOCAL'")


@pytest.mark.parametrize(
    ("error", "options"),
    [(errno.EPERM, []), (errno.ENOSYS, ["--power-numa-policy=interleave"])],
    ids=["EPERM", "ENOSYS-with-option"],
)
def test_refusal_is_reported_once(start_server, tmp_path, error, options):
    env = preload("refuse_numa", tmp_path, FAIL_ERRNO=error)
    server = start_server(*POOL, "--innodb-numa-interleave=ON", *options, env=env)
    grow_buffer_pool(server)
    log = server.error_log.read_text()
    # libnuma can print complaints of its own, so count every line that names a call.
    assert len(re.findall(r".*(mempolicy|mbind).*", log)) == 1
    assert WARNING in log
    assert "CAP_SYS_NICE" in log


def test_other_errors_are_not_hidden(start_server, tmp_path):
    env = preload("refuse_numa", tmp_path, FAIL_ERRNO=errno.EINVAL)
    server = start_server(*POOL, "--innodb-numa-interleave=ON", env=env)
    log = server.error_log.read_text()
    assert log.count("get_mempolicy(): Invalid argument") > 1
    assert "CAP_SYS_NICE" not in log
