#include "column.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace {

// Scales a nibble of each byte to a digit, eight at a time.
uint64_t to_digits(uint64_t bits) {
  constexpr uint64_t kNibbles = 0x0f0f0f0f0f0f0f0f;
  return ((bits & kNibbles) * 10 >> 4 & kNibbles) + 0x3030303030303030;
}

void fill(Random *random, bool digits, char *start, size_t length) {
  const auto draw = [&] {
    return digits ? to_digits(random->next()) : random->next();
  };
  for (; length >= 8; start += 8, length -= 8) {
    const uint64_t bits = draw();
    std::memcpy(start, &bits, 8);
  }
  if (length == 0) return;
  for (uint64_t bits = draw(); length > 0; bits >>= 8, --length)
    *start++ = static_cast<char>(bits);
}

std::string_view decimal(int64_t number, char (&buffer)[24]) {
  const char *end = std::to_chars(buffer, std::end(buffer), number).ptr;
  return {buffer, static_cast<size_t>(end - buffer)};
}

}  // namespace

void Column::set_pattern(std::string pattern) {
  m_pattern = std::move(pattern);
  m_row_number_at = m_pattern.find('%');
  size_t end = 0;
  for (size_t start; (start = m_pattern.find('#', end)) != std::string::npos;) {
    end = std::min(m_pattern.find_first_not_of('#', start), m_pattern.size());
    m_random_runs.push_back({start, end - start});
  }
}

int64_t Column::integer(uint64_t table, uint64_t row) const {
  if (kind == Kind::kRandomInteger)
    return generator(table, row).below(modulus) + offset;
  row /= divisor;
  return (modulus != 0 ? row % modulus : row) + offset;
}

void Column::text(uint64_t table, uint64_t row, std::string *out) const {
  char buffer[24];
  if (is_integer()) {
    out->assign(decimal(integer(table, row), buffer));
    return;
  }
  out->assign(m_pattern);
  Random random = generator(table, row);
  for (const Run &run : m_random_runs)
    fill(&random, kind == Kind::kText, out->data() + run.start, run.length);
  if (m_row_number_at != std::string::npos)
    out->replace(m_row_number_at, 1, decimal(row, buffer));
}

void Column::change(Random *random, std::string *value) const {
  fill(random, true, value->data(), std::min(changing_prefix, value->size()));
}
