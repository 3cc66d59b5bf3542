"""rebase.sh takes only a genuine MySQL release, and moves the pin and the submodule to it."""

import shutil
import subprocess

import pytest
from miniature import NUMBERS, Rebasable, sha256


@pytest.fixture
def project(tmp_path):
    return Rebasable(tmp_path)


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    return subprocess.check_output([*command, *arguments], text=True).strip()


def add_submodule(project):
    git(project.root, "init")
    git(project.root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},mysql-src")


def test_download_is_checked_and_pinned(project):
    add_submodule(project)
    project.next_release({"Docs/INFO_SRC": f"commit: {'2' * 40}\n"})
    published = project.folder / "oracle/archives/mysql-9.7"
    published.mkdir(parents=True)
    shutil.copy(project.next_tarball, published)
    assert "wrong SHA-256" in project.rebase("9.7.4", "--sha256", "0" * 64, status=1)
    project.rebase("9.7.4", f"--sha256={sha256(project.next_tarball).upper()}")
    assert sha256(project.next_tarball).encode() in project.contents()["release.conf"]
    assert git(project.root, "rev-parse", ":mysql-src") == "2" * 40


def test_tarball_must_pass_its_checksum_and_be_the_version_named(project):
    new = project.next_release()
    assert "must be checked" in project.rebase(*new[:2], status=1)
    assert "wrong SHA-256" in project.rebase(*new[:3], "0" * 64, status=1)
    assert "is MySQL 9.7.4, not 9.7.5" in project.rebase("9.7.5", *new, status=1)


def test_signature_must_be_by_the_given_key(project, tmp_path_factory):
    source = project.next_release()[:2]
    home = tmp_path_factory.mktemp("gpg")
    gpg = ["gpg", "--homedir", home, "--batch", "--passphrase=", "--armor"]
    try:
        for name in ("signer", "stranger"):
            subprocess.run([*gpg, "--quick-generate-key", name, "ed25519"], check=True)
            subprocess.run([*gpg, "--output", home / name, "--export", name], check=True)
        subprocess.run([*gpg, "--local-user=signer", "--detach-sign", source[1]], check=True)
    finally:
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)
    signed = [*source, "--check", "--signature", f"{source[1]}.asc", "--key"]
    assert "clean x/five.patch" in project.rebase(*signed, home / "signer")
    assert "no good signature" in project.rebase(*signed, home / "stranger", status=1)
    source[1].write_bytes(source[1].read_bytes() + b"\0")
    assert "no good signature" in project.rebase(*signed, home / "signer", status=1)


def test_folder_is_remembered_but_cannot_be_pinned(project):
    project.next_release({"sql/a.cc": "0\n" + NUMBERS})
    assert "cannot pin a folder" in project.rebase("--source", project.next_tree)
    assert project.contents()["release.conf"] == b"MYSQL_VERSION=9.7.4\nMYSQL_SHA256=\n"
    assert "Applying" not in project.prepare()
    assert "has the series applied" in project.rebase("--source", project.tree, status=1)
    shutil.rmtree(project.tree)
    assert "rebased onto a folder" in project.refusal()


def test_checked_out_submodule_moves_to_the_tag(project):
    add_submodule(project)
    new = project.next_release({"sql/a.cc": "0\n" + NUMBERS})
    origin = project.release
    git(origin, "init")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Old")
    git(project.root, "clone", "--depth=1", origin.as_uri(), "mysql-src")
    before = project.contents()
    assert "could not fetch the tag mysql-9.7.4" in project.rebase(*new, status=1)
    assert project.contents() == before

    shutil.copytree(project.next_tree, origin, dirs_exist_ok=True, copy_function=shutil.copy)
    git(origin, "commit", "-am", "New")
    git(origin, "tag", "mysql-9.7.4")
    project.rebase("--continue")
    assert git(project.root, "rev-parse", ":mysql-src") == git(origin, "rev-parse", "HEAD")
    assert git(project.tree, "diff", "--numstat") == "2\t2\tsql/a.cc"
    assert "Applying" not in project.prepare()


def test_bad_arguments(project):
    for arguments, message in [
        (["--source", project.root], "is not MySQL's source"),
        (["--source", "/no/such/file"], "does not exist"),
        (["--source", project.release, "--sha256", "0" * 64], "a folder has no checksum"),
        (["--source"], "needs a value"),
        ([], "no release was named"),
        (["9.7"], "is not a version"),
        (["9.7.4"], "must be checked"),
        (["9.7.4", "--sha256", "abc"], "64 hexadecimal digits"),
        (["9.7.4", "--key", project.tarball], "go together"),
        (["9.7.4", "--check", "--verify"], "--verify does not go with --check"),
        (["--part", "power"], "needs --export"),
        (["--continue"], "no rebase is in progress"),
        (["--abort"], "no rebase is in progress"),
    ]:
        assert message in project.rebase(*arguments, status=1)
