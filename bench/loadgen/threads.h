#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

[[noreturn]] inline void die(const std::exception &error) {
  static std::mutex only_the_first;
  only_the_first.lock();
  std::fprintf(stderr, "FATAL: %s\n", error.what());
  std::_Exit(1);
}

// Calls work(0) to work(count - 1) at once. A failure ends the process.
template <typename Work>
void in_threads(unsigned count, Work work) {
  std::vector<std::thread> threads;
  for (unsigned number = 0; number < count; ++number) {
    threads.emplace_back([&work, number] {
      try {
        work(number);
      } catch (const std::exception &error) {
        die(error);
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
}
