// The file through which a driver steers the probe. Both map it, and it starts
// out as zeros.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>

enum class Phase : uint32_t {
  kIdle,
  kWarming,  // The caches fill, and the probe learns which threads answer.
  kCounting,
  kReporting,  // The probe writes its report, forgets all and sets kIdle.
};

struct Control {
  // The driver writes these.
  std::atomic<Phase> phase;
  std::atomic<uint64_t> turn;  // Rises before each query.
  std::atomic<bool> aside;     // Whoever answers now is not to be measured.

  // The probe writes these.
  std::atomic<bool> instrumented;
  std::atomic<bool> finishing;  // A thread has answered and not yet read again.

  static Control *open(const std::string &folder) {
    const std::string path = folder + "/control";
    const int file = ::open(path.c_str(), O_RDWR | O_CREAT, 0600);
    void *memory = MAP_FAILED;
    if (file >= 0 && ftruncate(file, sizeof(Control)) == 0)
      memory = mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE,
                    MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), path);
    close(file);
    return static_cast<Control *>(memory);
  }

  void start_warming() {
    phase = Phase::kWarming;
    await([this] { return instrumented.load(); }, "the probe did not start");
  }

  // A server goes on working after its answer, which is part of the turn.
  void await_end_of_turn() {
    await([this] { return !finishing; }, "the server did not end its turn");
  }

  void report() {
    phase = Phase::kReporting;
    await([this] { return phase == Phase::kIdle; }, "the probe did not report");
  }

 private:
  template <typename Condition>
  static void await(Condition holds, const char *failure) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::minutes(2);
    for (; !holds(); usleep(200))
      if (Clock::now() > deadline) throw std::runtime_error(failure);
  }
};
