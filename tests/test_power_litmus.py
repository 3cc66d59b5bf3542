"""Asks herd7 whether POWER's memory model allows the executions in power/models.py."""

import os
import re

import pytest
from power.models import MODELS
from power.tools import debian_path, run

pytestmark = pytest.mark.skipif(
    os.environ.get("MYSQL_POWER_FULL") != "1", reason="fetches herd7; runs with ./test.sh --full"
)

# A lock's code gets the first form of acquire from GCC, and the second from clang.
ACQUIRES = {"isync": ["branch", "isync"], "lwsync": ["branch", "lwsync"]}
WEAKER = {"hwsync": "lwsync", "lwsync": "nothing", "acquire": "branch"}


def litmus(start, threads, acquire):
    """The litmus test that asks for an execution in which every load sees what its step says."""
    numbers = {}
    address = {variable: f"r{20 + index}" for index, variable in enumerate(start)}

    def number(value):
        return numbers.setdefault(value, len(numbers))

    first = [f"{variable}={number(value)}" for variable, value in start.items()]
    columns, seen = [], []
    for thread, steps in enumerate(threads):
        first += [f"{thread}:{register}={variable}" for variable, register in address.items()]
        code = []
        for index, step in enumerate(steps):
            place = address.get(step.variable)
            for kind in ACQUIRES[acquire] if step.kind == "acquire" else [step.kind]:
                if kind in ("load", "rmw"):
                    read = f"r{3 + index}"
                    seen.append(f"{thread}:{read}={number(step.values[0])}")
                if kind in ("store", "rmw"):
                    code.append(f"li r1,{number(step.values[-1])}")
                if kind == "load":
                    code.append(f"lwz {read},0({place})")
                elif kind == "store":
                    code.append(f"stw r1,0({place})")
                elif kind == "rmw":
                    code += [f"lwarx {read},r0,{place}", f"stwcx. r1,r0,{place}", f"bne E{thread}"]
                elif kind == "branch":
                    label = f"L{thread}x{index}"
                    code += [f"cmpw {read},{read}", f"beq {label}", f"{label}:"]
                elif kind != "nothing":
                    code.append({"hwsync": "sync", "lwsync": "lwsync", "isync": "isync"}[kind])
        # r2 tells that no store-conditional failed.
        columns.append([f"P{thread}", *code, "li r2,1", f"E{thread}:"])
        seen.append(f"{thread}:r2=1")

    height = max(map(len, columns))
    rows = zip(*(column + [""] * (height - len(column)) for column in columns))
    table = "".join(" | ".join(row) + " ;\n" for row in rows)
    condition = " /\\ ".join(seen)
    return f"PPC model\n{{ {'; '.join(first)}; }}\n{table}exists ({condition})\n"


@pytest.fixture
def allowed(tmp_path):
    # Only Debian's unstable release has herd7, so it runs on that release's C library.
    root = debian_path('debian_root herd7 sid "$(dpkg --print-architecture)" herdtools7')
    loader = next(root.glob("usr/lib/*-linux-gnu/ld*.so.*"))
    herd = [loader, "--library-path", loader.parent, root / "usr/bin/herd7"]
    herd += ["-set-libdir", root / "usr/share/herdtools7/herd", "-model", "ppc.cat"]

    def ask(*model):
        path = tmp_path / "model.litmus"
        path.write_text(litmus(*model))
        output = run(*herd, path)
        verdict = re.search(r"^Observation model (\w+)", output, re.MULTILINE)
        assert verdict, output
        return verdict[1] != "Never"

    return ask


@pytest.mark.parametrize("acquire", ACQUIRES)
@pytest.mark.parametrize("name", MODELS)
def test_barriers_forbid_the_fault(allowed, name, acquire):
    model = MODELS[name]
    assert not allowed(model.start, [thread.steps for thread in model.threads], acquire)


@pytest.mark.parametrize("name", MODELS)
def test_any_weaker_barrier_allows_the_fault(allowed, name):
    model = MODELS[name]
    barriers = [
        (thread, index)
        for thread, (_, steps) in enumerate(model.threads)
        for index, step in enumerate(steps)
        if step.kind in WEAKER and step.needed
    ]
    assert barriers
    for thread, index in barriers:
        threads = [list(steps) for _, steps in model.threads]
        step = threads[thread][index]
        threads[thread][index] = step._replace(kind=WEAKER[step.kind])
        assert allowed(model.start, threads, "isync"), f"thread {thread} needs no {step.kind}"
