// Prints percentiles of the numbers on standard input, which it counts in two
// histograms as two threads of the load generator would.

#include <iostream>

#include "loadgen/histogram.h"

int main() {
  Histogram halves[2];
  uint64_t value;
  for (int i = 0; std::cin >> value; ++i) halves[i % 2].add(value);
  halves[1].merge(halves[0]);
  for (const double percent : {50.0, 99.0, 99.9, 100.0})
    std::cout << halves[1].percentile(percent) << '\n';
}
