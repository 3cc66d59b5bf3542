"""Helpers for the tests of the image and the packages."""

import os
import platform
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from conftest import IS_EMULATED, ROOT

ARCHITECTURE = "ppc64le" if IS_EMULATED else platform.machine()
RUNS_HERE = not IS_EMULATED or Path("/proc/sys/fs/binfmt_misc/qemu-ppc64le").exists()
only_in_full_run = pytest.mark.skipif(
    os.environ.get("MYSQL_POWER_FULL") != "1" or os.geteuid() != 0 or not RUNS_HERE,
    reason="needs MYSQL_POWER_FULL=1, root, and for another CPU, QEMU in binfmt_misc",
)
PATIENCE = 600


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def wait_until(condition, process, log):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)


def make_packages(base, architecture, destination, sysroot=""):
    script = (
        'set -euo pipefail; shopt -s inherit_errexit; ROOT=$PWD SCRATCH="$3.scratch"; '
        'source builder/common.sh; source builder/package.sh; make_packages "$@"'
    )
    command = ["bash", "-c", script, "-", base, architecture, destination, sysroot]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def unpack(packages, folder):
    """Puts the tarball's base directory at folder."""
    (tarball,) = packages.glob("*.tar.gz")
    folder.mkdir(parents=True)
    output_of("tar", "--extract", "--strip-components=1", "--file", tarball, "-C", folder)
    return folder


class Root:
    """Runs programs in a root folder, each as process 1 of its own namespace."""

    def __init__(self, path, environment=()):
        self.path = Path(path)
        self.environment = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root", **dict(environment)}

    def __truediv__(self, inside):
        return self.path / inside

    def command(self, *command, user=0, network=False, **environment):
        mounts = (
            'mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc" && '
            'mount --bind -o ro /sys "$0/sys" && exec "$@"'
        )
        return [
            *("unshare", "--mount", "--pid", "--fork", "--kill-child"),
            *([] if network else ["--net"]),
            *("sh", "-c", ("" if network else "ip link set lo up && ") + mounts, self.path),
            *("chroot", f"--userspec={user}:{user}", self.path, "/usr/bin/env", "-i"),
            *(f"{name}={value}" for name, value in {**self.environment, **environment}.items()),
            *command,
        ]

    def run(self, *command, **options):
        return output_of(*self.command(*command, **options))

    def succeeds(self, *command):
        return subprocess.run(self.command(*command), capture_output=True).returncode == 0

    @contextmanager
    def serving(self, command, is_ready, **options):
        """Yields the mysqld that the command becomes, and then stops it as an init system would."""
        log = self.path.with_name("server.log")
        with log.open("w") as output:
            wrapper = subprocess.Popen(
                self.command(*command, **options), stdout=output, stderr=output
            )
        try:
            wait_until(is_ready, wrapper, log)
            (server,) = psutil.Process(wrapper.pid).children()
            assert server.name() == "mysqld"
            yield server
            server.terminate()
            assert wrapper.wait(PATIENCE) == 0, log.read_text()
        finally:
            wrapper.kill()
            wrapper.wait()
