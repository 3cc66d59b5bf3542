"""What ./build.sh installs is a whole, usable server."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import SHORTCUTS
from wire import Wire, counter, wait_until

from mysql_power_bench.server import Server


def test_version_comment_names_this_series(server, root):
    script = "ROOT=$PWD; source builder/common.sh; source builder/tree.sh; series_hash"
    series = subprocess.check_output(["bash", "-c", script], cwd=root, text=True).strip()
    assert re.fullmatch("[0-9a-f]{12}", series)
    [(comment,)] = server.sql("SELECT @@version_comment")
    assert comment.removesuffix(" untuned") == f"mysql-power series {series}"


def test_a_server_has_hot_code_set_apart_unless_it_says_untuned(server, basedir):
    [(comment,)] = server.sql("SELECT @@version_comment")
    sections = subprocess.check_output(["readelf", "-SW", basedir / "bin/mysqld"], text=True)
    assert (" .text.hot " in sections) != comment.endswith(" untuned")


def test_malloc_comes_from_jemalloc(basedir):
    command = [basedir / "bin/mysqld", "--version"]
    log = subprocess.run(command, env={"LD_DEBUG": "bindings"}, capture_output=True, text=True)
    providers = re.findall(r"file \S*mysqld .* to \S*/(\w+)\.so.* symbol `malloc'", log.stderr)
    assert set(providers) == {"libjemalloc"}


@pytest.mark.parametrize("library", ["libnuma", "libaio"])
def test_server_uses_library(server, library):
    assert f"/{library}." in Path(f"/proc/{server.pid}/maps").read_text()


@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="the kernel has no huge pages"
)
def test_buffer_pool_asks_for_huge_pages(server):
    mappings = re.findall(
        r"^Size: +(\d+) kB.*?^VmFlags:(.*?)$",
        Path(f"/proc/{server.pid}/smaps").read_text(),
        re.MULTILINE | re.DOTALL,
    )
    [(pool_bytes,)] = server.sql("SELECT @@innodb_buffer_pool_size")
    assert sum(int(size) for size, flags in mappings if " hg" in flags) * 1024 >= pool_bytes


def test_every_shortcut_has_a_switch_that_is_on_and_counters(server):
    variables = dict(server.sql(r"SHOW VARIABLES LIKE 'power\_%'"))
    del variables["power_numa_policy"]
    assert variables == {"power_first_chance": "OFF"} | {f"power_{s}": "ON" for s in SHORTCUTS}
    assert sorted(dict(server.sql(r"SHOW GLOBAL STATUS LIKE 'Power\_%'"))) == [
        f"Power_{name}_{kind}" for name in SHORTCUTS for kind in ("fallbacks", "hits")
    ]


def test_counts_outlive_their_session_and_stop_with_the_switch(server):
    with Wire(server) as session:
        session.run("CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY)")
        session.run(*(f"SELECT id AS `{alias}` FROM d.t WHERE id = 1" for alias in "abc"))
        session.run("SET GLOBAL power_point_lookup = OFF", "SELECT id FROM d.t WHERE id = 1")
        session.run("SET GLOBAL power_point_lookup = ON")
    wait_until(lambda: counter(server, "Threads_connected") == 1)
    assert counter(server, "Power_point_lookup_hits") == 3


def test_everyday_plugins_and_components_load(start_server):
    plugins = ["thread_pool", "semisync_source", "semisync_replica", "mysql_clone", "auth_socket"]
    server = start_server(f"--plugin-load={';'.join(f'{name}.so' for name in plugins)}")
    active = server.sql(
        "SELECT plugin_library FROM information_schema.plugins "
        "WHERE plugin_status = 'ACTIVE' AND plugin_library IS NOT NULL"
    )
    assert {library for (library,) in active} == {f"{name}.so" for name in plugins}
    for name in ["validate_password", "log_sink_json", "query_attributes"]:
        server.sql(f"INSTALL COMPONENT 'file://component_{name}'")
    assert server.sql("SELECT VALIDATE_PASSWORD_STRENGTH('weak')") == [(25,)]


def test_moved_installation_dumps_and_shows_its_binlog(start_server, basedir, tmp_path):
    moved = tmp_path / "moved base"
    shutil.copytree(basedir, moved)
    server = start_server("--plugin-load=mysql_clone.so", basedir=moved)
    assert server.sql("SELECT @@plugin_dir")[0][0].startswith(str(moved))
    server.sql("CREATE DATABASE kept")

    def run(program, *arguments):
        command = [moved / "bin" / program, "--no-defaults", "-uroot", f"-S{server.socket}"]
        return subprocess.check_output([*command, *arguments], text=True)

    assert "CREATE DATABASE" in run("mysqldump", "--set-gtid-purged=OFF", "--databases", "kept")
    binlog = server.sql("SHOW BINARY LOGS")[-1][0]
    assert "CREATE DATABASE kept" in run("mysqlbinlog", "--read-from-remote-server", binlog)


def test_tuned_settings_start_cleanly_and_stay_durable(basedir, root, tmp_path):
    class Tuned(Server):
        def command(self):
            defaults = f"--defaults-file={root}/my-perf.cnf"
            return [defaults if word == "--no-defaults" else word for word in super().command()]

    # The sizes are overridden, as this machine is not the server's alone.
    sizes = ["--innodb-buffer-pool-size=64M", "--innodb-redo-log-capacity=100M"]
    with Tuned(basedir, tmp_path, sizes) as server:
        assert server.sql(
            "SELECT @@innodb_dedicated_server, @@table_open_cache_instances, @@power_numa_policy, "
            "@@innodb_flush_log_at_trx_commit, @@sync_binlog, @@innodb_doublewrite, @@log_bin"
        ) == [(1, 64, "INTERLEAVE", 1, 1, "ON", 1)]
        assert "[ERROR]" not in server.error_log.read_text()
