"""The tarball, the .deb and the image. A full run also installs each in a clean Debian root."""

import json
import os
import re
import shlex
import shutil
import socketserver
import subprocess
import threading
from pathlib import Path

import pytest
from conftest import INSTALLED, IS_EMULATED, ROOT
from power.tools import debian_path
from shipping import ARCHITECTURE, Root, make_packages, only_in_full_run, output_of, unpack

from mysql_power_bench.server import Server

UNIT = dict(
    re.findall(r"(?m)^(\w+)=(.*)", (ROOT / "packaging/deb/mysql-power.service").read_text())
)
SHORT_BENCHMARK = ["point-select", "--quick", "--tables=1", "--rows=100", "--rounds=2"]
DEBIAN_ARCHITECTURE, IMAGE_ARCHITECTURE, BENCHMARK_NEEDS = {
    "x86_64": ("amd64", "amd64", "sysbench"),
    "ppc64le": (
        "ppc64el",
        "ppc64le",
        "python3-dev g++ pkg-config libmariadb-dev nlohmann-json3-dev",
    ),
}[ARCHITECTURE]
from_scratch = pytest.mark.skipif(
    os.environ.get("MYSQL_POWER_FROM_SCRATCH") != "1",
    reason="compiles the server again; needs MYSQL_POWER_FROM_SCRATCH=1",
)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages") / "my packages"
    sysroot = debian_path("ppc64le_root") if IS_EMULATED else ""
    result = make_packages(INSTALLED, ARCHITECTURE, folder, sysroot)
    assert result.returncode == 0, result.stderr
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def work(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.skipif(IS_EMULATED, reason="this system has no C library for POWER")
def test_tarball_runs_anywhere_on_its_own_libraries(packages, work):
    assert output_of("sha256sum", "--check", "SHA256SUMS", cwd=packages).count(": OK") == 2
    base = unpack(packages, work / "my server")
    with Server(base, work / "run", ["--plugin-load-add=auth_socket.so"]) as server:
        with server.connect() as connection, connection.cursor() as cursor:
            cursor.execute("SELECT 'é' REGEXP '[[:alpha:]]', @@plugin_dir")
            assert cursor.fetchone() == (1, f"{base}/lib/plugin/")
        mapped = Path(f"/proc/{server.pid}/maps").read_text()
    for library in ("libaio", "libjemalloc", "libnuma"):
        assert set(re.findall(rf" (/.*)/{library}\.so", mapped)) == {f"{base}/lib/private"}


def test_cross_build_takes_its_libraries_from_the_sysroot(tmp_path):
    base, sysroot, packages = tmp_path / "my base", tmp_path / "my sysroot", tmp_path / "out"
    libraries = sysroot / "usr/lib/powerpc64le-linux-gnu"
    for folder in (base / "bin", base / "lib", base / "share", libraries):
        folder.mkdir(parents=True)

    def link(path, *needs):
        kind = ["-shared", f"-Wl,-soname,{path.name}"] if ".so" in path.name else []
        output_of(
            *("powerpc64le-linux-gnu-gcc", *kind, "-o", path, f"-Wl,-rpath-link,{libraries}"),
            *("-Wl,--no-as-needed", *needs, "-xc", "-"),
            input="int main() {}",
        )
        return path

    inner = link(libraries / "libinner.so.1")
    outer = link(libraries / "libouter.so.2", inner)
    link(base / "bin/mysqld", outer, link(libraries / "libssl.so.3"))
    (base / "share/mysql-power.files").write_text("bin/mysqld\n")
    (base / "lib/private-key.pem").touch()

    assert "is not a program for x86_64" in make_packages(base, "x86_64", packages).stderr
    assert "was not installed by" in make_packages(sysroot, "ppc64le", packages).stderr
    assert "needs libouter.so.2" in make_packages(base, "ppc64le", packages).stderr
    assert list(packages.iterdir()) == []

    result = make_packages(base, "ppc64le", packages, sysroot)
    assert result.returncode == 0, result.stderr
    library_folder = unpack(packages, tmp_path / "unpacked") / "lib"
    assert {path.name for path in library_folder.rglob("*")} == {"private", inner.name, outer.name}
    (deb,) = packages.glob("*_ppc64el.deb")
    assert output_of("dpkg-deb", "--field", deb, "Architecture") == "ppc64el"
    depends = output_of("dpkg-deb", "--field", deb, "Depends")
    assert re.match(r"libc6 \(>= 2\.\d+\), libstdc\+\+6 \(>= \d+\), libgcc-s1, libssl3,", depends)


def make_debian(architecture, folder):
    """A minimal Debian 12, like debian:12-slim."""
    slim = [f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "locale", "man")]
    options = ["--variant=minbase", f"--architectures={architecture}", *slim]
    output_of("mmdebstrap", *options, "bookworm", folder / "debian.tar")
    return folder / "debian.tar"


