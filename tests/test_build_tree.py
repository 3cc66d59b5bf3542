"""build.sh follows the series, and never discards an edit in mysql-src/."""

import pytest
from miniature import NUMBERS, Miniature, patch_text


@pytest.fixture
def project(tmp_path):
    project = Miniature(tmp_path)
    project.prepare("--source", project.tarball)
    return project


def test_changed_removed_and_added_patches_are_followed(project):
    project.write("patches/x/five.patch", patch_text("5", "cinq"))
    project.write("patches/new.patch", "--- /dev/null\n+++ b/sql/c/d.cc\n@@ -0,0 +1 @@\n+new\n")
    project.write("series", "x/five.patch\nnew.patch\n")
    project.prepare()
    assert project.read() == NUMBERS.replace("\n5\n", "\ncinq\n")
    assert project.read("sql/c/d.cc") == "new\n"

    project.write("series", "# Nothing\n")
    project.prepare()
    assert project.read() == NUMBERS
    assert not (project.tree / "sql/c/d.cc").exists()


def test_files_saved_on_windows_work(project):
    expected = project.read()
    project.write("series", "\ufeffx/five.patch  # why\r\n\r\n# note\r\n  x/fifteen.patch")
    project.write("patches/x/five.patch", patch_text("5", "five").replace("\n", "\r\n"))
    pin = (project.root / "release.conf").read_text()
    project.write("release.conf", pin.replace("\n", "\r\n"))
    project.prepare()
    assert project.read() == expected


@pytest.mark.parametrize("name", ["sql/a.cc", "sql/b.cc"], ids=["in-a-patch", "in-no-patch"])
def test_edit_is_built_and_blocks_a_changed_series(project, name):
    project.edit("10", "ten", name)
    assert f"has not saved: {name}" in project.prepare()
    project.write("patches/x/five.patch", patch_text("5", "cinq"))
    assert name in project.refusal()
    assert "\nten\n" in project.read(name)


def test_new_file_blocks_a_changed_series(project):
    project.write("mysql-src/sql/mine.cc", "mine\n")
    project.write("series", "x/five.patch\n")
    assert "sql/mine.cc" in project.refusal()


def test_edit_after_a_refresh_is_built(project):
    project.edit("16", "sixteen")
    project.quilt("refresh")
    project.edit("17", "seventeen")
    assert "has not saved: sql/a.cc" in project.prepare()
    project.quilt("refresh")
    assert "has not saved" not in project.prepare()
    assert "sixteen\nseventeen" in project.read()


def test_header_edited_after_a_refresh(project):
    project.edit("16", "sixteen")
    project.quilt("refresh")
    project.quilt("header", "-r", input=b"Subject: Other\n")
    assert "has not saved" not in project.prepare()
    assert "sixteen" in project.read()


def test_change_moved_to_a_new_patch_under_a_new_header(project):
    project.edit("fifteen", "15")
    project.edit("16", "sixteen")
    project.quilt("refresh")
    project.quilt("header", "-r", input=b"Subject: Other\n")
    project.quilt("new", "x/moved.patch")
    project.quilt("add", "sql/a.cc")
    project.edit("15", "fifteen")
    project.quilt("refresh")
    assert "has not saved" not in project.prepare()
    assert "fifteen\nsixteen" in project.read()


def test_new_patch_is_built_before_its_first_refresh(project):
    project.quilt("new", "x/ten.patch")
    project.quilt("add", "sql/b.cc")
    project.edit("10", "ten", "sql/b.cc")
    assert "has not saved: sql/b.cc" in project.prepare()
    project.quilt("refresh")
    assert "+ten" in (project.root / "patches/x/ten.patch").read_text()


def test_popped_patches_are_pushed_only_over_refreshed_edits(project):
    project.quilt("pop")
    project.edit("6", "six")
    assert "quilt refresh" in project.refusal()
    project.quilt("refresh")
    project.prepare()
    assert project.read().count("five\nsix\n") == project.read().count("fifteen") == 1


def test_patch_that_needs_fuzz_is_named_and_changes_nothing(project):
    before = project.read()
    project.write("patches/x/fifteen.patch", patch_text("15", "quinze").replace(" 12\n", " 99\n"))
    assert "patches/x/fifteen.patch does not apply" in project.refusal()
    assert project.read() == before


@pytest.mark.parametrize(
    ("series", "message"),
    [("x/gone.patch\n", "not in patches/"), ("x/five.patch\nx/five.patch\n", "twice")],
)
def test_bad_series(project, series, message):
    project.write("series", series)
    assert message in project.refusal()


def test_leftovers_of_an_interrupted_run_are_ignored(tmp_path):
    project = Miniature(tmp_path)
    project.write(".mysql-src.staging/sql/half.cc", "half")
    (project.cache / "releases/.staging/junk").mkdir(parents=True)
    project.prepare("--source", project.tarball)
    files = [path.name for path in project.tree.glob("[!.]*")] + list(project.tree.glob("*/half*"))
    assert sorted(files) == ["MYSQL_VERSION", "sql"]


def test_clean_keeps_edits_and_the_means_to_notice_them(project):
    project.edit("10", "ten", "sql/b.cc")
    assert project.run("--clean").returncode == 0
    assert not (project.cache / "variants/patched").exists()
    assert "has not saved: sql/b.cc" in project.prepare()
