"""A copy of build.sh with a release of three files and a series of two patches."""

import hashlib
import os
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


def make_release(folder, version="9.7.2", version_file="MYSQL_VERSION"):
    """Returns the unpacked folder and its tarball."""
    tree = folder / f"mysql-{version}"
    (tree / "sql").mkdir(parents=True)
    parts = zip(("MAJOR", "MINOR", "PATCH"), version.split("."))
    (tree / version_file).write_text("".join(f"MYSQL_VERSION_{k}={v}\n" for k, v in parts))
    for name in ("a.cc", "b.cc"):
        (tree / "sql" / name).write_text(NUMBERS)
    tarball = folder / f"mysql-{version}.tar.gz"
    with tarfile.open(tarball, "w:gz") as archive:
        archive.add(tree, tree.name)
    return tree, tarball


class Miniature:
    def __init__(self, folder):
        self.root = folder / "my checkout"
        self.tree = self.root / "mysql-src"
        self.cache = folder / "my cache/mysql-power"
        self.release, self.tarball = make_release(folder / "my downloads")
        shutil.copytree(ROOT / "builder", self.root / "builder")
        shutil.copy(ROOT / "build.sh", self.root)
        checksum = hashlib.sha256(self.tarball.read_bytes()).hexdigest()
        self.write("release.conf", f"MYSQL_VERSION=9.7.2\nMYSQL_SHA256={checksum}\n")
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

    def run(self, *arguments, **environment):
        return subprocess.run(
            [self.root / "build.sh", *arguments],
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
