"""build.sh gets and checks the release, and says what is wrong when it cannot."""

import functools
import http.server
import os
import shutil
import subprocess
import threading

import pytest
from miniature import Miniature, make_release

DEBIAN_PATH = "debian/pool/main/m/mysql-9.7/mysql-9.7_9.7.2.orig.tar.gz"
ORACLE_PATH = "oracle/archives/mysql-9.7/mysql-9.7.2.tar.gz"


@pytest.fixture
def project(tmp_path):
    return Miniature(tmp_path)


@pytest.fixture
def publish(project, tmp_path):
    """Serves files on loopback, in place of both download sites."""
    site = tmp_path / "site"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)

    def add(path, content):
        (site / path).parent.mkdir(parents=True)
        (site / path).write_bytes(content)

    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        project.environment["MYSQL_POWER_DEBIAN_MIRROR"] = f"{address}/debian"
        project.environment["MYSQL_POWER_ORACLE_MIRROR"] = f"{address}/oracle"
        yield add
        server.shutdown()


@pytest.mark.parametrize("kind", ["tarball", "release"])
def test_source_option_is_needed_only_once(project, kind):
    project.prepare("--source", getattr(project, kind))
    assert "\nfive\n" in project.read()
    assert "five" not in (project.release / "sql/a.cc").read_text()
    assert "Applying" not in project.prepare()


@pytest.mark.parametrize("path", [DEBIAN_PATH, ORACLE_PATH])
def test_download_replaces_a_truncated_one(project, publish, path):
    publish(path, project.tarball.read_bytes())
    (project.cache / "downloads").mkdir(parents=True)
    for suffix in ("", ".partial"):
        truncated = project.cache / f"downloads/mysql-9.7.2.tar.gz{suffix}"
        truncated.write_bytes(project.tarball.read_bytes()[:50])
    assert "--offline was given" in project.refusal()
    assert project.run("--prepare").returncode == 0
    assert "\nfive\n" in project.read()


def test_failed_download_gives_each_reason(project, publish):
    publish(DEBIAN_PATH, b"something else")
    result = project.run("--prepare")
    assert result.returncode == 1
    for expected in ("wrong SHA-256", "HTTP status 404", "--source"):
        assert expected in result.stderr


def test_checked_out_submodule_is_patched_in_place(project):
    shutil.copytree(project.release, project.tree)
    git = ["git", "-C", project.tree, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    project.prepare()
    assert subprocess.check_output([*git, "diff", "--name-only"]) == b"sql/a.cc\n"


def test_wrong_checksum(project):
    project.tarball.write_bytes(project.tarball.read_bytes()[:-9])
    assert "wrong SHA-256" in project.refusal("--source", project.tarball)
    assert not project.tree.exists()


@pytest.mark.parametrize(
    ("version", "file"), [("5.6.17", "VERSION"), ("5.7.44", "VERSION"), ("9.7.4", "MYSQL_VERSION")]
)
def test_other_release_is_named(project, tmp_path, version, file):
    for source in make_release(tmp_path, version, file):
        message = project.refusal("--source", source)
        assert f"is MySQL {version}, and this series is for MySQL 9.7.2" in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--source", "/"], "is not MySQL's source"),
        (["--source", "/no/such/file"], "does not exist"),
        (["--source"], "needs a value"),
        (["--jobs=0"], "positive number"),
        (["-DWITH_X=1"], "CMake options go after --"),
    ],
)
def test_bad_arguments(project, arguments, message):
    assert message in project.refusal(*arguments)


def stand_in(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_too_little_disk(project, tmp_path):
    environment = stand_in(tmp_path, "df", "echo Avail; echo 12")
    assert "has 12 MiB free" in project.refusal("--source", project.tarball, **environment)


def test_old_cmake(project, tmp_path):
    environment = stand_in(tmp_path, "cmake", "echo cmake version 3.16.3")
    assert "CMake 3.16.3 is too old" in project.refusal(**environment)


def test_old_compiler_is_named_with_the_package_to_get(project, tmp_path):
    stand_in(tmp_path, "g++-8", 'g++ "$@" | sed "s/define __GNUC__ .*/define __GNUC__ 8/"')
    message = project.refusal(CXX=str(tmp_path / "g++-8"))
    assert "is GCC 8; MySQL needs 11" in message
    assert "Install g" in message


def test_missing_package_is_listed(project):
    needs = project.root / "builder/packages.sh"
    needs.write_text(needs.read_text().replace("header:numa.h", "header:no-such-header.h"))
    assert "install libnuma-dev" in project.refusal()


def test_old_system_library_gives_way_to_the_bundled_one(project, tmp_path):
    (tmp_path / "zlib.pc").write_text("Name: zlib\nDescription: old\nVersion: 1.2.11\n")
    script = "source builder/packages.sh; source builder/toolchain.sh; toolchain_options"
    environment = {**project.environment, "PKG_CONFIG_PATH": str(tmp_path), "CXX": "g++"}
    options = subprocess.check_output(["bash", "-c", script], cwd=project.root, env=environment)
    assert {b"-DWITH_ZLIB=bundled", b"-DWITH_ZSTD=system"} <= set(options.split())
