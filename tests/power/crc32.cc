// Runs the server's two CRCs for test_power_crc32.py.
//   crc32 CPU compare SEED    checks them against the definition
//   crc32 CPU innodb|binlog N sums a 16 KiB page N times
// CPU is "vector", or "plain" to hide the vector unit from the server's code.

#include <sys/auxv.h>
#include <sys/mman.h>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>

#include "my_checksum.h"
#include "ut/crc32.cc"

static bool hide_vector_unit;

// glibc passes main's arguments to constructors, and this one runs first.
[[gnu::constructor(101)]] static void choose_cpu(int, char **argv) {
  hide_vector_unit = std::string_view{argv[1]} == "plain";
}

extern "C" unsigned long __real_getauxval(unsigned long);
extern "C" unsigned long __wrap_getauxval(unsigned long type) {
  return hide_vector_unit && type == AT_HWCAP2 ? 0 : __real_getauxval(type);
}

static uint32_t bit_by_bit(uint32_t polynomial, uint32_t crc, const byte *data,
                           size_t length) {
  crc = ~crc;
  while (length-- > 0) {
    crc ^= *data++;
    for (int bit = 0; bit < 8; ++bit) {
      crc = (crc >> 1) ^ (crc & 1 ? polynomial : 0);
    }
  }
  return ~crc;
}

static void compare(unsigned seed) {
  // Reading past either end of the data area faults.
  constexpr size_t AREA = 128 * 1024;
  auto *area = static_cast<byte *>(mmap(nullptr, 3 * AREA, PROT_NONE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
               AREA;
  mprotect(area, AREA, PROT_READ | PROT_WRITE);
  std::mt19937 random{seed};
  for (size_t i = 0; i < AREA; ++i) area[i] = random();

  size_t cases = 0;
  auto check = [&](size_t offset, size_t length) {
    const byte *data = area + offset;
    const uint32_t start = cases++ % 4 == 0 ? -(random() % 2) : random();
    if (ut_crc32(data, length) != bit_by_bit(0x82F63B78, 0, data, length) ||
        my_checksum(start, data, length) !=
            bit_by_bit(0xEDB88320, start, data, length)) {
      printf("wrong: offset %zu, length %zu, start %u\n", offset, length,
             start);
    }
  };
  for (size_t length = 0; length <= 700; ++length) {
    for (size_t offset = 0; offset < 16; ++offset) check(offset, length);
    check(AREA - length, length);
  }
  for (int i = 0; i < 40; ++i) check(random() % 65536, random() % 65537);
  printf("%zu cases\n", cases);
}

int main(int, char **argv) {
  const std::string_view task{argv[2]};
  const int number = atoi(argv[3]);
  ut_crc32_init();
  if (task == "compare") {
    compare(number);
    return 0;
  }
  static byte page[16 * 1024];
  for (int i = 0; i < number; ++i) {
    page[0] = task == "innodb" ? ut_crc32(page, sizeof(page))
                               : my_checksum(0, page, sizeof(page));
  }
}
