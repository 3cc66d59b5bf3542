"""The workload that ./build.sh --train runs, at a small size."""

import re
import shlex
import subprocess

from conftest import BASEDIR, ROOT, full_only, needs_sysbench

TRAIN = """
set -euo pipefail
ROOT=$1
source "$ROOT/builder/common.sh"
source "$ROOT/builder/training.sh"
LOG=$2
train_server "$3" "$4" 3
"""


@full_only
@needs_sysbench
def test_training_takes_the_shortcuts_and_stops_every_server_cleanly(tmp_path):
    base, scratch, log = tmp_path / "my server", tmp_path / "my scratch", tmp_path / "my log"
    (base / "bin").mkdir(parents=True)
    scratch.mkdir()
    for client in ("mysql", "mysqladmin", "mysqldump"):
        (base / "bin" / client).symlink_to(BASEDIR.resolve() / "bin" / client)
    # At this verbosity a server logs its shortcuts' counts when it stops.
    mysqld = shlex.quote(str(BASEDIR.resolve() / "bin/mysqld"))
    (base / "bin/mysqld").write_text(f'#!/bin/sh\nexec {mysqld} "$@" --log-error-verbosity=3\n')
    (base / "bin/mysqld").chmod(0o755)

    result = subprocess.run(
        ["bash", "-c", TRAIN, "bash", ROOT, log, base, scratch], capture_output=True, text=True
    )

    assert result.returncode == 0, result.stderr
    logged = log.read_text()
    assert logged.count("Shutdown complete (mysqld") == 4
    for shortcut in ("prepared_lookup", "text_lookup"):
        hits = [int(count) for count in re.findall(rf"{shortcut}\D+(\d+) hits", logged)]
        assert sum(count > 20 for count in hits) == 3, (shortcut, hits)  # All but the replica.
    assert not list(scratch.iterdir())
