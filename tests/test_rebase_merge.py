"""rebase.sh carries each patch over, or stops and leaves the repository as it was."""

import pytest
from miniature import NUMBERS, Rebasable, patch_text, sha256

PATCHED = NUMBERS.replace("\n5\n", "\nfive\n").replace("\n15\n", "\nfifteen\n")
CLASH = {"sql/a.cc": NUMBERS.replace("\n5\n", "\n55\n")}
FIVE = "patches/x/five.patch"


@pytest.fixture
def project(tmp_path):
    return Rebasable(tmp_path)


def test_same_release_changes_no_byte(project):
    project.write(FIVE, patch_text("5", "five").replace("a.cc\n", "a.cc\t2020-01-01\n"))
    before = project.contents()
    assert "clean x/five.patch\nclean x/fifteen.patch" in project.rebase("9.7.2")
    assert project.contents() == before
    assert not project.work.parent.exists()


def test_only_patches_that_need_it_are_refreshed_and_as_quilt_would(project):
    header = "Subject: Spell 15\nWhy: Two\n  lines, --- and `more`.\n\n# Note\n\n"
    patch = patch_text("15", "fifteen").replace("Subject: Spell 15\n\n", header)
    patch += "--- /dev/null\n+++ b/sql/new/c.cc\n@@ -0,0 +1 @@\n+new\n"
    project.write("patches/x/fifteen.patch", patch)
    project.write(FIVE, patch_text("5", "five").replace("a.cc\n", "a.cc\t2020-01-01\n"))
    project.prepare()
    before = project.contents()
    # One line is put in above the hunk, and one of its context changes.
    change = ("\n10\n11\n12\n13\n", "\n10\nint f()\n11\n12\nXIII\n")

    output = project.rebase(*project.next_release({"sql/a.cc": NUMBERS.replace(*change)}))
    assert "clean x/five.patch\nmoved x/fifteen.patch\n" in output
    after = project.contents()
    assert after[FIVE] == before[FIVE]
    assert after["patches/x/fifteen.patch"].decode().startswith(header + "--- a/sql/a.cc\n")
    pin = f"MYSQL_VERSION=9.7.4\nMYSQL_SHA256={sha256(project.next_tarball)}\n"
    assert after["release.conf"].decode() == pin
    assert project.read() == PATCHED.replace(*change)
    assert project.read("sql/new/c.cc") == "new\n"
    project.quilt("refresh")
    assert project.contents() == after
    assert "Applying" not in project.prepare()


def test_context_beyond_three_lines_is_refreshed_too(project):
    project.write(FIVE, patch_text("5", "five").replace(",7", ",8") + " 9\n")
    new = project.next_release({"sql/a.cc": NUMBERS.replace("\n9\n", "\nIX\n")})
    assert "moved x/five.patch" in project.rebase(*new)


def test_renamed_and_changed_file_is_followed(project):
    files = {"sql/a.cc": None, "lib/z.cpp": "0\n" + NUMBERS, "lib/other.cc": "other\n"}
    output = project.rebase(*project.next_release(files))
    assert "moved x/five.patch (sql/a.cc is now lib/z.cpp)" in output
    assert project.read("lib/z.cpp") == "0\n" + PATCHED


def test_merged_patch_is_dropped_from_a_series_saved_on_windows(project):
    series = "\ufeff# x/five.patch\r\nx/five.patch  # why\r\n\r\nx/fifteen.patch\r\n"
    project.write("series", series)
    project.write("patches/x/fifteen.patch", patch_text("15", "fifteen").replace("\n", "\r\n"))
    project.write("release.conf", project.contents()["release.conf"].decode().replace("\n", "\r\n"))
    merged = "0\n" + NUMBERS.replace("\n5\n", "\nfive\n")
    output = project.rebase(*project.next_release({"sql/a.cc": merged}))
    assert "already upstream x/five.patch\nmoved x/fifteen.patch" in output
    after = project.contents()
    assert after["series"].decode() == series.replace("x/five.patch  # why\r\n", "")
    assert after["release.conf"].startswith(b"MYSQL_VERSION=9.7.4\r\n")
    assert FIVE not in after
    assert project.read() == "0\n" + PATCHED


def test_check_reports_past_a_conflict_and_changes_nothing(project):
    second_file = patch_text("15", "fifteen").split("\n\n")[1].replace("a.cc", "b.cc")
    project.write("patches/x/fifteen.patch", patch_text("15", "fifteen") + second_file)
    project.write("patches/x/cinq.patch", patch_text("5", "cinq").replace("-5\n", "-five\n"))
    project.write("series", "x/five.patch\nx/cinq.patch\nx/fifteen.patch\n")
    before = project.contents()
    new = project.next_release({**CLASH, "sql/b.cc": NUMBERS.replace("\n15\n", "\nfifteen\n")})
    assert (
        "conflict x/five.patch (sql/a.cc)\nclean x/cinq.patch\n"
        "moved x/fifteen.patch (part of it is upstream)\n"
    ) in project.rebase("--check", *new, status=2)
    assert project.contents() == before
    assert not project.work.parent.exists()
    assert not project.tree.exists()


