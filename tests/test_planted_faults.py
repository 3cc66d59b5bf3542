"""The differential tester notices when one of the shortcuts' checks is taken away.

A fault is planted in a running server by making one function return a constant, so none needs a
build of its own. The function must not have been inlined.
"""

import platform
import re
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import BASEDIR, REFERENCE, SHORTCUTS_OFF, full_only
from differential import monitor
from differential.cases import random_script
from differential.compare import Twins

MOST_CASES = 150
FAULTS = {
    "settings-and-database-are-ignored": ("Lookup_recipe::suits", True),
    "session-state-is-ignored": ("Direct_lookup::session_allows", True),
    "transaction-state-is-ignored": ("transaction_is_ordinary", True),
    "privileges-are-not-checked": ("may_select", True),
    "padded-keys-are-not-compared": ("Search_key::equals_current_row", True),
    "roles-are-never-reloaded": ("role_map_is_current", True),
    "grants-are-never-reloaded": ("start_grant_epoch", False),
}

pytestmark = [
    full_only,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the faults are x86-64 code"),
]


@pytest.fixture(scope="module")
def twins(start_module_server):
    return Twins(
        start_module_server(*monitor.OPTIONS, uuid=monitor.UUID),
        start_module_server(*monitor.OPTIONS, *SHORTCUTS_OFF, uuid=monitor.UUID, basedir=REFERENCE),
    )


@pytest.fixture(scope="module")
def symbols(twins):
    [(comment,)] = twins.monitors[0].server.sql("SELECT @@version_comment")
    if not comment.endswith(" untuned"):
        pytest.skip("tuning inlines the functions; runs under ./test.sh --dev --full")
    return subprocess.check_output(["nm", "--demangle", BASEDIR / "bin/mysqld"], text=True)


@contextmanager
def returning(server, offset, value):
    # The executable is position-independent, and its first page is mapped first.
    base = int(Path(f"/proc/{server.pid}/maps").read_text().partition("-")[0], 16)
    code = b"\xb8" + struct.pack("<I", value) + b"\xc3"  # mov eax, value; ret
    with open(f"/proc/{server.pid}/mem", "r+b", buffering=0) as memory:
        memory.seek(base + offset)
        original = memory.read(len(code))
        memory.seek(base + offset)
        memory.write(code)
        try:
            yield
        finally:
            memory.seek(base + offset)
            memory.write(original)  # Writes nothing if the fault has crashed the server.


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_caught(twins, symbols, report, fault):
    function, value = FAULTS[fault]
    symbol = re.search(rf"^(\w+) [tT] power::(\(anon.*?\)::)?{function}\(", symbols, re.MULTILINE)
    assert symbol, f"mysqld has no function power::{function}"
    with returning(twins.monitors[0].server, int(symbol[1], 16), value):
        for seed in range(MOST_CASES):
            if differences := twins.compare(random_script(seed)).differences:
                break
    assert differences, f"{MOST_CASES} cases did not catch it"
    assert not twins.compare(random_script(seed)).differences, "it differs without the fault too"
    report(f"caught by seed {seed}, in {differences[0].aspect}")
