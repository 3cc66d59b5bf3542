#include "session.h"

#include <fcntl.h>
#include <mysqld_error.h>

#include <numeric>
#include <stdexcept>

using Keys = Statement::Keys;

Session::Session(const RunJob &job, uint64_t seed, Checker *checker,
                 Counts *counts)
    : m_job(job),
      m_random(seed),
      m_checker(checker),
      m_counts(counts),
      m_connection(connect(job.address)) {
  MYSQL *mysql = m_connection.get();
  m_text = make_text_protocol(mysql);
  if (job.prepared) m_prepared = make_prepared_protocol(mysql, job);
  // With TLS the library would otherwise block in OpenSSL's reads.
  if (mysql_options(mysql, MYSQL_OPT_NONBLOCK, nullptr) ||
      fcntl(socket(), F_SETFL, O_NONBLOCK))
    fail(mysql, "asking for the non-blocking API");
}

int Session::start_event() {
  m_event = &m_job.events[m_random.below(m_job.events.size())];
  m_position = m_repetition = 0;
  return go_on(start_query());
}

int Session::start_query() {
  m_query.statement = &(*m_event)[m_position];
  const bool prepared = m_prepared && m_query.statement->can_be_prepared();
  m_protocol = prepared ? m_prepared.get() : m_text.get();
  draw_keys();
  return m_protocol->start(m_query, &m_random);
}

int Session::go_on(int wait) {
  for (; wait == 0; wait = start_query()) {
    const unsigned error = m_protocol->error_number();
    if (error == ER_LOCK_DEADLOCK) {
      // The server has rolled back. Try again, on other rows.
      ++m_counts->deadlocks;
      m_position = m_repetition = 0;
      continue;
    }
    if (error != 0)
      throw std::runtime_error(m_query.describe() + ": error " +
                               std::to_string(error) + ", " +
                               m_protocol->error_message());
    m_protocol->check_answer(m_query, m_checker);
    ++m_counts->queries;
    if (++m_repetition < m_query.statement->repeat) continue;
    m_repetition = 0;
    if (++m_position == m_event->size()) {
      ++m_counts->events;
      break;
    }
  }
  return wait;
}

void Session::draw_keys() {
  const Statement &statement = *m_query.statement;
  if (statement.keys == Keys::kNone || statement.keys == Keys::kPrevious)
    return;
  if (m_repetition == 0)
    m_query.table = 1 + m_random.below(m_job.dataset.tables);
  std::vector<uint64_t> &keys = m_query.keys;
  if (statement.keys == Keys::kRange) {
    const uint64_t first = draw_row();
    keys = {first, std::min(first + statement.count - 1, m_job.dataset.rows)};
    return;
  }
  keys.resize(statement.count);
  if (statement.keys == Keys::kFixed)
    std::iota(keys.begin(), keys.end(), statement.first_row);
  else
    for (uint64_t &key : keys) key = draw_row();
}

uint64_t Session::draw_row() {
  const uint64_t rows = m_job.dataset.rows;
  return 1 +
         (m_job.pareto ? m_random.pareto_below(rows) : m_random.below(rows));
}
