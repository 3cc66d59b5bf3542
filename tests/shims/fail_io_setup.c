// SPDX-License-Identifier: GPL-2.0-only

// Makes calls number FAIL_FIRST to FAIL_LAST of io_setup() fail with
// FAIL_ERRNO. The first call is number 1.

#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int setting(const char *name) { return atoi(getenv(name)); }

// As in libaio, an error is returned negated.
int io_setup(int events, void *context) {
  static int calls;
  ++calls;
  if (calls >= setting("FAIL_FIRST") && calls <= setting("FAIL_LAST"))
    return -setting("FAIL_ERRNO");
  return syscall(SYS_io_setup, events, context) == 0 ? 0 : -errno;
}
