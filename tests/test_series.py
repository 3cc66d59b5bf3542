"""The series is exact, documented, and compiles cleanly with both compilers."""

import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT

LINES = [line.strip() for line in (ROOT / "series").read_text().splitlines()]
SERIES = [line for line in LINES if line and not line.startswith("#")]
CPP = (".cc", ".h", ".ic")


def builder(function, scratch):
    script = (
        "set -euo pipefail; ROOT=$PWD SCRATCH=$1; "
        'for part in common release tree; do source "builder/$part.sh"; done; '
        "RELEASE=$(tree_release); " + function
    )
    return subprocess.check_output(["bash", "-c", script, "-", scratch], cwd=ROOT, text=True)


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    """For each file that the series touches: the release's copy, and the patched one."""
    scratch = tmp_path_factory.mktemp("series")
    release, *files = builder(
        'echo "$RELEASES/$RELEASE"; series_patches | patched_files "$ROOT/patches"', scratch
    ).splitlines()
    return {file: (f"{release}/{file}", ROOT / "mysql-src" / file) for file in files}


def test_series_lists_every_patch_once():
    patches = ROOT / "patches"
    on_disk = [str(path.relative_to(patches)) for path in patches.rglob("*") if path.is_file()]
    assert sorted(SERIES) == sorted(on_disk)


def test_tree_is_release_plus_series(tmp_path):
    assert builder("applied_patches", tmp_path).splitlines() == SERIES
    assert builder('unrefreshed_edits "$ROOT/patches"', tmp_path) == "", "run 'quilt refresh'"


def test_every_hunk_applies_at_its_own_line(tmp_path):
    output = builder(
        'series_patches | patched_files "$ROOT/patches" | rsync --files-from=- '
        '--ignore-missing-args "$RELEASES/$RELEASE/" "$SCRATCH/"; series_patches | '
        'while read -r p; do patch -p1 --fuzz=0 -d "$SCRATCH" -i "$ROOT/patches/$p"; done',
        tmp_path,
    )
    assert "patching file" in output
    assert "offset" not in output


@pytest.mark.parametrize("name", SERIES)
def test_header_says_why_how_proved_and_when_it_can_go(name):
    header = (ROOT / "patches" / name).read_text().split("\n--- ")[0]
    fields = re.findall(r"^([A-Z][\w-]+):\s+\S", header, re.MULTILINE)
    assert {"Subject", "Why", "Proof", "Drop-when", "Forwarded"} <= set(fields)
    for test_file in re.findall(r"tests/\w+\.py", header):
        assert (ROOT / test_file).exists()


def test_our_lines_are_formatted(changes):
    complaints = []
    for file, (old, new) in changes.items():
        if not file.endswith(CPP):
            continue
        ranges = subprocess.run(
            [
                *("diff", "--new-file", "--unchanged-group-format=", "--old-group-format="),
                *(f"--{kind}-group-format=--lines=%dF:%dL " for kind in ("new", "changed")),
                *(old, new),
            ],
            capture_output=True,
            text=True,
        ).stdout.split()
        if ranges:
            command = ["clang-format", "--dry-run", "--sort-includes=false", *ranges, new]
            complaints.append(subprocess.run(command, capture_output=True, text=True).stderr)
    assert complaints
    assert "".join(complaints) == ""


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_our_files_compile_without_warnings(changes, build_tree, compiler):
    sources = [new for file, (_, new) in changes.items() if re.match(r"sql/power/.*\.cc$", file)]
    target = "sql/CMakeFiles/sql_main.dir/power/version_comment.cc.o"
    commands = subprocess.check_output(["ninja", "-C", build_tree, "-t", "commands", target])
    words = shlex.split(commands.decode().splitlines()[-1])
    flags = [word for word in words if word.startswith(("-D", "-I", "-std"))]
    flags += [f"-isystem{folder}" for flag, folder in zip(words, words[1:]) if flag == "-isystem"]

    def complaints(source):
        command = [compiler, *flags, "-Wall", "-Wextra", "-fsyntax-only", source]
        result = subprocess.run(command, capture_output=True, text=True)
        ours = re.findall(r"^.*/sql/power/.*warning:.*", result.stderr, re.MULTILINE)
        return result.stderr if result.returncode or ours else ""

    assert sources
    with ThreadPoolExecutor(2) as pool:
        assert "".join(pool.map(complaints, sources)) == ""
