// One thread's event loop over its share of the connections.
#pragma once

#include <deque>
#include <vector>

#include "histogram.h"
#include "session.h"

using Nanoseconds = int64_t;
constexpr Nanoseconds kSecond = 1'000'000'000;

Nanoseconds now();

struct Outcome {
  Counts counts;
  Histogram latency;
  std::vector<uint64_t> queries_by_second;
  uint64_t backlog = 0;  // Events that fell due and never started
  Nanoseconds elapsed = 0;
  Nanoseconds polling = 0;  // Spent in busy polls that found nothing

  void merge(const Outcome &other);
};

class Worker {
 public:
  Worker(const RunJob &job, unsigned number);
  ~Worker();

  void run(Nanoseconds start);
  const Outcome &outcome() const { return m_outcome; }

 private:
  struct Client {
    Session session;
    Nanoseconds due = 0;
    int waits_for = 0;
  };

  Nanoseconds next_due() const;
  bool has_more_events() const;
  void start_due_events();
  void track(Client *client, int wait);
  void wait_and_resume();
  int wait_milliseconds();
  void watch(int operation, int descriptor, uint32_t events, Client *client);

  const RunJob &m_job;
  const unsigned m_number;
  const int m_epoll, m_timer;
  Checker m_checker;
  Outcome m_outcome;
  std::deque<Client> m_clients;
  std::deque<Client *> m_idle;
  uint64_t m_started = 0, m_queries_in_timeline = 0;
  Nanoseconds m_start = 0, m_end = 0, m_now = 0, m_last_answer = 0, m_alarm = 0;
};