def test_conflict_is_resolved_and_then_verified(project):
    project.write("test.sh", '#!/bin/sh\n"$(dirname "$0")/build.sh" --prepare && echo Tested\n')
    (project.root / "test.sh").chmod(0o755)
    before = project.contents()
    new = project.next_release(CLASH)
    assert ".rebase/tree/sql/a.cc: edit it" in project.rebase(*new, "--verify", status=2)
    assert "<<<<<<< HEAD\n55\n" in (project.work / "sql/a.cc").read_text()
    assert "already in progress" in project.rebase(*new, status=1)
    assert "markers are left:\n .rebase/tree/sql/a.cc:5" in project.rebase("--continue", status=1)
    assert project.contents() == before

    (project.work / "sql/a.cc").write_text(NUMBERS.replace("\n5\n", "\nFIVE\n"))
    (project.work / "sql/a.cc~").write_text("an editor's backup\n")
    output = project.rebase("--continue")
    assert "resolved x/five.patch\nmoved x/fifteen.patch" in output
    assert "Tested" in output
    assert project.contents()[FIVE].decode() == patch_text("5", "FIVE").replace("-5\n", "-55\n")


def test_change_follows_code_into_a_file_that_no_patch_touched(project):
    project.write("series", "x/five.patch\n")
    assert "gone from" in project.rebase(*project.next_release({"sql/a.cc": None}), status=2)
    assert "Delete it" in project.rebase("--continue", status=1)
    (project.work / "sql/a.cc").rename(project.work / "sql/b.cc")
    project.rebase("--continue")
    assert project.contents()[FIVE].decode() == patch_text("5", "five").replace("a.cc", "b.cc")


def test_skip_drops_the_patch_and_keeps_a_copy(project):
    project.rebase(*project.next_release(CLASH), status=2)
    assert "skipped x/five.patch\nmoved x/fifteen.patch" in project.rebase("--skip")
    assert project.contents()["series"] == b"# Two\n\nx/fifteen.patch\n"
    assert project.read() == PATCHED.replace("five", "55")
    assert (project.cache / "before-rebase" / FIVE).read_text() == patch_text("5", "five")


def test_patch_edited_meanwhile_is_kept_and_abort_changes_nothing(project):
    project.rebase(*project.next_release(CLASH), status=2)
    project.write("patches/x/fifteen.patch", patch_text("15", "quinze"))
    before = project.contents()
    assert "changed after this rebase began" in project.rebase("--skip", status=1)
    project.rebase("--abort")
    assert project.contents() == before
    assert not project.work.parent.exists()


def test_unsaved_edit_blocks_a_rebase(project):
    project.prepare()
    project.edit("10", "ten")
    assert "cannot be carried:\n sql/a.cc" in project.rebase(*project.next_release(), status=1)
    assert "\nten\n" in project.read()
    assert not project.work.parent.exists()


def test_patch_that_needs_fuzz_on_the_old_release_is_refused(project):
    project.write(FIVE, patch_text("5", "five").replace(" 2\n", " 99\n"))
    assert "x/five.patch does not apply" in project.rebase(*project.next_release(), status=1)


FUNCTIONS = """\
static int changed(int a);

class Inner {
  int method() const {
    return 1;
  }
};

bool Outer::same(int a,
                 int b) {
  return changed(a);
}

static int *
changed(int a) {
  if (a) {
  }
err:
  return 2;
}

void removed() {}
void not_removed() { return 3; }
"""


def test_bypassed_functions_that_changed_are_listed(tmp_path):
    project = Rebasable(tmp_path, {"sql/f.cc": FUNCTIONS})
    field = "Bypasses: changed Outer::same\n Inner::method removed misspelt\nForwarded: no\n"
    project.write(FIVE, field + patch_text("5", "five"))
    edited = FUNCTIONS.replace("void removed() {}", "")
    for number in "123":
        edited = edited.replace(f"return {number}", "return 0")
    new = project.next_release({"sql/f.cc": None, "sql/g.cc": edited})
    assert [line for line in project.rebase("--check", *new).splitlines() if "patch: " in line] == [
        " x/five.patch: changed changed (sql/g.cc)",
        " x/five.patch: Inner::method changed (sql/g.cc)",
        " x/five.patch: removed is gone",
        " x/five.patch: misspelt is not defined in the old release; correct the header",
    ]
    assert "-  return 2;\n+  return 0;" in (project.cache / "bypassed.diff").read_text()
