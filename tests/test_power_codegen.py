"""Cross-compiles the patched source for POWER8 and reads the machine code.

Emulators do not reproduce weak memory ordering or SMT priorities, so these tests check that the
instructions are there. On POWER, `hwsync` orders everything, `lwsync` everything but a store
before a load, and `isync` after a branch orders the load that the branch depends on.
"""

import functools
import platform
import re

import pytest
from conftest import full_only
from power.tools import COMPILERS, compile_flags, run

# The instructions that matter here, by the names that the tests' patterns use.
STEPS = {
    r"(hw)?sync\b": "hwsync",
    r"lwsync": "lwsync",
    r"isync": "isync",
    r"st[bhwd]cx\.": "rmw",
    r"l([bhw]z|[hw]a|d)x?\s(?!.*\(r[12]\))": "load",  # r1 is the stack, r2 the table of contents
    r"st[bhwd]x?\s(?!.*\(r1\))": "store",
    r"mr\s+r1,r1$|cctpl": "low",
    r"mr\s+r2,r2$|cctpm": "normal",
    r"bdnz": "loop",
    r"bl\s|bctrl": "call",
    r"blr": "return",
}
ACQUIRE = "(isync|lwsync)"

# Inline code needs a caller. Each patch has its own, so that a part of the series can be tested.
HEADER_PROBES = [
    """
#include "my_rcu_lock.h"
using Rcu = MyRcuLock<int>;
const int *rcu_enter(Rcu &lock) { return lock.rcu_read(); }
void rcu_leave(Rcu &lock) { lock.rcu_end_read(); }
void rcu_replace(Rcu &lock, int *value) { lock.write_wait_and_delete(value); }
""",
    """
#include "storage/perfschema/pfs_lock.h"
void pfs_edit(pfs_lock &lock, int &record) {
  pfs_dirty_state state;
  lock.allocated_to_dirty(&state);
  record = 1;
}
void pfs_reset(pfs_lock &lock, int &record) {
  pfs_dirty_state state;
  lock.set_dirty(&state);
  record = 1;
}

void pfs_publish(pfs_lock &lock, pfs_dirty_state *state) { lock.dirty_to_allocated(state); }
void pfs_free(pfs_lock &lock) { lock.allocated_to_free(); }
int pfs_read(pfs_lock &lock, volatile int &record) {
  pfs_optimistic_state state;
  lock.begin_optimistic_lock(&state);
  const int value = record;
  return value * lock.end_optimistic_lock(&state);
}
""",
    """
#include "sql/power/statistic.h"
void count_statement(power::Statistic &statistic) { statistic++; }
""",
    """
#include "sql/power/per_cpu.h"
int *own_part(power::Per_cpu<int> &parts) { return &parts.local(); }
""",
    """
#include "ut0sequence_lock.h"
void sequence_write(ut::Sequence_lock &lock, volatile int &value) {
  lock.write([&] { value = 1; });
}
bool sequence_read(ut::Sequence_lock &lock, volatile int &value) {
  return lock.try_read([&] { [[maybe_unused]] const int copy = value; }).has_value();
}
""",
    """
#include "univ.i"
#include "my_atomic.h"
#include "os0event.h"
#include "ut0seq_lock.h"
void spin_on_event(os_event_t event, std::atomic<bool> &done) {
  os_event_wait_for(event, 1000, {}, [&](bool) { return done.load(); });
}
void spin_then_sleep(std::atomic<bool> &done) {
  ut::wait_for(1000, {}, [&](bool) { return done.load(); });
}
void spin_lock_free(std::atomic<bool> &done) {
  while (!done.load() && LF_BACKOFF) {
  }
}
int spin_on_seq_lock(ut::Seq_lock<std::atomic<int>> &lock) {
  return lock.read([](auto &value) { return value.load(); });
}
""",
]

LAYOUT_PROBE = """
#include "univ.i"

#include "lf.h"
#include "read0types.h"
#include "storage/perfschema/pfs_instr.h"
#include "temptable/constants.h"

static_assert(sizeof(LF_PINS) == LINE);
static_assert(alignof(PFS_thread) == LINE);
static_assert(sizeof(PFS_cacheline_atomic_uint64) == LINE);
static_assert(sizeof(ReadView::pad1) + sizeof(ReadView::m_view_list) == LINE);
static_assert(temptable::L1_DCACHE_SIZE == LINE);
"""


