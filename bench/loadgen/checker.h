// Compares an answer with what the loaded data predicts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "job.h"

// One execution of a statement.
struct Query {
  const Statement *statement = nullptr;
  uint64_t table = 1;
  std::vector<uint64_t> keys;

  const std::string &sql() const { return statement->sql[sql_index()]; }
  size_t sql_index() const { return statement->sql.size() > 1 ? table - 1 : 0; }
  std::string describe() const;
};

// Takes one answer at a time: begin(), add_row() for each row, then end().
// These throw if the answer is wrong.
class Checker {
 public:
  explicit Checker(const RunJob &job) : m_job(job) {}

  void begin(const Query &query, size_t columns);
  // A NULL has no data().
  void add_row(const std::string_view *values);
  void end(uint64_t changed_rows);

 private:
  uint64_t mix_in(uint64_t fingerprint, const Column &column,
                  std::string_view value) const;
  void list_rows();
  void check_count(uint64_t count, const char *what) const;
  void check_rows();
  void check_sum();
  [[noreturn]] void wrong(const std::string &how) const;

  const RunJob &m_job;
  const Query *m_query = nullptr;
  std::vector<uint64_t> m_rows;                  // Those that the keys select
  std::vector<uint64_t> m_received, m_expected;  // Fingerprints of rows
  std::string m_last_value, m_value;
};
