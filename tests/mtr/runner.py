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
COUNTED = re.compile(r"^Counted (\w+): (\d+)$", re.MULTILINE)
LEFTOVER = re.compile(r"MTR's internal check of the test case '(\S+)' failed")
# The suite turns every instrument on, and read_ahead leaves instrumented sockets alone.
READ_AHEAD = "--mysqld=--loose-performance-schema-instrument=wait/io/socket/%=OFF"
FIRST_CHANCE = "--mysqld=--loose-power-first-chance"
# Many tests start a mysqld that refuses root, or rely on file permissions.
AS_PLAIN_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
BINARIES = ["runtime_output_directory", "plugin_output_directory", "library_output_directory"]


def read_list(path):
    """Maps each name in a file of `name : reason` lines to its reason."""
    lines = (line.split("#")[0] for line in path.read_text().splitlines())
    pairs = (line.partition(":") for line in lines if line.strip())
    return {name.strip(): reason.strip() for name, _, reason in pairs}


NOTICE_OUR_OPTIONS = read_list(Path(__file__).with_name("notice-our-options.txt"))


class Suite:
    def __init__(self, source_tree, build_tree, native_tools=None):
        """A cross-built server needs the `native_tools` of another build tree."""
        self.tests = source_tree / "mysql-test"
        server = (build_tree / "bin/mysqld").read_bytes()
        self.folder = build_tree.parent / "mtr" / hashlib.sha256(server).hexdigest()[:12]
        self.binaries = self.folder / "build"
        # Links to the programs as they are now let a build go on during a long run.
        for earlier in self.folder.parent.glob("*/build"):
            shutil.rmtree(earlier)
        for name in [*BINARIES, "share", "scripts", "Docs"]:
            is_servers = name == "plugin_output_directory" or not native_tools
            source = (build_tree if is_servers else native_tools) / name
            shutil.copytree(source, self.binaries / name, symlinks=True, copy_function=os.link)
        if native_tools:
            mysqld = self.binaries / "runtime_output_directory/mysqld"
            mysqld.unlink()
            shutil.copy(build_tree.parent / "emulated/bin/mysqld", mysqld)
        (self.binaries / "library_output_directory/plugin").unlink()
        for link, folder in zip(["bin", "library_output_directory/plugin", "lib"], BINARIES):
            (self.binaries / link).symlink_to(self.binaries / folder)

    def forget(self, part):
        (self.folder / f"{part}.log").unlink(missing_ok=True)

    def run_whole(self, part, arguments, skip):
        """As run(), and then without our options for the tests that notice them. The suite takes
        it for a leftover when a test turns the instruments of READ_AHEAD on again."""
        outcomes, hits, log = self.run(part, arguments, skip, AS_PLAIN_USER)
        noticing = {*LEFTOVER.findall(log.read_text(errors="replace")), *NOTICE_OUR_OPTIONS}
        again = [name for name in sorted(noticing) if outcomes.get(name) == "fail"]
        options = [each for each in arguments if each not in (READ_AHEAD, FIRST_CHANCE)]
        if again and options != arguments:
            return self.run(part, [*options, *again], skip, AS_PLAIN_USER)
        return outcomes, hits, log

    def run(self, part, arguments, skip, launcher=()):
        """Returns the outcome of each test, and the hits of each shortcut, of all runs so far."""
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
            for error_log in var.rglob("mysqld.*.err"):
                for name, count in HITS.findall(error_log.read_text(errors="replace")):
                    print(f"Counted {name}: {count}", file=output)
        shutil.rmtree(var, ignore_errors=True)
        hits = Counter()
        for name, count in COUNTED.findall(log.read_text(errors="replace")):
            hits[name] += int(count)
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
