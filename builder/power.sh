# shellcheck shell=bash
# What a build for POWER needs, cross-compiled or native, and the checks that it got it.

POWER_LINE_SIZE=128

# Debug builds assert that mappings are aligned to this size, and QEMU's and some kernels' pages
# are only 4 KiB.
power_page_size() {
  echo $((DEBUG ? 4096 : 65536))
}

power_options() {
  # Fused multiply-adds round differently from x86-64. MySQL turns them off for GCC alone.
  printf '%s\n' -DCMAKE_{C,CXX}_FLAGS_INIT="-mcpu=$CPU -ffp-contract=off"
  # clang 19 can pair an address with another variable's store in its hints for the linker.
  [[ $CPU != power10 ]] ||
    printf '%s\n' -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS_{RELEASE,DEBUG}=-Wl,--no-pcrel-optimize
  # MySQL skips these probes when it cross-compiles, and goes on without fences or priority hints.
  printf '%s\n' -DHAVE_{HMT_PRIORITY_INSTRUCTION,IB_LINUX_FUTEX}=1 \
    -DHAVE_IB_GCC_{ATOMIC_THREAD_FENCE,SYNC_SYNCHRONISE}=1
  # getconf would describe the machine that compiles.
  printf '%s\n' -DGETCONF=OFF "-DCPU_LEVEL1_DCACHE_LINESIZE=$POWER_LINE_SIZE" \
    "-DCPU_PAGE_SIZE=$(power_page_size)"
}

unfit_for_power() {
  die "this build is unfit for POWER: $1." "Leave out any CMake option that changes this."
}

# check_power_configuration MY_CONFIG_H
check_power_configuration() {
  grep -qx "#define CPU_LEVEL1_DCACHE_LINESIZE $POWER_LINE_SIZE" "$1" ||
    unfit_for_power "its cache line size is not $POWER_LINE_SIZE"
  grep -qx "#define CPU_PAGE_SIZE $(power_page_size)" "$1" ||
    unfit_for_power "its page size is not $(power_page_size)"
}

# check_power_server MYSQLD
check_power_server() {
  # InnoDB's start-up message comes from the same #if as its fences.
  grep -qF '__atomic_thread_fence() is used for memory barrier' "$1" ||
    unfit_for_power "InnoDB has no memory fences"
  # The machine code of "or 1,1,1", and soon after it "or 2,2,2".
  perl -0777 -ne 'exit !/\x78\x0b\x21\x7c(?:.{4}){0,256}\x78\x13\x42\x7c/s' "$1" ||
    unfit_for_power "its spin loops have no priority hints"
}
