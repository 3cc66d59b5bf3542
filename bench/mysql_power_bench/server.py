"""A throw-away server, for benchmarks and tests."""

from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pymysql

from . import processes
from .errors import BenchError, tail
from .installation import Installation

_START_SECONDS = 300
_STOP_SECONDS = 120
_LOG_LINES = 20
_MAX_SOCKET_PATH = 100  # sun_path holds 108 bytes.

# These are fixed when the data directory is made. Other options are kept out of that step, where
# plugins are not loaded and their variables would be refused.
_INITIALISE_OPTIONS = ("--innodb-page-size", "--innodb-data-file-path", "--lower-case-table-names")
# X Plugin, where it is built, would listen on a fixed port of every interface. Its cache cleaner is
# an audit plugin, for which the server puts the parameters into every prepared statement's text.
_NO_X_PLUGIN = ("--loose-mysqlx=OFF", "--loose-mysqlx-cache-cleaner=OFF")


class ServerError(BenchError):
    """A server did not start, did not stop, or died."""


class Server:
    """A server that keeps its files in `workdir` and listens on a socket and on loopback.

    `options` follow the built-in ones, so later options override earlier ones. `env` adds to the
    environment, `wrapper` (such as strace or numactl) precedes the command, and `cpus` pins the
    server; none of the three applies to making the data directory. The server dies with the
    thread that started it.
    """

    def __init__(
        self,
        installation: Installation | str | Path,
        workdir: str | Path,
        options: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        wrapper: Sequence[str | Path] = (),
        cpus: Collection[int] | None = None,
    ) -> None:
        if not isinstance(installation, Installation):
            installation = Installation.at(installation)
        self.installation = installation
        self.workdir = Path(workdir).absolute()
        self.options = list(options)
        self.env = dict(env or {})
        self.wrapper = list(wrapper)
        self.cpus = cpus
        self.datadir = self.workdir / "data"
        self.error_log = self.workdir / "error.log"
        self.socket = str(self.workdir / "mysql.sock")
        self.port = _free_port()
        self.root_password = ""  # For whoever changes it to keep connect() working.
        self._pid_file = self.workdir / "mysqld.pid"
        self._process: subprocess.Popen[str] | None = None
        self._log_start = 0
        self._while_running = ExitStack()

    def __enter__(self) -> Server:
        return self if self.running else self.start()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.stop()
        else:
            self.kill()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        """The process id of mysqld itself, also under a wrapper that forks."""
        return int(self._pid_file.read_text())

    def command(self) -> list[str]:
        return [
            *self.installation.base_command(),
            f"--datadir={self.datadir}",
            f"--tmpdir={self.workdir}",
            f"--pid-file={self._pid_file}",
            f"--log-error={self.error_log}",
            f"--socket={self.socket}",
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            *(_NO_X_PLUGIN if self.installation.is_mysql(8) else []),
            *self.options,
        ]

    def start(self) -> Server:
        """Start the server, making its data directory if need be, and wait until it answers."""
        if self.running:
            raise ServerError("the server is already running")
        self.workdir.mkdir(parents=True, exist_ok=True)
        if not self.datadir.exists():
            self._initialise()
        try:
            self._launch()
            self._wait_until_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self) -> int | None:
        """Shut down cleanly. Returns the exit status, or None if the server was never started."""
        if self._process is None:
            return None
        try:
            if self.running:
                with suppress(FileNotFoundError, ProcessLookupError):  # It is already stopping.
                    os.kill(self.pid, signal.SIGTERM)
            return self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            raise self._failure(f"did not stop in {_STOP_SECONDS} seconds") from None
        finally:
            self.kill()

    def kill(self) -> None:
        """End the server at once, as a crash would."""
        self._while_running.close()

    def check_alive(self, grace: float = 0) -> None:
        """Raise if the server has died, or dies within `grace` seconds."""
        if self._process is None:
            raise ServerError("the server was not started")
        with suppress(subprocess.TimeoutExpired):
            raise self._failure(processes.describe_exit(self._process.wait(grace)))

    def connect(self, user: str = "root", **arguments: Any) -> pymysql.Connection[Any]:
        """Connect in autocommit mode: through the socket, or over TCP if `host` is given."""
        defaults: dict[str, Any] = {"autocommit": True}
        defaults.update(
            {"port": self.port} if "host" in arguments else {"unix_socket": self.socket}
        )
        if user == "root":
            defaults["password"] = self.root_password
        if not any(name.startswith("ssl") for name in arguments):
            defaults["ssl_disabled"] = True  # PyMySQL would use TLS wherever it is offered.
        return pymysql.connect(user=user, **{**defaults, **arguments})

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        """Run one statement as root, on a connection of its own."""
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())

    def _initialise(self) -> None:
        # An interrupted attempt must not pass for a data directory.
        unfinished = self.workdir / "data.unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        options = [o for o in self.options if o.replace("_", "-").startswith(_INITIALISE_OPTIONS)]
        try:
            self.installation.initialise(unfinished, options)
        except BenchError as error:
            raise ServerError(f"could not make a data directory: {error}") from error
        unfinished.rename(self.datadir)

    def _launch(self) -> None:
        folder = self.workdir
        # sysbench reads a socket's path as a comma-separated list.
        if len(bytes(folder / "mysql.sock")) > _MAX_SOCKET_PATH or "," in str(folder):
            folder = self._while_running.enter_context(processes.scratch_directory(Path("/tmp")))
        self.socket = str(folder / "mysql.sock")
        for stale in (self._pid_file, Path(f"{self.socket}.lock")):
            stale.unlink(missing_ok=True)
        with self.error_log.open("ab") as log:
            self._log_start = log.tell()
            self._process = processes.spawn(
                [*self.wrapper, *self.command()],
                output=log,
                cwd=self.workdir,
                env={**self.installation.environment, **self.env},
                cpus=self.cpus,
            )
        self._while_running.callback(processes.kill, self._process)

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not (self._pid_file.exists() and self._greets()):
            self.check_alive(grace=0.05)
            if time.monotonic() > deadline:
                raise self._failure(f"did not start in {_START_SECONDS} seconds")

    def _greets(self) -> bool:
        try:
            self.connect(read_timeout=10).close()
        except pymysql.OperationalError as error:
            # Codes from 2000 to 2999 are the client's; a refused login is still an answer.
            return not 2000 <= error.args[0] < 3000
        return True

    def _failure(self, what: str) -> ServerError:
        log = self.error_log.read_bytes()[self._log_start :].decode(errors="replace")
        lines = log.splitlines()
        # Old servers log dozens of lines of shutdown after the cause.
        causes = [line for line in lines[:-_LOG_LINES] if "[ERROR]" in line][:_LOG_LINES]
        excerpt = tail("\n".join([*causes, *lines[-_LOG_LINES:]]), 2 * _LOG_LINES)
        return ServerError(f"the server {what}. From its error log:\n{excerpt}")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
