// The probe: a plugin for QEMU's user mode that feeds a Tally. Its argument is
// folder=PATH, where it finds the Control and leaves its report.

#include <cstdio>
#include <cstring>
#include <fstream>
#include <mutex>
#include <optional>

#include "control.h"
#include "qemu_plugin.h"
#include "tally.h"

namespace {

struct Architecture {
  std::set<int64_t> sending, receiving;  // Numbers of system calls
  int64_t getcpu;
  bool (*is_call)(const void *instruction);
  std::optional<Barrier> (*barrier)(const void *instruction);
};

uint32_t word(const void *instruction) {
  uint32_t value;
  std::memcpy(&value, instruction, sizeof value);
  return value;
}

const Architecture kPower{
    {334, 335},  // send, sendto
    {336, 337},  // recv, recvfrom
    302,
    [](const void *instruction) {
      constexpr uint32_t kBl = 0x48000001, kBctrl = 0x4e800421;
      return (word(instruction) & 0xfc000001) == kBl ||
             word(instruction) == kBctrl;
    },
    [](const void *instruction) -> std::optional<Barrier> {
      switch (word(instruction)) {
        case 0x7c0004ac:
          return kHwsync;
        case 0x7c2004ac:
          return kLwsync;
        case 0x4c00012c:
          return kIsync;
      }
      return std::nullopt;
    }};

const Architecture kX86{
    {44},  // sendto
    {45},  // recvfrom
    309,
    [](const void *instruction) {
      const auto *bytes = static_cast<const uint8_t *>(instruction);
      if (bytes[0] >> 4 == 4) ++bytes;  // A REX prefix
      return bytes[0] == 0xe8 ||
             (bytes[0] == 0xff && (bytes[1] & 0x38) == 0x10);
    },
    [](const void *) -> std::optional<Barrier> { return std::nullopt; }};

const Architecture *architecture;
Control *control;
uint64_t program_start, program_end;
std::atomic<uint64_t> host_offset;  // Of the program's addresses
std::atomic<bool> instrumenting;

// Never destroyed, since other threads still run while one exits.
std::string &folder = *new std::string;
Tally &tally = *new Tally;
std::mutex tally_mutex;

// The lowest number that no living thread has. QEMU's own numbers keep growing
// as connections come and go, and the server would see ever more CPUs.
class Cpu {
 public:
  Cpu() {
    const std::lock_guard lock(s_mutex);
    while (!s_taken.insert(m_number).second) ++m_number;
  }
  ~Cpu() {
    const std::lock_guard lock(s_mutex);
    s_taken.erase(m_number);
  }
  uint32_t number() const { return m_number; }

