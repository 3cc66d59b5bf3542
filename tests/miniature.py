"""A copy of build.sh and rebase.sh with a release of a few files and a series of two patches."""

import hashlib
import os
import re
import shutil
import subprocess
import tarfile

from conftest import ROOT

NUMBERS = "".join(f"{number}\n" for number in range(1, 21))


def patch_text(old, new):
    number = int(old)
    before, after = (
        "".join(f" {n}\n" for n in numbers)
        for numbers in (range(number - 3, number), range(number + 1, number + 4))
    )
    return (
        f"Subject: Spell {old}\n\n--- a/sql/a.cc\n+++ b/sql/a.cc\n"
        f"@@ -{number - 3},7 +{number - 3},7 @@\n{before}-{old}\n+{new}\n{after}"
    )


def make_release(folder, version="9.7.2", version_file="MYSQL_VERSION", files=None):
    """Returns the unpacked folder and its tarball. files adds, replaces or (None) removes some."""
    tree = folder / f"mysql-{version}"
    (tree / "sql").mkdir(parents=True)
    parts = zip(("MAJOR", "MINOR", "PATCH"), version.split("."))
    (tree / version_file).write_text("".join(f"MYSQL_VERSION_{k}={v}\n" for k, v in parts))
    for name, text in {"sql/a.cc": NUMBERS, "sql/b.cc": NUMBERS, **(files or {})}.items():
        if text is not None:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(text)
    tarball = folder / f"mysql-{version}.tar.gz"
    with tarfile.open(tarball, "w:gz") as archive:
        archive.add(tree, tree.name)
    return tree, tarball


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Miniature:
    def __init__(self, folder, files=None):
        self.root = folder / "my checkout"
        self.tree = self.root / "mysql-src"
        self.cache = folder / "my cache/mysql-power"
        self.release, self.tarball = make_release(folder / "my downloads", files=files)
        shutil.copytree(ROOT / "builder", self.root / "builder")
        shutil.copy(ROOT / "build.sh", self.root)
        self.write("release.conf", f"MYSQL_VERSION=9.7.2\nMYSQL_SHA256={sha256(self.tarball)}\n")
        self.write("series", "# Two\nx/five.patch\n\nx/fifteen.patch\n")
        self.write("patches/x/five.patch", patch_text("5", "five"))
        self.write("patches/x/fifteen.patch", patch_text("15", "fifteen"))
        self.environment = {
            **os.environ,
            "XDG_CACHE_HOME": str(self.cache.parent),
            "QUILTRC": str(self.root / "builder/quiltrc"),
        }

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def read(self, name="sql/a.cc"):
        return (self.tree / name).read_text()

    def edit(self, old, new, name="sql/a.cc"):
        (self.tree / name).write_text(self.read(name).replace(f"\n{old}\n", f"\n{new}\n"))

    def quilt(self, *arguments, **options):
        command = ["quilt", *arguments]
        subprocess.run(command, cwd=self.tree, env=self.environment, check=True, **options)

    def run(self, *arguments, script="build.sh", **environment):
        return subprocess.run(
            [self.root / script, *arguments],
            env={**self.environment, **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def prepare(self, *arguments):
        result = self.run("--prepare", "--offline", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stderr

    def refusal(self, *arguments, **environment):
        result = self.run("--prepare", "--offline", *arguments, **environment)
        assert result.returncode == 1
        return result.stderr


class Rebasable(Miniature):
    """Has the old release in its cache, and folders in place of the download sites."""

    def __init__(self, folder, files=None):
        super().__init__(folder, files)
        self.folder, self.files = folder, files or {}
        self.work = self.root / ".rebase/tree"
        shutil.copytree(ROOT / "rebase", self.root / "rebase")
        shutil.copy(ROOT / "rebase.sh", self.root)
        (self.cache / "downloads").mkdir(parents=True)
        shutil.copy(self.tarball, self.cache / "downloads")
        for site in ("debian", "oracle"):
            self.environment[f"MYSQL_POWER_{site.upper()}_MIRROR"] = (folder / site).as_uri()

    def next_release(self, files=None):
        """Makes 9.7.4, and returns the arguments that rebase onto it."""
        self.next_tree, self.next_tarball = make_release(
            self.folder / "my downloads", "9.7.4", files={**self.files, **(files or {})}
        )
        return "--source", self.next_tarball, "--sha256", sha256(self.next_tarball)

    def rebase(self, *arguments, status=0):
        """Returns the output, with each run of spaces as one."""
        result = self.run(*arguments, script="rebase.sh")
        output = result.stdout + result.stderr
        assert result.returncode == status, output
        return re.sub(" +", " ", output)

    def contents(self):
        """All that a rebase may change only by succeeding."""
        paths = [self.root / "series", self.root / "release.conf", *self.root.glob("patches/*/*")]
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths}
