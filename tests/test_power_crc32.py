"""Runs InnoDB's CRC32C and the binary log's CRC32 on an emulated POWER8."""

import pytest
from power.tools import COMPILERS, HERE, compile_flags, debian_path, emulate, run


@pytest.fixture(scope="module", params=COMPILERS)
def program(request, source_tree, build_tree, tmp_path_factory):
    work = tmp_path_factory.mktemp("crc32")
    zlib = debian_path("ppc64le_root") / "usr/lib/powerpc64le-linux-gnu/libz.a"
    flags = compile_flags(source_tree, build_tree, work)
    link = ["-static", "-Wl,--wrap=getauxval,--gc-sections", "-o", work / "crc32"]
    run(*COMPILERS[request.param], *flags, "-DUNIV_LIBRARY", HERE / "crc32.cc", zlib, *link)
    return work / "crc32"


@pytest.mark.parametrize(("cpu", "seed"), [("vector", "1"), ("vector", "2"), ("plain", "1")])
def test_checksums_match_their_definition(program, cpu, seed):
    assert emulate(program, cpu, "compare", seed) == "11957 cases\n"


@pytest.mark.parametrize("checksum", ["innodb", "binlog"])
def test_page_takes_a_tenth_of_the_instructions(program, checksum):
    def instructions(cpu):
        none, one = (emulate(program, cpu, checksum, n, log="exec").count("\n") for n in "01")
        return one - none

    vector, plain = instructions("vector"), instructions("plain")
    print(f"{checksum}: {plain} instructions for 16 KiB from tables, {vector} with vpmsum")
    assert 0 < vector * 10 <= plain