@functools.cache
def disassemble(command, source, work):
    """Maps each function's name to its STEPS, in address order and separated by spaces."""
    run(*command, "-c", source, "-o", work / "probe.o")
    listing = run("powerpc64le-linux-gnu-objdump", "-dC", "--no-show-raw-insn", work / "probe.o")
    functions = {}
    for name, body in re.findall(r"^\w+ <(.*)>:\n((?:.+\n)+)", listing, re.MULTILINE):
        instructions = re.findall(r":\t(.*)", body)
        steps = [step for i in instructions for form, step in STEPS.items() if re.match(form, i)]
        functions[name] = " ".join(steps)
    return functions


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("codegen")


@pytest.fixture(scope="module")
def flags(source_tree, build_tree, work):
    return compile_flags(source_tree, build_tree, work)


@pytest.fixture(params=COMPILERS)
def steps(request, source_tree, flags, work):
    """steps(function, path): the STEPS of a function in a source file, or in HEADER_PROBES."""

    def probe_with(function):
        [number] = (i for i, probe in enumerate(HEADER_PROBES) if f"{function}(" in probe)
        source = work / f"probe{number}.cc"
        source.write_text(HEADER_PROBES[number])
        return source

    def find(function, path=None, caller=None):
        source = source_tree / path if path else probe_with(caller or function)
        functions = disassemble((*COMPILERS[request.param], *flags), source, work)
        found = [code for name, code in functions.items() if f"{function}(" in name]
        assert found, f"{source} has no function {function}"
        return " ".join(found)

    return find


def assert_pauses_at_low_priority(code):
    assert "low" in code
    assert code.count("low") == code.count("low loop normal"), "the priority can stay low"


def test_commit_ticket_lock_acquires(steps):
    code = steps("set_in_use", "sql/binlog/group_commit/atomic_bgc_ticket.cc")
    # Where the compiler puts the success path varies, so count the barriers that the release
    # has too: one after the first load, one before each copy of the compare-and-swap.
    assert len(re.findall(ACQUIRE, code)) >= code.count("rmw") * 2 + 1


def test_collation_is_published_after_its_tables(steps):
    path = "strings/collations_internal.cc"
    assert "lwsync rmw" in steps("::unsafe_init", path)
    assert re.match(f"load {ACQUIRE}", steps("::safe_init_when_necessary", path))


def test_page_read_is_published_with_its_frame(steps):
    path = "storage/innobase/buf/buf0buf.cc"
    assert steps("buf_page_t::set_io_fix", path) == "lwsync store return"
    assert re.match(f"load {ACQUIRE}", steps("buf_wait_for_read", path))


def test_rcu_lock_orders_count_and_pointer(steps):
    assert re.search(f"rmw.* hwsync load {ACQUIRE}", steps("rcu_enter"))
    assert "lwsync rmw" in steps("rcu_leave")
    assert re.search(f"rmw.* hwsync load {ACQUIRE}", steps("rcu_replace"))


@pytest.mark.parametrize("function", ["try_exclusive_lock", "spin_exclusive_lock"])
def test_spin_lock_writer_announces_before_it_looks(steps, function):
    code = steps(f"::{function}", "sql/locks/shared_spin_lock.cc")
    assert re.search(f"rmw.* hwsync load {ACQUIRE}", code)


@pytest.mark.parametrize("function", ["pfs_edit", "pfs_reset"])
def test_pfs_record_is_dirty_before_it_is_edited(steps, function):
    assert steps(function).endswith("store lwsync store return")


def test_pfs_record_is_published_and_read_without_a_full_barrier(steps):
    assert steps("pfs_publish").endswith("lwsync store return")
    assert steps("pfs_free").endswith("lwsync store return")
    assert re.search(f"load {ACQUIRE} load.* lwsync load", steps("pfs_read"))
    assert not any("hwsync" in steps(f"pfs_{name}") for name in ("edit", "publish", "free", "read"))


def test_statistic_has_no_barrier(steps):
    assert steps("count_statement") in ("rmw", "rmw return")


def test_part_of_a_cpu_is_published(steps):
    assert re.search(f"load {ACQUIRE}", steps("own_part"))
    assert "lwsync store" in steps("::add", caller="own_part")


def test_sequence_lock_brackets_its_values(steps):
    assert steps("sequence_write") == "load store lwsync store lwsync store return"
    assert re.search(f"load {ACQUIRE}.* load lwsync load", steps("sequence_read"))


