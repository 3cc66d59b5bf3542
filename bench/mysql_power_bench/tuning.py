"""Sets the host's SMT mode, DSCR and CPU governor, and puts them back however the run ends."""

from __future__ import annotations

import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from . import paths
from .errors import BenchError
from .topology import Topology, cpu_folders, read_setting

# Undoes the changes that it was told of, last first, once our end of the pipe closes. Even
# kill -9 brings that about.
_RESTORER = """
trap '' HUP INT PIPE TERM
tac | {
  status=0
  while read -r value file; do echo "$value" >"$file" || status=1; done
  exit $status
}
"""


@dataclass(frozen=True)
class Tuning:
    """None leaves a setting alone."""

    smt: int | None = None
    dscr: int | None = None  # POWER's prefetch control
    governor: str | None = None


def threads_per_core() -> int:
    """The most that a core can run, whatever the SMT mode is now."""
    every_cpu = cpu_folders()
    return len(every_cpu) // len(Topology.read(allowed=every_cpu).cores)


def current_dscr() -> int | None:
    text = read_setting(_dscr_file())
    return None if text is None else int(text, 16)


def current_governors() -> set[str]:
    return {text for file in _governor_files() if (text := read_setting(file))}


def _dscr_file() -> Path:
    return paths.SYSTEM / "cpu/dscr_default"


def _governor_files() -> list[Path]:
    online = (f for f in cpu_folders().values() if read_setting(f / "online") != "0")
    return [file for folder in online if (file := folder / "cpufreq/scaling_governor").exists()]


class Tuner(ExitStack):
    """Leaving the `with` block restores the host."""

    def __init__(self) -> None:
        super().__init__()
        self._applied = Tuning()
        self._restorer: subprocess.Popen[str] | None = None
        self._journal: set[tuple[Path, str]] = set()
        self._whole_machine: Topology | None = None

    def apply(self, tuning: Tuning) -> None:
        if tuning == self._applied:
            return
        if tuning.smt is not None and self._whole_machine is None:
            # An offline CPU does not say which core it belongs to.
            for cpu in cpu_folders():
                self._set_online(cpu, True)
            self._whole_machine = Topology.read(allowed=cpu_folders())
        if tuning.governor is not None:
            for file in _governor_files():
                self._write(file, tuning.governor)
        if tuning.smt is not None and self._whole_machine is not None:
            for core in self._whole_machine.cores:
                for position, cpu in enumerate(core):
                    self._set_online(cpu, position < tuning.smt)
        if tuning.dscr is not None:
            self._write(_dscr_file(), f"{tuning.dscr:x}")
        self._applied = tuning

    def _set_online(self, cpu: int, online: bool) -> None:
        file = paths.SYSTEM / f"cpu/cpu{cpu}/online"
        if file.exists():  # The boot CPU may have no switch.
            self._write(file, str(int(online)))

    def _write(self, file: Path, value: str) -> None:
        try:
            old = file.read_text().strip()
            if old == value:
                return
            # Opened first, so that a file that we may not write is not one to restore.
            with file.open("r+b", buffering=0) as setting:
                self._remember(file, old)
                setting.truncate()
                setting.write(f"{value}\n".encode())
        except OSError as error:
            remedy = "; tuning the host takes root" if isinstance(error, PermissionError) else ""
            raise BenchError(f"cannot write {value} to {file}: {error.strerror}{remedy}") from error

    def _remember(self, file: Path, old: str) -> None:
        if self._restorer is None:
            self._restorer = subprocess.Popen(
                ["sh", "-c", _RESTORER], stdin=subprocess.PIPE, text=True, start_new_session=True
            )
            self.callback(_wait_for_restore, self._restorer)
        if (file, old) not in self._journal:
            self._journal.add((file, old))
            print(old, file, file=self._restorer.stdin, flush=True)


def _wait_for_restore(restorer: subprocess.Popen[str]) -> None:
    restorer.communicate()
    if restorer.returncode != 0:
        raise BenchError("some of the host's settings were not restored; see bench/run doctor")
