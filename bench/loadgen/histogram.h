// Latencies in buckets that are at most 1/256 of their value wide.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

class Histogram {
 public:
  void add(uint64_t value) {
    const int shift = std::max(0, 63 - __builtin_clzll(value | 1) - kBits);
    ++m_counts[(shift << kBits) + (value >> shift)];
    ++m_total;
    m_max = std::max(m_max, value);
  }

  void merge(const Histogram &other) {
    for (size_t i = 0; i < m_counts.size(); ++i)
      m_counts[i] += other.m_counts[i];
    m_total += other.m_total;
    m_max = std::max(m_max, other.m_max);
  }

  // The nearest-rank percentile, rounded up to the end of its bucket.
  uint64_t percentile(double percent) const {
    const uint64_t rank = std::ceil(percent * m_total / 100 - 1e-6);
    uint64_t bucket = 0;
    for (uint64_t seen = 0; (seen += m_counts[bucket]) < rank;) ++bucket;
    const uint64_t shift = std::max<uint64_t>(bucket >> kBits, 1) - 1;
    return std::min(m_max, ((bucket - (shift << kBits) + 1) << shift) - 1);
  }

 private:
  static constexpr int kBits = 8;

  std::vector<uint64_t> m_counts = std::vector<uint64_t>((65 - kBits) << kBits);
  uint64_t m_total = 0, m_max = 0;
};
