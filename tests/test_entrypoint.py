"""The image's entrypoint and health check, run on the built server without an image."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pymysql
import pytest
from conftest import BASEDIR, ROOT
from shipping import PATIENCE, wait_until

HARD_PASSWORD = ' it\'s "#1" \\n\\ $HOME `id` %_ é\t\n; -- \\'
# Started as root, the entrypoint would become the user mysql, which only the image has.
NOT_AS_ROOT = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


class Container:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        self.datadir, self.init = folder / "my data", folder / "my init files"
        self.socket, self.log = folder / "mysqld.sock", folder / "log"
        self.init.mkdir()
        (folder / "my.cnf").write_text(
            f"[mysqld]\ndatadir={self.datadir}\nsocket={self.socket}\nskip_networking\n"
            "loose_mysqlx=OFF\ninnodb_buffer_pool_size=64M\ninnodb_flush_log_at_trx_commit=2\n"
        )
        self.environment = {
            "PATH": f"{BASEDIR}/bin:{os.environ['PATH']}",
            "TMPDIR": str(folder),
            "MYSQL_POWER_INIT_FOLDER": str(self.init),
            "MYSQL_INITDB_SKIP_TZINFO": "no",
        }

    def launch(self, *options, **environment):
        command = [
            *NOT_AS_ROOT,
            ROOT / "docker/entrypoint.sh",
            f"--defaults-file={self.folder}/my.cnf",
        ]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *options],
                env={**self.environment, **environment},
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def is_healthy(self):
        check = subprocess.run(ROOT / "docker/health.sh", env=self.environment, capture_output=True)
        return check.returncode == 0

    def wait_until(self, condition):
        wait_until(condition, self.process, self.log)

    def start(self, *options, **environment):
        self.launch(*options, **environment)
        self.wait_until(self.is_healthy)

    def refusal(self, *options, **environment):
        self.launch(*options, **environment)
        assert self.process.wait(PATIENCE) != 0
        return self.log.read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(OSError):
                if os.getsid(process.pid) == self.process.pid and process.status() != "zombie":
                    found.append(process)
        return found

    def kill(self):
        for process in self.processes() if self.process else []:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        if self.process:
            self.process.wait()

    def query(self, statement, user="root", password=""):
        with pymysql.connect(
            unix_socket=str(self.socket), user=user, password=password.encode()
        ) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return [row[0] if len(row) == 1 else row for row in cursor.fetchall()]


@pytest.fixture
def container():
    # pytest's own folders may be too long for a socket's path.
    container = Container(Path(tempfile.mkdtemp(dir="/tmp")))
    yield container
    container.kill()
    shutil.rmtree(container.folder)


def insert(word):
    return f"INSERT INTO steps (word) VALUES ('{word}');\n"


def test_first_start_takes_any_text_and_runs_the_init_files_once(container):
    files = {
        "1.sql": b"\xef\xbb\xbfCREATE TABLE steps\r\n(id SERIAL, word TEXT);\r\n",
        "2.sql.gz": gzip.compress(insert("gz é").encode()),
        "3.sql.bz2": bz2.compress(insert("bz2").encode()),
        "4 a.sql.xz": lzma.compress(insert("xz").encode()),
        "5.sql.zst": subprocess.check_output(["zstd"], input=insert("zst").encode()),
        "6.sh": f'export W=run$UNSET\r\ndocker_process_sql <<<"{insert("sourced")}"\r\n'.encode(),
        "7.sh": f'#!/bin/sh\necho "{insert("$W")}" >"$MYSQL_POWER_INIT_FOLDER/8.sql"'.encode(),
        "8.sql": b"",
        "9.txt": b"",
    }
    for name, content in files.items():
        (container.init / name).write_bytes(content)
    (container.init / "7.sh").chmod(0o755)
    secret = container.folder / "my secret"
    secret.write_bytes(f"{HARD_PASSWORD}\r\n".encode())
    user = ("o'neil", HARD_PASSWORD[::-1])
    container.start(
        "--sql-mode=NO_BACKSLASH_ESCAPES",
        "--default-time-zone=Europe/Paris",
        MYSQL_INITDB_SKIP_TZINFO="",
        MYSQL_ROOT_PASSWORD_FILE=secret,
        MYSQL_DATABASE="a_`b",
        MYSQL_USER=user[0],
        MYSQL_PASSWORD=user[1],
    )
    root = ("root", HARD_PASSWORD)
    steps = "SELECT word FROM `a_``b`.steps ORDER BY id"
    assert container.query(steps, *user) == ["gz é", "bz2", "xz", "zst", "sourced", "run"]
    assert "9.txt is ignored" in container.log.read_text()
    hosts = container.query("SELECT host FROM mysql.user WHERE user = 'root' ORDER BY 1", *root)
    assert hosts == ["%", "localhost"]
    with pytest.raises(pymysql.OperationalError, match="Access denied"):
        container.query("CREATE DATABASE `ax``b`", *user)
    with pytest.raises(pymysql.OperationalError, match="Access denied"):
        container.query("SELECT 1")
    server = psutil.Process(container.process.pid)
    assert server.name() == "mysqld"
    assert "MYSQL_ROOT_PASSWORD" not in server.environ()
    assert container.stop() == 0
    assert not container.is_healthy()

    container.start(MYSQL_ROOT_PASSWORD="ignored")
    assert len(container.query(steps, *root)) == 6


def test_interrupted_setup_is_unhealthy_and_then_redone(container):
    waiting = container.folder / "waiting"
    (container.init / "wait.sh").write_text(f"docker_process_sql -e 'DO 1'; >{waiting}; sleep 600")
    container.launch(MYSQL_ALLOW_EMPTY_PASSWORD="no")
    container.wait_until(waiting.exists)
    assert container.query("SELECT @@skip_networking") == [1]
    assert not container.is_healthy()
    assert container.stop() != 0
    assert container.processes() == []
    assert list(container.datadir.iterdir()) == []

    (container.init / "wait.sh").unlink()
    container.start(
        MYSQL_RANDOM_ROOT_PASSWORD="1",
        MYSQL_ROOT_PASSWORD="overridden",
        MYSQL_ROOT_HOST="10.%",
        MYSQL_ONETIME_PASSWORD="1",
        MYSQL_USER="alone",
    )
    log = container.log.read_text()
    assert "no user is created" in log
    password = re.search("GENERATED ROOT PASSWORD: (.{32})\n", log)[1]
    accounts = "SELECT host, password_expired FROM mysql.user WHERE user NOT LIKE 'mysql.%'"
    assert set(container.query(accounts, "root", password)) == {("10.%", "Y"), ("localhost", "N")}


def test_error_in_an_init_file_ends_the_container_and_leaves_no_database(container):
    (container.datadir / "lost+found").mkdir(parents=True)
    (container.init / "1.sql.gz").write_bytes(gzip.compress(b"DO 1;\n")[:-4])
    log = container.refusal(MYSQL_ROOT_PASSWORD="x", MYSQL_ROOT_HOST="localhost")
    assert "unexpected end of file" in log
    assert [path.name for path in container.datadir.iterdir()] == ["lost+found"]


def test_killed_setup_is_refused_and_kept(container):
    container.launch(MYSQL_ROOT_PASSWORD="x")
    container.wait_until((container.datadir / "mysql").exists)
    container.kill()
    assert "killed before it finished" in container.refusal(MYSQL_ROOT_PASSWORD="x")
    assert (container.datadir / "mysql").exists()


def test_folder_with_other_files_is_refused_and_kept(container):
    container.datadir.mkdir()
    (container.datadir / "thesis.txt").touch()
    assert "thesis.txt" in container.refusal(MYSQL_ROOT_PASSWORD="x")
    assert [path.name for path in container.datadir.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize(
    ("options", "environment", "message"),
    [
        ([], {"MYSQL_ROOT_PASSWORD": ""}, "root's password is not set"),
        ([], {"MYSQL_ROOT_PASSWORD_FILE": "my.cnf"}, "both MYSQL_ROOT_PASSWORD and"),
        ([], {"MYSQL_PASSWORD_FILE": "missing"}, "missing, which cannot be read"),
        ([], {"MYSQL_USER": "root"}, "other than root"),
        (["--sql-mode=WRONG"], {}, "does not accept its configuration"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_made(container, options, environment, message):
    assert message in container.refusal(*options, **{"MYSQL_ROOT_PASSWORD": "x", **environment})
    assert not container.datadir.exists()


@pytest.mark.parametrize("command", [["--version"], ["mysqld", "-V"], ["mysql", "--version"]])
def test_other_commands_skip_the_setup(container, command):
    command = [ROOT / "docker/entrypoint.sh", *command]
    assert " Ver " in subprocess.check_output(command, env=container.environment, text=True)
