// A column's content is a function of the table's and the row's number. The
// same function fills tables, makes keys and predicts answers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "random.h"

struct Column {
  enum class Kind { kSequence, kRandomInteger, kText, kBinary };

  Kind kind = Kind::kSequence;
  uint64_t salt = 0;  // Tells columns of the same form apart.
  // A sequence is row / divisor % modulus + offset, and a random integer is
  // below modulus, plus offset.
  uint64_t divisor = 1;
  uint64_t modulus = 0;
  int64_t offset = 0;
  uint64_t null_every = 0;
  // Writes change this many leading digits, and keep the rest predictable.
  size_t changing_prefix = 0;

  // '#' is a random digit, or byte if binary. The first '%' is the row number.
  void set_pattern(std::string pattern);

  bool is_integer() const {
    return kind == Kind::kSequence || kind == Kind::kRandomInteger;
  }
  bool is_null(uint64_t row) const {
    return null_every != 0 && row % null_every == 0;
  }
  int64_t integer(uint64_t table, uint64_t row) const;
  void text(uint64_t table, uint64_t row, std::string *out) const;
  void change(Random *random, std::string *value) const;

 private:
  struct Run {
    size_t start, length;
  };

  Random generator(uint64_t table, uint64_t row) const {
    return Random(Random(salt << 32 | table).next() + row);
  }

  std::string m_pattern;
  std::vector<Run> m_random_runs;
  size_t m_row_number_at = std::string::npos;
};