@pytest.fixture(scope="module")
def debian_tar(tmp_path_factory):
    """For the server's CPU. MYSQL_POWER_DEBIAN_TAR names one made before."""
    if "MYSQL_POWER_DEBIAN_TAR" in os.environ:
        return Path(os.environ["MYSQL_POWER_DEBIAN_TAR"])
    return make_debian(DEBIAN_ARCHITECTURE, tmp_path_factory.mktemp("debian"))


@pytest.fixture
def debian(debian_tar, work):
    root = Root(work / "root", {"DEBIAN_FRONTEND": "noninteractive"})
    root.path.mkdir()
    output_of("tar", "--extract", "--file", debian_tar, "--directory", root.path)
    # pip in there trusts the certificates that this machine trusts.
    shutil.copy("/etc/ssl/certs/ca-certificates.crt", root / "etc/host-certificates.crt")
    root.environment["PIP_CERT"] = "/etc/host-certificates.crt"
    return root


def apt_install(root, *names):
    root.run("apt-get", "update", network=True)
    root.run("apt-get", "install", "-y", "--no-install-recommends", *names, network=True)


def check_benchmark(root, program):
    apt_install(root, "python3-venv", *BENCHMARK_NEEDS.split())
    assert "patched" in root.run(program, *SHORT_BENCHMARK, network=True)
    (results,) = root.path.glob("root/.local/share/mysql-power/*/bench/results/*.json")
    assert json.loads(results.read_text())


@only_in_full_run
def test_tarball_in_a_clean_root(packages, debian):
    unpack(packages, debian / "my server")
    apt_install(debian, "libssl3")
    # Before the benchmark's packages bring other libraries.
    for program in ("mysqld", "mysql"):
        assert " Ver " in debian.run(f"/my server/bin/{program}", "--version")
    check_benchmark(debian, "/my server/bin/mysql-power-bench")


def run_service(root, statement):
    """Does what systemd would, and runs the statement as the system's root."""
    user = int(root.run("id", "-u", UNIT["User"]))
    root.run("install", "-d", "-o", UNIT["User"], f"/run/{UNIT['RuntimeDirectory']}")
    root.run(*shlex.split(UNIT["ExecStartPre"]), user=user)
    ready = threading.Event()

    def on_message(request, *_):
        if b"READY=1" in request[0]:
            ready.set()

    (root / "notify").unlink(missing_ok=True)
    with socketserver.UnixDatagramServer("notify", on_message) as listener:
        (root / "notify").chmod(0o666)
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        command = shlex.split(UNIT["ExecStart"])
        with root.serving(command, ready.is_set, user=user, NOTIFY_SOCKET="/notify"):
            stranger = root.command("mysql-power", "--user=root", user=65534)
            assert b"Access denied" in subprocess.run(stranger, capture_output=True).stderr
            answer = root.run("mysql-power", "-Ne", statement)
        listener.shutdown()
    return answer


@only_in_full_run
def test_deb_in_a_clean_root(packages, debian, monkeypatch):
    monkeypatch.chdir(debian.path)  # The whole path may be too long for a socket.
    (deb,) = packages.glob("*.deb")
    shutil.copy(deb, debian / "server.deb")
    apt_install(debian, "/server.deb")
    # The root has no systemd, and every service depends on this target.
    (debian / "lib/systemd/system/sysinit.target").write_text("[Unit]\n")
    verify = ("systemd-analyze", "verify", "--recursive-errors=no", f"--root={debian.path}")
    output_of(*verify, "mysql-power.service")

    run_service(debian, "CREATE DATABASE kept")
    check_benchmark(debian, "mysql-power-bench")
    debian.run("apt-get", "purge", "-y", "mysql-power")
    assert not (debian / "opt/mysql-power").exists()
    apt_install(debian, "/server.deb")
    assert run_service(debian, "SHOW DATABASES LIKE 'kept'") == "kept"


