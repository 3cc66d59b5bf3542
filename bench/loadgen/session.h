// One connection, which runs one event at a time without blocking.
#pragma once

#include "checker.h"
#include "connection.h"
#include "protocol.h"

struct Counts {
  uint64_t events = 0, queries = 0, deadlocks = 0;
};

// start_event() and resume() return the MYSQL_WAIT_ flags to wait for, or 0
// once the event is over.
class Session {
 public:
  Session(const RunJob &job, uint64_t seed, Checker *checker, Counts *counts);

  int socket() const { return mysql_get_socket(m_connection.get()); }
  int start_event();
  int resume(int ready) { return go_on(m_protocol->resume(ready)); }

 private:
  int start_query();
  int go_on(int wait);
  void draw_keys();
  uint64_t draw_row();

  const RunJob &m_job;
  Random m_random;
  Checker *m_checker;
  Counts *m_counts;
  Connection m_connection;
  std::unique_ptr<Protocol> m_text, m_prepared;
  Protocol *m_protocol = nullptr;  // The current query's
  const Event *m_event = nullptr;
  size_t m_position = 0;
  unsigned m_repetition = 0;
  Query m_query;
};
