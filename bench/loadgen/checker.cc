#include "checker.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

using Answer = Statement::Answer;

std::string Query::describe() const {
  std::string text = sql().substr(0, 200);
  if (statement->keys != Statement::Keys::kNone)
    text += " (from row " + std::to_string(keys.front()) + ")";
  return text;
}

void Checker::begin(const Query &query, size_t columns) {
  m_query = &query;
  m_received.clear();
  m_last_value.clear();
  if (columns != query.statement->columns.size())
    wrong(std::to_string(columns) + " columns");
}

void Checker::add_row(const std::string_view *values) {
  const Statement &statement = *m_query->statement;
  if (statement.answer == Answer::kSortedRows && values[0] < m_last_value)
    wrong("rows out of order");
  if (statement.answer != Answer::kRows) m_last_value = values[0];
  uint64_t fingerprint = 0;
  for (const Column &column : statement.columns)
    fingerprint = mix_in(fingerprint, column, *values++);
  m_received.push_back(fingerprint);
}

void Checker::end(uint64_t changed_rows) {
  const Answer answer = m_query->statement->answer;
  if (answer == Answer::kNothing) return;
  list_rows();
  if (answer == Answer::kChangedRows)
    check_count(changed_rows, " rows changed");
  else if (answer == Answer::kSum)
    check_sum();
  else
    check_rows();
}

uint64_t Checker::mix_in(uint64_t fingerprint, const Column &column,
                         std::string_view value) const {
  if (value.data() == nullptr) return fingerprint * 31 + 1;
  if (m_job.values_changed)
    value.remove_prefix(std::min(column.changing_prefix, value.size()));
  return fingerprint * 31 + std::hash<std::string_view>()(value);
}

void Checker::list_rows() {
  const std::vector<uint64_t> &keys = m_query->keys;
  if (m_query->statement->keys == Statement::Keys::kRange) {
    m_rows.resize(keys[1] - keys[0] + 1);
    std::iota(m_rows.begin(), m_rows.end(), keys[0]);
    return;
  }
  m_rows = keys;
  std::sort(m_rows.begin(), m_rows.end());
  m_rows.erase(std::unique(m_rows.begin(), m_rows.end()), m_rows.end());
}

void Checker::check_count(uint64_t count, const char *what) const {
  if (count > m_rows.size() || (count < m_rows.size() && !m_job.rows_deleted))
    wrong(std::to_string(count) + what + " instead of " +
          std::to_string(m_rows.size()));
}

void Checker::check_rows() {
  check_count(m_received.size(), " rows");
  m_expected.clear();
  for (const uint64_t row : m_rows) {
    uint64_t fingerprint = 0;
    for (const Column &column : m_query->statement->columns) {
      column.text(m_query->table, row, &m_value);
      fingerprint = mix_in(fingerprint, column,
                           column.is_null(row) ? std::string_view() : m_value);
    }
    m_expected.push_back(fingerprint);
  }
  if (m_received == m_expected) return;
  std::sort(m_received.begin(), m_received.end());
  std::sort(m_expected.begin(), m_expected.end());
  if (!std::includes(m_expected.begin(), m_expected.end(), m_received.begin(),
                     m_received.end()))
    wrong("a value that is not in the row");
}

void Checker::check_sum() {
  if (m_received.size() != 1)
    wrong(std::to_string(m_received.size()) + " sums");
  if (m_job.values_changed || m_job.rows_deleted) return;
  int64_t sum = 0;
  for (const uint64_t row : m_rows)
    sum += m_query->statement->columns[0].integer(m_query->table, row);
  if (m_last_value != std::to_string(sum))
    wrong("'" + m_last_value + "' instead of " + std::to_string(sum));
}

void Checker::wrong(const std::string &how) const {
  throw std::runtime_error("wrong answer to " + m_query->describe() + ": " +
                           how);
}
