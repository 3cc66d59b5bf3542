"""Cross-compiles pieces of the patched source for POWER8, and runs them under QEMU."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

from mysql_power_bench.counting.emulation import ask_builder

HERE = Path(__file__).parent
CLANG = shutil.which("clang++-19") or "clang++"
COMPILERS = {
    "gcc": ["powerpc64le-linux-gnu-g++", "-mcpu=power8"],
    "clang": [CLANG, "--target=powerpc64le-linux-gnu", "-mcpu=power8"],
}
INCLUDES = [
    ".",
    "include",
    "libs",
    "sql",
    "storage/innobase",
    "storage/innobase/include",
    "storage/innobase/handler",
    "storage/temptable/include",
    "extra/boost/boost_*",
    "extra/rapidjson/include",
    "extra/unordered_dense/*/include",
]
DEFINES = [
    "NDEBUG",
    "MYSQL_SERVER",
    "MUTEX_EVENT",
    "UNIV_LINUX",
    "HAVE_IB_GCC_ATOMIC_THREAD_FENCE",
    "RAPIDJSON_NO_SIZETYPEDEFINE",
]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def compile_flags(source_tree, build_tree, work):
    """Flags of a cross build in which CMake ran no test program and measured a 64-byte line."""
    config = (build_tree / "include/my_config.h").read_text()
    config = re.sub(r"#define HAVE_\w*(PAUSE|HMT_PRIORITY)_INSTRUCTION.*", "", config)
    config = re.sub(r"(#define CPU_LEVEL1_DCACHE_LINESIZE).*", r"\1 64", config)
    (work / "my_config.h").write_text(config)

    folders = [work, build_tree, build_tree / "include"]
    for pattern in INCLUDES:
        folders += source_tree.glob(pattern) if "*" in pattern else [source_tree / pattern]
    # Nothing is linked, so the host's OpenSSL and libnuma headers will do.
    host_folders = ["/usr/include", "/usr/include/" + run("g++", "-print-multiarch").strip()]
    return [
        *("-std=gnu++2b", "-O2", "-w", "-ffunction-sections"),
        *(f"-D{name}" for name in DEFINES),
        *(f"-I{folder}" for folder in folders),
        *(f"-idirafter{folder}" for folder in host_folders),
    ]


@functools.cache
def debian_path(command):
    """The path that a function of builder/ prints, once it has fetched Debian's packages."""
    return ask_builder(command)


def emulate(program, *arguments, log=None):
    """Runs a static program on a POWER8. Returns its output, or the QEMU log named by `log`."""
    qemu = [debian_path("qemu_program"), "-cpu", "power8"]
    if not log:
        return run(*qemu, program, *arguments)
    path = program.with_suffix(".log")
    run(*qemu, "-one-insn-per-tb", "-d", f"nochain,{log}", "-D", path, program, *arguments)
    return path.read_text()