 private:
  static inline std::mutex s_mutex;
  static inline std::set<uint32_t> &s_taken = *new std::set<uint32_t>;
  uint32_t m_number = 0;
};

// QEMU runs each of the program's threads on one of its own.
thread_local uint64_t last_call;
thread_local bool has_answered;
thread_local uint64_t wants_cpu_at;

void *as_data(uint64_t number) { return reinterpret_cast<void *>(number); }
uint64_t as_number(void *data) { return reinterpret_cast<uint64_t>(data); }

bool in_program(uint64_t address) {
  return program_start <= address && address < program_end;
}

Site site_at(void *data) {
  const uint64_t address = as_number(data);
  return {address, in_program(address) ? 0 : last_call};
}

template <typename Record>
void record(unsigned thread, Record add) {
  if (control->phase == Phase::kIdle) return;
  const std::lock_guard lock(tally_mutex);
  const Phase phase = control->phase;
  if (phase == Phase::kWarming || phase == Phase::kCounting)
    add(Actor{thread, control->turn, phase == Phase::kCounting});
}

// A callback gets one word, so a block's length goes below its address.
constexpr uint64_t kLengths = 1 << 16;

void on_block(unsigned thread, void *block) {
  record(thread, [&](const Actor &actor) {
    tally.execute(actor, site_at(as_data(as_number(block) / kLengths)),
                  as_number(block) % kLengths);
  });
}

void on_call(unsigned, void *address) { last_call = as_number(address); }

template <Barrier kind>
void on_barrier(unsigned thread, void *address) {
  record(thread, [&](const Actor &actor) {
    tally.barrier(actor, site_at(address), kind);
  });
}

void on_access(unsigned thread, uint32_t kind, uint64_t target, void *address) {
  record(thread, [&](const Actor &actor) {
    tally.access(actor, site_at(address), target,
                 1 << qemu_plugin_mem_size_shift(kind),
                 qemu_plugin_mem_is_store(kind));
  });
}

void on_translation(PluginId, qemu_plugin_tb *block) {
  const qemu_plugin_insn *first = qemu_plugin_tb_get_insn(block, 0);
  host_offset =
      as_number(qemu_plugin_insn_haddr(first)) - qemu_plugin_insn_vaddr(first);
  if (!control->instrumented) return;

  constexpr OnExecution *kOnBarrier[] = {
      on_barrier<kHwsync>, on_barrier<kLwsync>, on_barrier<kIsync>};
  const size_t length = qemu_plugin_tb_n_insns(block);
  qemu_plugin_register_vcpu_tb_exec_cb(
      block, on_block, kNoRegisters,
      as_data(qemu_plugin_insn_vaddr(first) * kLengths + length));
  for (size_t i = 0; i < length; ++i) {
    qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
    const void *code = qemu_plugin_insn_data(instruction);
    const uint64_t address = qemu_plugin_insn_vaddr(instruction);
    qemu_plugin_register_vcpu_mem_cb(instruction, on_access, kNoRegisters,
                                     kLoadsAndStores, as_data(address));
    if (const std::optional<Barrier> kind = architecture->barrier(code))
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, kOnBarrier[*kind],
                                             kNoRegisters, as_data(address));
    else if (in_program(address) && architecture->is_call(code))
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_call, kNoRegisters,
                                             as_data(address));
  }
}

void report() {
  const std::lock_guard lock(tally_mutex);
  if (control->phase != Phase::kReporting) return;  // Another thread was first.
  std::ofstream(folder + "/maps") << std::ifstream("/proc/self/maps").rdbuf();
  {
    std::ofstream out(folder + "/tally.json");
    tally.write_json(out);
  }
  tally = Tally();
  control->phase = Phase::kIdle;
}

void on_system_call(PluginId, unsigned thread, int64_t number, uint64_t first,
                    uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                    uint64_t) {
  wants_cpu_at = number == architecture->getcpu ? first : 0;
  if (architecture->sending.count(number)) {
    record(thread, [&](const Actor &) {
      tally.answered(thread, !control->aside);
      control->finishing = has_answered = true;
    });
  } else if (has_answered && architecture->receiving.count(number)) {
    control->finishing = has_answered = false;
  }
}

void instrument(PluginId id);

// Watching every access would make a server's start take minutes, so its code
// is translated anew once a driver is ready.
void on_system_call_end(PluginId id, unsigned, int64_t, int64_t result) {
  // A thread with a cache of its own is a thread on a CPU of its own.
  if (wants_cpu_at != 0 && result == 0) {
    thread_local const Cpu cpu;
    *static_cast<uint32_t *>(as_data(wants_cpu_at + host_offset)) =
        cpu.number();
  }
  if (control->phase == Phase::kWarming && !instrumenting.exchange(true))
    qemu_plugin_reset(id, instrument);
  if (control->phase == Phase::kReporting) report();
}

void watch(PluginId id) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  qemu_plugin_register_vcpu_syscall_ret_cb(id, on_system_call_end);
}

void instrument(PluginId id) {
  program_start = qemu_plugin_start_code();
  program_end = qemu_plugin_end_code();
  control->instrumented = true;
  watch(id);
}

}  // namespace

extern "C" {

int qemu_plugin_version = 1;

int qemu_plugin_install(PluginId id, const QemuInfo *qemu, int count,
                        char **arguments) try {
  const std::string key = "folder=";
  if (count != 1 || std::string(arguments[0]).rfind(key, 0) != 0)
    throw std::runtime_error("the one argument is folder=PATH");
  folder = arguments[0] + key.size();
  architecture = qemu->target_name == std::string("x86_64") ? &kX86 : &kPower;
  control = Control::open(folder);
  control->instrumented = false;  // An earlier process may have used the file.
  watch(id);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "probe: %s\n", error.what());
  return 1;
}
}
