"""Traces InnoDB's latches on an emulated POWER8, instruction by instruction.

This ties the models that test_power_litmus.py proves to the code that GCC and clang make.
"""

import platform
import re

import pytest
from power.models import MODELS
from power.tools import CLANG, COMPILERS, HERE, compile_flags, emulate, run

ACCESS = re.compile(r"(l|st)[bhwd](?:z|a|ar|c)?x?\.?\s+r\d+,(?:(-?\d+)\((r\d+)\)|(r?\d+),(r\d+))")
BARRIERS = ("hwsync", "lwsync", "isync")
VARIABLES = {"owner", "sleepers", "word", "waiters", "recursive", "readers"}
THREADS = [thread for model in MODELS.values() for thread in model.threads if thread.operation]


def describe(instruction, registers, variables):
    """A barrier's name, "load VARIABLE", "store VARIABLE", or None for anything else."""
    if instruction in BARRIERS:
        return instruction
    if access := ACCESS.match(instruction):
        direction, *terms = access.groups()
        address = sum(registers[int(t[1:])] if t[0] == "r" else int(t) for t in terms if t)
        if variable := variables.get(address % 2**64):
            return f"{'load' if direction == 'l' else 'store'} {variable}"
    return None


def trace(program):
    """Maps each operation in latches.cc to the steps that it executes."""
    listing = run("powerpc64le-linux-gnu-objdump", "-dt", "--no-show-raw-insn", program)
    code = {int(a, 16): i.strip() for a, i in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)}
    symbols = re.findall(r"^(\w{16}) .* variable_(\w+)$", listing, re.M)
    variables = {int(address, 16): name for address, name in symbols}
    assert set(variables.values()) == VARIABLES

    operations, steps = {}, []
    for state in emulate(program, log="exec,cpu").split("Trace ")[1:]:
        function = state.split("\n", 1)[0].rpartition("] ")[2]
        if function.startswith("operation_"):
            steps = operations.setdefault(function.removeprefix("operation_"), [])
        elif function == "run":
            steps = []
        registers = [int(r, 16) for r in " ".join(re.findall(r"GPR\d\d (.*)", state)).split()]
        instruction = code[int(re.search(r"NIP (\w+)", state)[1], 16)]
        if step := describe(instruction, registers, variables):
            steps.append(step)
    return operations


@pytest.fixture(scope="module")
def flags(source_tree, build_tree, tmp_path_factory):
    flags = compile_flags(source_tree, build_tree, tmp_path_factory.mktemp("config"))
    return [*flags, "-fno-access-control", HERE / "latches.cc"]


@pytest.fixture(scope="module", params=COMPILERS)
def operations(request, flags, tmp_path_factory):
    program = tmp_path_factory.mktemp("latches") / "latches"
    link = ["-static", "-nostartfiles", "-Wl,-e,run,--unresolved-symbols=ignore-all"]
    run(*COMPILERS[request.param], *flags, *link, "-o", program)
    return trace(program)


def pattern(steps):
    """What a trace must hold, in this order, for a thread's steps."""
    for kind, variable, *_ in steps:
        if kind in BARRIERS:
            yield kind
        elif kind == "acquire":
            yield "(isync|lwsync)"
        elif variable in VARIABLES:
            yield f"load {variable}, store {variable}" if kind == "rmw" else f"{kind} {variable}"


def test_code_takes_the_steps_of_the_models(operations):
    for operation, steps in THREADS:
        wanted = ", (.*, )?".join(pattern(steps))
        assert re.search(wanted, ", ".join(operations[operation])), operation


@pytest.mark.parametrize("operation", ["x_lock", "x_lock_after_reader"])
def test_writer_acquires_at_its_last_look_for_readers(operations, operation):
    assert re.search("load word, (isync|lwsync)$", ", ".join(operations[operation]))


@pytest.mark.parametrize(("latch", "count"), [("mutex", 1), ("s", 0), ("x", 1), ("sx", 1)])
def test_hwsync_for_an_uncontended_pair(operations, latch, count):
    assert (operations[f"{latch}_lock"] + operations[f"{latch}_unlock"]).count("hwsync") == count


def test_counters_keep_the_order_that_they_ask_for(operations):
    assert operations["count_statistic"] == []
    assert "hwsync" in operations["count_unlogged"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86-64 code")
def test_x86_gets_no_fence(flags):
    assembly = run(CLANG, *flags, "-S", "-o", "-")
    unlock = re.search(r"^operation_mutex_unlock:.*?\.cfi_endproc", assembly, re.M | re.S)[0]
    assert re.findall(r"\b(xchg|lock)", unlock)[0] == "xchg"
    assert not re.search(r"mfence|lock\s+or", assembly)
