"""When build.sh uses the profile, and what the profile holds."""

import gzip
import re
import subprocess

import pytest
from conftest import ROOT
from miniature import Miniature

PROFILE = ROOT / "builder/mysqld.profdata.gz"


def builder(folder, command):
    script = (
        "set -euo pipefail; ROOT=$PWD VARIANT_DIR=$1 SCRATCH=$1 CXX=clang++-19; "
        "STOCK=0 DEBUG=0 DEV=0 TRAIN=0 PREPARE=0; "
        "for part in common toolchain variant tuning; do source builder/$part.sh; done; "
    )
    arguments = ["bash", "-c", script + command, "-", folder]
    return subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=True)


def options(folder, setting):
    return builder(folder, setting + '; choose_tuning; printf %s "${TUNING_OPTIONS[@]}"')


def test_the_default_build_gets_the_profile(tmp_path):
    path = options(tmp_path, "true").stdout.strip().removeprefix("-DPOWER_PROFILE=")
    assert (tmp_path / path).read_bytes() == gzip.decompress(PROFILE.read_bytes())


@pytest.mark.parametrize("setting", ["STOCK=1", "DEBUG=1", "DEV=1"])
def test_other_builds_do_not(tmp_path, setting):
    result = options(tmp_path, setting)
    assert (result.stdout, result.stderr) == ("", "")


def test_a_compiler_that_cannot_use_it_is_pointed_out(tmp_path):
    result = options(tmp_path, "CXX=g++")
    assert result.stdout == ""
    assert "untuned server: tuning needs clang 19" in result.stderr


@pytest.mark.parametrize("other", ["--stock", "--dev", "--prefix=/tmp"])
def test_training_refuses_options_that_it_would_ignore(tmp_path, other):
    assert "--train does not go with" in Miniature(tmp_path).refusal("--train", other)


def test_the_profile_knows_every_layer_and_names_no_folder(tmp_path):
    profile = gzip.decompress(PROFILE.read_bytes())
    for name in (b"try_text_lookup", b"row_search_mvcc", b"pfs_end_statement", b"MYSQL_BIN_LOG"):
        assert name in profile
    assert re.findall(rb"/[\w/.-]+\.(?:cc|cxx);", profile) == []


def test_a_precompiled_header_goes_when_a_header_in_it_is_replaced(tmp_path):
    build = tmp_path / "build"
    header = tmp_path / "system.h"
    header.write_text("int a;\n")
    builder(tmp_path, "forget_stale_headers")
    (build / "build.ninja").write_text(
        "rule pch\n  command = clang++-19 -x c++-header -MD -MF d -o $out $in\n"
        "  depfile = d\n  deps = gcc\n"
        f"build cmake_pch.hxx.pch: pch {header}\n"
    )
    subprocess.run(["ninja", "-C", build], check=True, capture_output=True)
    builder(tmp_path, "forget_stale_headers")
    assert (build / "cmake_pch.hxx.pch").exists()
    # As a package manager does: new content, with an old date.
    builder(tmp_path, 'cd "$1"; sleep 0.05; echo "int ab;" >system.h; touch -d 2001-01-01 system.h')
    builder(tmp_path, "forget_stale_headers")
    assert not (build / "cmake_pch.hxx.pch").exists()
