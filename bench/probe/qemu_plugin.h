// What the probe uses of version 1 of QEMU's plugin interface, for which Debian
// has no header.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct QemuInfo {
  const char *target_name;  // Other members follow.
};

using PluginId = uint64_t;
constexpr int kNoRegisters = 0, kLoadsAndStores = 3;

using OnExecution = void(unsigned thread, void *data);
using OnAccess = void(unsigned thread, uint32_t kind, uint64_t address,
                      void *data);
using OnSystemCall = void(PluginId, unsigned thread, int64_t number, uint64_t,
                          uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                          uint64_t, uint64_t);
using OnSystemCallEnd = void(PluginId, unsigned thread, int64_t number,
                             int64_t result);

void qemu_plugin_reset(PluginId, void (*then)(PluginId));
void qemu_plugin_register_vcpu_syscall_cb(PluginId, OnSystemCall *);
void qemu_plugin_register_vcpu_syscall_ret_cb(PluginId, OnSystemCallEnd *);
void qemu_plugin_register_vcpu_tb_trans_cb(PluginId,
                                           void (*)(PluginId,
                                                    qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(qemu_plugin_tb *, OnExecution *,
                                          int registers, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_insn *, OnExecution *,
                                            int registers, void *data);
void qemu_plugin_register_vcpu_mem_cb(qemu_plugin_insn *, OnAccess *,
                                      int registers, int accesses, void *data);

size_t qemu_plugin_tb_n_insns(const qemu_plugin_tb *);
qemu_plugin_insn *qemu_plugin_tb_get_insn(const qemu_plugin_tb *, size_t);
const void *qemu_plugin_insn_data(const qemu_plugin_insn *);
uint64_t qemu_plugin_insn_vaddr(const qemu_plugin_insn *);
void *qemu_plugin_insn_haddr(const qemu_plugin_insn *);
unsigned qemu_plugin_mem_size_shift(uint32_t kind);
bool qemu_plugin_mem_is_store(uint32_t kind);
uint64_t qemu_plugin_start_code();
uint64_t qemu_plugin_end_code();
}
