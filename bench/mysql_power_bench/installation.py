"""A MySQL or MariaDB installation: where its programs are, and which release it is."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import processes
from .errors import BenchError, tail

# Shared libraries that were unpacked beside a server instead of being installed.
UNPACKED_LIBRARIES = "lib/unpacked"

_PROGRAM_FOLDERS = ("bin", "sbin", "libexec", "scripts")


@dataclass(frozen=True)
class Installation:
    basedir: Path
    mysqld: Path
    version: tuple[int, ...]
    is_mariadb: bool

    @classmethod
    def at(cls, path: str | Path) -> Installation:
        """Inspect a base directory or a server binary."""
        path = Path(path).resolve()
        if path.is_dir():
            basedir, mysqld = path, _find_program(path, "mariadbd", "mysqld")
        elif path.exists():
            basedir, mysqld = path.parent.parent, path
        else:
            raise BenchError(f"{path} does not exist")
        banner = processes.run(
            [mysqld, "--no-defaults", "--version"], env=_environment(basedir), timeout=60
        )
        # Clients print "Ver" too, but under their own name.
        match = re.search(r"(?:mysqld|mariadbd)[^/\s]*\s+Ver (\d+)\.(\d+)\.(\d+)", banner)
        if not match:
            raise BenchError(f"{mysqld} is not a MySQL or MariaDB server:\n{tail(banner, 3)}")
        return cls(basedir, mysqld, tuple(map(int, match.groups())), "MariaDB" in banner)

    def __str__(self) -> str:
        return f"{'MariaDB' if self.is_mariadb else 'MySQL'} {'.'.join(map(str, self.version))}"

    def is_mysql(self, *at_least: int) -> bool:
        return not self.is_mariadb and self.version >= at_least

    @property
    def environment(self) -> dict[str, str]:
        return _environment(self.basedir)

    def base_command(self) -> list[str]:
        command = [str(self.mysqld), "--no-defaults", f"--basedir={self.basedir}"]
        if os.geteuid() == 0:
            command.append("--user=root")
        # Some packaged servers do not find their own error messages.
        messages = self.basedir / "share" / "mysql"
        if not self.is_mariadb and (messages / "english" / "errmsg.sys").exists():
            command.append(f"--lc-messages-dir={messages}")
        return command

    def initialise(self, datadir: Path, options: Sequence[str]) -> None:
        """Create a data directory in which root has no password."""
        if self.is_mysql(5, 7):
            command = [*self.base_command(), "--initialize-insecure", f"--datadir={datadir}"]
            processes.run([*command, *options], env=self.environment)
            return
        script = _find_program(self.basedir, "mariadb-install-db", "mysql_install_db")
        # These scripts split paths at spaces, so they are given links with plain names.
        with processes.scratch_directory(Path("/tmp")) as links:
            datadir.mkdir()
            (links / "base").symlink_to(self.basedir)
            (links / "data").symlink_to(datadir)
            command = [
                str(links / "base" / script.relative_to(self.basedir)),
                "--no-defaults",
                f"--basedir={links / 'base'}",
                f"--datadir={links / 'data'}",
                "--force",  # Skips a look-up of the host's name.
            ]
            if self.is_mariadb and self.version >= (10, 4):
                command += ["--auth-root-authentication-method=normal", "--skip-test-db"]
            processes.run([*command, *options], env={**self.environment, "TMPDIR": str(links)})


def _find_program(basedir: Path, *names: str) -> Path:
    for name in names:
        for folder in _PROGRAM_FOLDERS:
            if (basedir / folder / name).is_file():
                return basedir / folder / name
    raise BenchError(f"{basedir} has no bin/{names[-1]}")


def _environment(basedir: Path) -> dict[str, str]:
    libraries = basedir / UNPACKED_LIBRARIES
    return {"LD_LIBRARY_PATH": str(libraries)} if libraries.is_dir() else {}
