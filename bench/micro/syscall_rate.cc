// Prints how many empty reads it made, and in how many seconds. They do no
// work, so their rate is the cost of entering and leaving the kernel.

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int argc, char **argv) {
  if (argc != 2) {
    std::fputs("Usage: syscall_rate SECONDS\n", stderr);
    return 2;
  }
  using Clock = std::chrono::steady_clock;
  constexpr int kBatch = 10'000;
  const std::chrono::duration<double> limit(std::atof(argv[1]));
  const auto start = Clock::now();
  std::chrono::duration<double> elapsed{};
  long long calls = 0;
  do {
    // By name: read is number 0 on x86-64, but 3 on ppc64le.
    for (int i = 0; i < kBatch; ++i) syscall(SYS_read, 0, nullptr, 0);
    calls += kBatch;
    elapsed = Clock::now() - start;
  } while (elapsed < limit);
  std::printf("%lld %.9f\n", calls, elapsed.count());
}
