"""rebase.sh exports the series or a part of it, and lists it in docs/patches.md."""

import shutil
import subprocess

import pytest
from conftest import ROOT
from miniature import Rebasable, patch_text

PAGE = (ROOT / "docs/patches.md").read_text()


@pytest.fixture
def project(tmp_path):
    project = Rebasable(tmp_path)
    project.write("docs/patches.md", PAGE)
    project.write(
        "series",
        "# About\r\n\r\n# POWER: first\r\nx/five.patch\r\n# x/off.patch\r\nx/ten.patch\r\n"
        "\r\n# Speed\r\nx/fifteen.patch",
    )
    project.write("patches/x/ten.patch", patch_text("10", "ten").replace("a.cc", "b.cc"))
    return project


@pytest.mark.parametrize(("part", "count"), [([], 3), (["--part", "power"], 2)])
def test_export_is_flat_numbered_and_applies(project, tmp_path, part, count):
    folder = tmp_path / "my export"
    assert "Patch2: 0002-x-ten.patch" in project.rebase("--export", folder, *part)
    names = ["0001-x-five.patch", "0002-x-ten.patch", "0003-x-fifteen.patch"][:count]
    assert sorted(path.name for path in folder.iterdir()) == [*names, "series"]
    assert (folder / "series").read_text().split() == names
    for name in names:
        subprocess.run(["patch", "-p1", "-i", folder / name], cwd=project.release, check=True)
    assert "not an empty folder" in project.rebase("--export", folder, status=1)


def test_unknown_part_lists_the_groups(project, tmp_path):
    output = project.rebase("--export", tmp_path / "new", "--part", "scale", status=1)
    assert "Its groups are: power speed\n" in output
    assert not (tmp_path / "new").exists()


def test_list_comes_from_the_headers_and_follows_a_rebase(project):
    fields = "Effect: 2x on\n a | b.\nBug: https://bugs.mysql.com/7\nForwarded: not-needed\n"
    project.write("patches/x/five.patch", fields + patch_text("5", "five"))
    merged = (project.release / "sql/b.cc").read_text().replace("\n10\n", "\nten\n")
    project.rebase(*project.next_release({"sql/b.cc": merged}))
    page = (project.root / "docs/patches.md").read_text()
    assert (
        "| [x/five](../patches/x/five.patch) | Spell 5 | +1 -1 in 1 file | 2x on a \\| b. "
        "| Not for upstream; [bug 7](https://bugs.mysql.com/7) |\n\n## Speed\n"
    ) in page
    assert page.endswith(PAGE.split("<!-- End mark. -->")[1])


def test_docs_list_the_real_series_as_it_is(project):
    shutil.copytree(ROOT / "patches", project.root / "patches", dirs_exist_ok=True)
    shutil.copy(ROOT / "series", project.root)
    project.rebase("--docs")
    assert (project.root / "docs/patches.md").read_text() == PAGE, "run ./rebase.sh --docs"
