// SPDX-License-Identifier: GPL-2.0-only

// Makes every NUMA policy call fail with FAIL_ERRNO, as a container does.

#include <errno.h>
#include <stdlib.h>

static long refuse(void) {
  errno = atoi(getenv("FAIL_ERRNO"));
  return -1;
}

long get_mempolicy(void) { return refuse(); }
long set_mempolicy(void) { return refuse(); }
long mbind(void) { return refuse(); }