def build_image(bases, work, *options):
    """From a Debian for each architecture. Returns a container's root, and the image's settings."""
    storage = (f"--root={work}/storage", f"--runroot={work}/run", "--storage-driver=vfs")
    platform = f"--platform=linux/{IMAGE_ARCHITECTURE}"

    def buildah(*arguments):
        return output_of("buildah", *storage, *arguments)

    for architecture, debian_tar in bases.items():
        base = buildah("from", f"--platform=linux/{architecture}", "scratch")
        buildah("add", base, debian_tar, "/")
        buildah("commit", "--rm", "--manifest=base", base, f"base-{architecture}")
    buildah(
        *("build", "--isolation=chroot", "--pull-never", "--format=docker", "--tag=image"),
        *("--build-arg=BASE=localhost/base", platform, *options, ROOT),
    )
    config = json.loads(buildah("inspect", "--type=image", "image"))["Docker"]["config"]
    path = buildah("mount", buildah("from", platform, "--pull-never", "image"))
    return Root(path, (entry.split("=", 1) for entry in config["Env"])), config


def check_image(root, config):
    megabytes = int(output_of("du", "-s", "--block-size=MB", root.path).split("MB")[0])
    print(f"The image takes {megabytes} MB")
    assert megabytes < 400
    assert config["Volumes"].keys() == {"/var/lib/mysql"}
    assert config["ExposedPorts"].keys() == {"3306/tcp", "33060/tcp"}
    start = [*config["Entrypoint"], *config["Cmd"]]
    refused = subprocess.run(root.command(*start), capture_output=True, text=True)
    assert refused.returncode == 1 and "password is not set" in refused.stderr

    def is_healthy():
        return root.succeeds(*config["Healthcheck"]["Test"][1:])

    (root / "etc/mysql/conf.d/mine.cnf").write_text("[mysqld]\nmax_connections = 77\n")
    (root / "secret").write_text("it's\n")
    (root / "secret").chmod(0o600)
    os.chown(root / "var/lib/mysql", 0, 0)
    (root / "var/lib/mysql").chmod(0o700)
    init = root / "docker-entrypoint-initdb.d"
    (init / "z.sh").write_text(
        'mysql -uroot -p"$MYSQL_ROOT_PASSWORD" -e "CREATE TABLE app.sh (i INT)"'
    )
    for tool in ("bzip2", "gzip", "xz", "zstd"):
        (init / f"{tool}.sql").write_text(f"CREATE TABLE {tool} (i INT);")
        root.run(tool, *(["--rm"] if tool == "zstd" else []), f"/{init.name}/{tool}.sql")

    settings = {"MYSQL_ROOT_PASSWORD_FILE": "/secret", "MYSQL_DATABASE": "app"}
    with root.serving(start, is_healthy, **settings) as server:
        assert set(server.uids()) == set(server.gids()) == {999}
        query = (
            "SHOW TABLES; SELECT @@max_connections, HOUR(CONVERT_TZ(20200101, 'UTC', 'Asia/Tokyo'))"
        )
        over_tcp = root.command("mysql", "-h127.0.0.1", "-pit's", "-Ne", query, "app", network=True)
        answer = output_of("nsenter", f"--target={server.pid}", "--net", *over_tcp)
        assert answer.split() == ["bzip2", "gzip", "sh", "xz", "zstd", "77", "9"]

    # As with docker run --user 1234, in a new container.
    (root / "tmp/mysql-power.final-socket").unlink()
    other = [*config["Entrypoint"], "--datadir=/tmp/data"]
    settings = {"MYSQL_ROOT_PASSWORD": "x", "MYSQL_DATABASE": "app"}
    with root.serving(other, is_healthy, user=1234, **settings) as server:
        assert set(server.uids()) == {1234}


@only_in_full_run
def test_image(packages, debian_tar, work):
    server = unpack(packages, work / "server")
    bases = {IMAGE_ARCHITECTURE: debian_tar}
    check_image(*build_image(bases, work, f"--build-context=server={server}"))


@only_in_full_run
@from_scratch
def test_image_with_its_build_stage(debian_tar, work):
    bases, options = {IMAGE_ARCHITECTURE: debian_tar}, []
    if IS_EMULATED:
        host = output_of("dpkg", "--print-architecture")
        bases[host] = make_debian(host, work)
        options.append(f"--build-arg=BUILDPLATFORM=linux/{host}")
    check_image(*build_image(bases, work, *options))


@only_in_full_run
@from_scratch
@pytest.mark.skipif(IS_EMULATED, reason="would compile under emulation")
def test_clone_builds_and_benchmarks_in_a_clean_root(debian):
    output_of("git", "clone", ROOT.as_uri(), debian / "my clone")
    debian.run("/my clone/build.sh", network=True)
    report = debian.run("/my clone/bench/run", *SHORT_BENCHMARK, "--install-peers", network=True)
    assert "patched" in report and "mariadb" in report
