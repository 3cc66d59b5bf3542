"""The emulators and libraries, which builder/ unpacks from Debian's packages."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .. import capacity, paths, processes
from ..errors import BenchError
from ..installation import Installation

POWER = "ppc64le"
POWER_CPUS = ("power9", "power10")  # This QEMU cannot run the C library as a POWER8.

_MACHINES = {b"\x15\0": POWER, b"\x3e\0": "x86_64"}
# With these features the C library would copy memory a byte at a time.
_X86_CPU = "max,erms=off,fsrm=off"
_BUILDER = """
set -euo pipefail; shopt -s inherit_errexit; ROOT=$1; shift
for part in common debian cross; do source "$ROOT/builder/$part.sh"; done
mkdir -p "$CACHE"; LOG=$CACHE/bench-setup.log
"""


def architecture(program: Path) -> str | None:
    if not program.is_file():
        return None
    with program.open("rb") as file:
        header = file.read(20)
    return _MACHINES.get(header[18:]) if header.startswith(b"\x7fELF\2\1") else None


@dataclass(frozen=True)
class Guest:
    """A server to emulate. `installation` runs it without the probe, for loading."""

    mysqld: Path
    architecture: str
    installation: Installation

    @classmethod
    def at(cls, path: Path, scratch: Path) -> Guest:
        path = path.resolve()
        mysqld = path / "bin/mysqld" if path.is_dir() else path
        if architecture(mysqld) == POWER and os.uname().machine != POWER:
            script = (
                "QEMU=$(qemu_program); SYSROOT=$(ppc64le_root); "
                'CPU=$1 VARIANT_DIR=$2 emulated_basedir "$3"'
            )
            emulated = ask_builder(script, POWER_CPUS[-1], scratch, mysqld.parent.parent)
            return cls(mysqld, POWER, Installation.at(emulated / "bin" / mysqld.name))
        installation = Installation.at(path)
        if not (kind := architecture(installation.mysqld)):
            raise BenchError(
                f"{installation.mysqld} is not an x86-64 or ppc64le program; "
                "name the server itself, not a script that starts it"
            )
        return cls(installation.mysqld, kind, installation)


def qemu_with_plugins(guest_architecture: str, power_cpu: str) -> list[str]:
    """Debian 12's QEMU. The later ones are linked statically, and so load no plugin."""
    root = ask_builder('debian_root qemu-plugins bookworm "$(dpkg --print-architecture)" qemu-user')
    qemu = root / f"usr/bin/qemu-{guest_architecture}"
    # The plugin is compiled for the host's libraries, so the unpacked ones only fill the gaps.
    # LD_LIBRARY_PATH would reach the server too.
    unpacked = sorted(root.glob("**/lib/*-linux-gnu"))
    libraries = [*(Path("/", folder.relative_to(root)) for folder in unpacked), *unpacked]
    loader = re.findall(r"/\S*/ld[^/\s]*\.so\.\d", processes.run(["readelf", "-lW", qemu]))[0]
    # QEMU keeps a record for each page that a program reserves, used or not. Terabytes of them
    # would fill the machine.
    command = ["prlimit", f"--as={8 * capacity.memory_bytes()}"]
    command += [loader, "--library-path", ":".join(map(str, libraries)), str(qemu)]
    command += ["-cpu", power_cpu if guest_architecture == POWER else _X86_CPU]
    if guest_architecture == POWER and os.uname().machine != POWER:
        command += ["-L", str(ask_builder("ppc64le_root"))]
    return command


def ask_builder(script: str, *arguments: str | Path) -> Path:
    """The path that the script prints. Its progress and errors go straight to the user."""
    command = ["bash", "-c", _BUILDER + script, "-", str(paths.REPOSITORY), *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise BenchError("could not set up QEMU")
    return Path(done.stdout.rstrip("\n"))