@full_only
def test_snapshot_is_read_after_the_serialisation_number(steps):
    code = steps("MVCC::try_reopen", "storage/innobase/read/read0snapshot.cc")
    # The number and the lock's version are acquired, and a fence ends the copy.
    assert code.count("load isync") == 2
    assert "lwsync load" in code


@full_only
def test_copy_of_an_inner_page_is_published(steps):
    path = "storage/innobase/btr/btr0map.cc"
    assert len(re.findall(f"load {ACQUIRE}", steps("::fix_suggested_block", path))) >= 2
    assert "lwsync rmw" in steps("::learn", path)


def test_hash_node_is_unlinked_before_its_key_is_overwritten(steps):
    assert re.match("lwsync", steps("lf_pinbox_free", "mysys/lf_alloc-pin.cc"))
    assert re.search(f"load lwsync( load)+ {ACQUIRE}", steps("my_lfind", "mysys/lf_hash.cc"))


def test_hash_search_fences_only_between_a_new_pin_and_its_check(steps):
    code = steps("my_lfind", "mysys/lf_hash.cc")
    checked = re.findall(f"lwsync store hwsync(?: load)+ {ACQUIRE}", code)
    assert len(checked) >= 2
    # The others belong to the swap that unlinks a deleted node.
    assert code.count("hwsync") - len(checked) <= code.count("rmw")
    assert code.count("lwsync store") >= len(checked) + 2, "a copied pin is not released"


@full_only
def test_published_values_are_acquired(steps):
    path = "storage/perfschema/pfs_instr_class.cc"
    codes = [steps(f"find_{kind}_class", path) for kind in ("stage", "memory")]
    path = "storage/innobase/fil/fil0fil.cc"
    codes += [steps(f"::{name}", path) for name in ("was_not_deleted", "get_recent_version")]
    for code in codes:
        assert re.match(f"(return )?load {ACQUIRE}", code)
        assert "hwsync" not in code


@full_only
def test_rows_are_filtered_without_a_barrier(steps):
    code = steps("FilterIterator::DoRead", "sql/iterators/composite_iterators.cc")
    assert "call" in code
    assert "sync" not in code


@pytest.mark.parametrize(
    ("function", "path"),
    [
        ("ut_delay", "storage/innobase/ut/ut0ut.cc"),
        ("spin_on_event", None),
        ("spin_then_sleep", None),
        ("spin_lock_free", None),
        ("spin_on_seq_lock", None),
    ],
)
def test_spin_loop_pauses_at_low_priority(steps, function, path):
    assert_pauses_at_low_priority(steps(function, path))


@pytest.mark.parametrize(
    ("function", "path"),
    [
        ("::spin_shared_lock", "sql/locks/shared_spin_lock.cc"),
        ("::spin_exclusive_lock", "sql/locks/shared_spin_lock.cc"),
        ("set_in_use", "sql/binlog/group_commit/atomic_bgc_ticket.cc"),
    ],
)
def test_yield_loop_pauses_at_low_priority(steps, function, path):
    assert_pauses_at_low_priority(steps(function, path))


@pytest.mark.parametrize(
    ("compiler", "line"),
    [
        pytest.param(COMPILERS["gcc"], 128, id="ppc64le"),
        pytest.param(["g++"], 64 if platform.machine() == "aarch64" else 128, id="host"),
    ],
)
def test_layouts_follow_the_cache_line(flags, tmp_path, compiler, line):
    probe = tmp_path / "layout.cc"
    probe.write_text(LAYOUT_PROBE)
    run(*compiler, *flags, f"-DLINE={line}", "-fno-access-control", "-fsyntax-only", probe)


def test_block_fills_whole_cache_lines(flags, tmp_path):
    probe = tmp_path / "block.cc"
    probe.write_text('#include "buf0buf.h"\nstatic_assert(sizeof(buf_block_t) == 3 * 128);\n')
    run(*COMPILERS["gcc"], *flags, "-fsyntax-only", probe)


def test_unknown_cache_line_is_taken_to_be_128_bytes(flags, tmp_path):
    probe = tmp_path / "fallback.cc"
    probe.write_text(
        "#include <unistd.h>\n"
        "#define sysconf(name) -1\n"
        '#include "sql/memory/aligned_atomic.h"\n'
        "size_t line_size() { return memory::_cache_line_size(); }\n"
    )
    assert "li 3,128" in run(*COMPILERS["gcc"], *flags, "-S", "-o", "-", probe)
