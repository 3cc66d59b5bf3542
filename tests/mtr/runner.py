"""Runs parts of MySQL's own test suite, and goes on from where an earlier run stopped."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

OUTCOME = re.compile(r"^\[ *\d+%\] (\S+).*?\[ (skipped|pass|fail) \]", re.MULTILINE)
PRECEDENCE = ["skipped", "pass", "fail"]
HITS = re.compile(r"Shortcut (\w+): (\d+) hits")
LEFTOVER = re.compile(r"MTR's internal check of the test case '(\S+)' failed")
# The suite turns every instrument on, and read_ahead leaves instrumented sockets alone.
READ_AHEAD = "--mysqld=--loose-performance-schema-instrument=wait/io/socket/%=OFF"
# Many tests start a mysqld that refuses root, or rely on file permissions.
AS_PLAIN_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
BINARIES = ["runtime_output_directory", "plugin_output_directory", "library_output_directory"]


def read_list(path):
    """Maps each name in a file of `name : reason` lines to its reason."""
    lines = (line.split("#")[0] for line in path.read_text().splitlines())
    pairs = (line.partition(":") for line in lines if line.strip())
    return {name.strip(): reason.strip() for name, _, reason in pairs}


class Suite:
    def __init__(self, source_tree, build_tree):
        self.tests = source_tree / "mysql-test"
        server = (build_tree / "bin/mysqld").read_bytes()
        self.folder = build_tree.parent / "mtr" / hashlib.sha256(server).hexdigest()[:12]
        self.binaries = self.folder / "build"
        # Links to the programs as they are now let a build go on during a long run.
        for earlier in self.folder.parent.glob("*/build"):
            shutil.rmtree(earlier)
        for name in [*BINARIES, "share", "scripts", "Docs"]:
            shutil.copytree(
                build_tree / name, self.binaries / name, symlinks=True, copy_function=os.link
            )
        (self.binaries / "library_output_directory/plugin").unlink()
        for link, folder in zip(["bin", "library_output_directory/plugin", "lib"], BINARIES):
            (self.binaries / link).symlink_to(self.binaries / folder)

    def run_whole(self, part, arguments, skip):
        """As run(). A test that turns every instrument on again is repeated without READ_AHEAD,
        as the suite takes that for a leftover."""
        outcomes, hits, log = self.run(part, arguments, skip, AS_PLAIN_USER)
        leftovers = set(LEFTOVER.findall(log.read_text(errors="replace")))
        again = [name for name in sorted(leftovers) if outcomes.get(name) == "fail"]
        if again and READ_AHEAD in arguments:
            options = [each for each in arguments if each != READ_AHEAD]
            outcomes, _, _ = self.run(part, [*options, *again], skip, AS_PLAIN_USER)
        return outcomes, hits, log

    def run(self, part, arguments, skip, launcher=()):
        """Returns the outcome of each test, and the hits of each shortcut in this run."""
        log = self.folder / f"{part}.log"
        log.touch()
        done = [name for name, outcome in self.outcomes(log).items() if outcome != "fail"]
        skip_list = self.folder / f"{part}.skip"
        skip_list.write_text("".join(f"{name} : BUG#0 not to be run\n" for name in [*skip, *done]))
        var = Path(tempfile.mkdtemp(prefix="mtr."))
        command = [
            *launcher,
            *("perl", "mysql-test-run.pl", "--force", "--max-test-fail=0", "--retry=0"),
            *("--nounit-tests", "--suite-timeout=6000", "--max-save-core=1"),
            "--max-save-datadir=1",
            f"--parallel={2 * len(os.sched_getaffinity(0)) + 1}",
            f"--vardir={var}",
            f"--skip-test-list={skip_list}",
            *arguments,
        ]
        environment = {**os.environ, "MTR_BINDIR": str(self.binaries)}
        with log.open("a") as output:
            subprocess.run(command, cwd=self.tests, env=environment, stdout=output, stderr=output)
        hits = Counter()
        for error_log in var.rglob("mysqld.*.err"):
            for name, count in HITS.findall(error_log.read_text(errors="replace")):
                hits[name] += int(count)
        shutil.rmtree(var, ignore_errors=True)
        return self.outcomes(log), hits, log

    @staticmethod
    def outcomes(log):
        """A test can run in several combinations, and again in a later run."""
        outcomes = {}
        for run in log.read_text(errors="replace").split("Logging: "):
            found = sorted(OUTCOME.findall(run), key=lambda pair: PRECEDENCE.index(pair[1]))
            outcomes.update(found)
        if outcomes.get("shutdown_report") == "pass":
            del outcomes["shutdown_report"]
        return outcomes
