// Random numbers that are cheap enough to draw for every query.
#pragma once

#include <cmath>
#include <cstdint>

// The SplitMix64 generator. Different seeds give different first numbers.
class Random {
 public:
  explicit Random(uint64_t seed) : m_state(seed) {}

  uint64_t next() {
    uint64_t bits = m_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint64_t below(uint64_t limit) {
    return static_cast<unsigned __int128>(next()) * limit >> 64;
  }

  // 80% of the draws fall in the lowest 20% of the range.
  uint64_t pareto_below(uint64_t limit) {
    static const double power = std::log(0.2) / std::log(0.8);
    return limit * std::pow((next() >> 11) * 0x1p-53, power);
  }

 private:
  uint64_t m_state;
};
