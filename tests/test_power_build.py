"""build.sh's options for POWER, its cross toolchain, and its checks of the result."""

import platform
import re
import subprocess

import pytest
from conftest import ROOT
from miniature import Miniature
from power.tools import CLANG, debian_path, run

FENCES = "GCC builtin __atomic_thread_fence() is used for memory barrier"
HINTS = "or 1,1,1; nop; or 2,2,2"
CONFIG = "#define CPU_LEVEL1_DCACHE_LINESIZE 128\n#define CPU_PAGE_SIZE 65536\n"
# As clang 19 compiles mysqld.cc: the hint pairs the address of one variable with another's store.
WRONG_HINT = r"""
int first, second;
int main() {
  asm volatile("li 4, 1; li 5, 2; .p2align 6;"
               ".Laddress: pld 3, first@got@pcrel(0), 1; stw 4, 0(3);"
               "pld 3, second@got@pcrel(0), 1;"
               "stw 5, 0(3); .reloc .Laddress, R_PPC64_PCREL_OPT, 20"
               ::: "r3", "r4", "r5", "memory");
  return first != 1 || second != 2;
}
"""
cross = pytest.mark.skipif(platform.machine() == "ppc64le", reason="POWER is native here")


def builder(command, *arguments):
    parts = "for part in common cross power; do source builder/$part.sh; done"
    script = f"set -euo pipefail; ROOT=$PWD DEBUG=0; {parts}; {command}"
    return subprocess.run(
        ["bash", "-c", script, "-", *arguments], cwd=ROOT, capture_output=True, text=True
    )


def link(program, *arguments):
    target = ["--target=powerpc64le-linux-gnu", f"--sysroot={debian_path('ppc64le_root')}"]
    run(CLANG, *target, "-fuse-ld=lld", *arguments, "-o", program)


def link_for_power(program, message, instructions):
    source = program.with_suffix(".cc")
    source.write_text(
        "#include <cstdio>\n"
        "int main(int, char **argv) {\n"
        f'  asm("{instructions}");\n'
        f'  printf("{message}: %s", argv[1]);\n'
        "}\n"
    )
    link(program, source)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--arch", "sparc"], "--arch needs ppc64le, not sparc"),
        (["--arch=ppc64le", "--cpu=power7"], "power8, power9 or power10, not power7"),
        pytest.param(["--cpu", "power9"], "Add --arch ppc64le", marks=cross),
        (["--arch"], "--arch needs a value"),
    ],
)
def test_bad_option_is_refused(tmp_path, arguments, cause):
    assert cause in Miniature(tmp_path).refusal(*arguments)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (CONFIG, ""),
        (CONFIG.replace("128", "64"), "cache line size is not 128"),
        (CONFIG.replace("65536", "4096"), "page size is not 65536"),
    ],
)
def test_configuration_must_have_powers_sizes(tmp_path, config, cause):
    (tmp_path / "my_config.h").write_text(config)
    result = builder('check_power_configuration "$1"', tmp_path / "my_config.h")
    assert (result.returncode, cause in result.stderr) == (bool(cause), True)


@pytest.mark.parametrize(
    ("message", "instructions", "cause"),
    [
        (FENCES, HINTS, ""),
        ("Memory barrier is not used", HINTS, "no memory fences"),
        (FENCES, "nop", "no priority hints"),
    ],
)
def test_server_must_have_fences_and_hints(tmp_path, message, instructions, cause):
    link_for_power(tmp_path / "mysqld", message, instructions)
    result = builder('check_power_server "$1"', tmp_path / "mysqld")
    assert (result.returncode, cause in result.stderr) == (bool(cause), True)


@pytest.mark.parametrize(("cpu", "runs"), [("power8", False), ("power9", True)])
def test_emulated_basedir_runs_programs_on_the_chosen_cpu(tmp_path, cpu, runs):
    base = tmp_path / "my server"
    (base / "bin").mkdir(parents=True)
    power9_only = ".machine power9; cnttzd 0,0"
    link_for_power(base / "bin/mysqld", "ran", power9_only)
    result = builder(
        "VARIANT_DIR=$1 CPU=$2 QEMU=$3 SYSROOT=$4; ulimit -c 0; "
        '"$(emulated_basedir "$5")/bin/mysqld" "a b"',
        *(tmp_path, cpu, debian_path("qemu_program"), debian_path("ppc64le_root"), base),
    )
    assert result.stdout == ("ran: a b" if runs else "")


def test_power10_build_survives_a_wrong_hint_for_the_linker(tmp_path):
    options = builder("CPU=power10; power_options").stdout
    flags = re.findall(r"-DCMAKE_EXE_LINKER_FLAGS_RELEASE=(.*)", options)
    sysroot, program = debian_path("ppc64le_root"), tmp_path / "stores"
    source, compiled = program.with_suffix(".cc"), program.with_suffix(".o")
    source.write_text(WRONG_HINT)
    run("powerpc64le-linux-gnu-g++", "-mcpu=power10", "-c", source, "-o", compiled)

    def status(*flags):
        link(program, *flags, compiled)
        qemu = [debian_path("qemu_program"), "-cpu", "power10", "-L", sysroot]
        return subprocess.run([*qemu, program], cwd=tmp_path, capture_output=True).returncode

    assert status() != 0
    assert status(*flags) == 0
