#include "worker.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <ctime>
#include <system_error>

namespace {

constexpr Nanoseconds kPatience = 120 * kSecond;
// The library reads until the socket is empty before it asks us to wait.
constexpr uint32_t kReadable = EPOLLIN | EPOLLET;

int checked(int result, const char *call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

Nanoseconds now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

void Outcome::merge(const Outcome &other) {
  counts.events += other.counts.events;
  counts.queries += other.counts.queries;
  counts.deadlocks += other.counts.deadlocks;
  latency.merge(other.latency);
  queries_by_second.resize(
      std::max(queries_by_second.size(), other.queries_by_second.size()));
  for (size_t i = 0; i < other.queries_by_second.size(); ++i)
    queries_by_second[i] += other.queries_by_second[i];
  backlog += other.backlog;
  elapsed = std::max(elapsed, other.elapsed);
  polling += other.polling;
}

Worker::Worker(const RunJob &job, unsigned number)
    : m_job(job),
      m_number(number),
      m_epoll(checked(epoll_create1(0), "epoll_create1")),
      m_timer(checked(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create")),
      m_checker(job) {
  watch(EPOLL_CTL_ADD, m_timer, kReadable, nullptr);
  for (unsigned i = number; i < job.connections; i += job.threads) {
    const uint64_t seed = Random(job.seed << 32 | i).next();
    m_clients.push_back({Session(job, seed, &m_checker, &m_outcome.counts)});
    Client *client = &m_clients.back();
    watch(EPOLL_CTL_ADD, client->session.socket(), kReadable, client);
    m_idle.push_back(client);
  }
}

Worker::~Worker() {
  close(m_timer);
  close(m_epoll);
}

void Worker::run(Nanoseconds start) {
  m_start = start;
  m_end = start + static_cast<Nanoseconds>(m_job.seconds * kSecond);
  m_now = m_last_answer = now();
  for (;;) {
    start_due_events();
    const bool all_idle = m_idle.size() == m_clients.size();
    if (all_idle && !has_more_events()) break;
    if (all_idle) m_last_answer = std::max(m_now, next_due());
    if (m_now - m_last_answer > kPatience)
      throw std::runtime_error("the server has stopped answering");
    wait_and_resume();
  }
  m_outcome.elapsed = m_now - m_start;
  if (m_job.rate == 0 || m_job.event_limit != 0) return;
  m_outcome.elapsed = std::max(m_now, m_end) - m_start;
  // Leaving these out would hide the longest waits.
  for (; next_due() < m_end; ++m_started, ++m_outcome.backlog)
    m_outcome.latency.add(m_now - next_due());
}

// At a fixed rate an event's latency counts from this time, however late a
// connection becomes free for it. The threads take turns in one schedule.
Nanoseconds Worker::next_due() const {
  if (m_job.rate == 0) return m_now;
  const double event = m_started * m_job.threads + m_number;
  return m_start + static_cast<Nanoseconds>(event / m_job.rate * kSecond);
}

bool Worker::has_more_events() const {
  return m_now < m_end && next_due() < m_end &&
         (m_job.event_limit == 0 ||
          m_started * m_job.threads + m_number < m_job.event_limit);
}

void Worker::start_due_events() {
  // A client that never has to wait must not keep the others from their turn.
  for (size_t left = m_idle.size();
       left > 0 && has_more_events() && next_due() <= m_now; --left) {
    Client *client = m_idle.front();
    m_idle.pop_front();
    client->due = next_due();
    ++m_started;
    track(client, client->session.start_event());
  }
}

void Worker::track(Client *client, int wait) {
  if ((wait ^ client->waits_for) & MYSQL_WAIT_WRITE)
    watch(EPOLL_CTL_MOD, client->session.socket(),
          wait & MYSQL_WAIT_WRITE ? kReadable | EPOLLOUT : kReadable, client);
  client->waits_for = wait;
  if (wait != 0) return;

  m_now = m_last_answer = now();
  m_outcome.latency.add(m_now - client->due);
  std::vector<uint64_t> &timeline = m_outcome.queries_by_second;
  timeline.resize((m_now - m_start) / kSecond + 1);
  timeline.back() += m_outcome.counts.queries - m_queries_in_timeline;
  m_queries_in_timeline = m_outcome.counts.queries;
  m_idle.push_back(client);
}

void Worker::wait_and_resume() {
  epoll_event ready[64];
  const int count =
      epoll_wait(m_epoll, ready, std::size(ready), wait_milliseconds());
  if (errno != EINTR) checked(count, "epoll_wait");
  const Nanoseconds before = m_now;
  if (count <= 0 || m_job.rate != 0 || m_job.busy_poll) m_now = now();
  if (count == 0 && m_job.busy_poll) m_outcome.polling += m_now - before;
  for (int i = 0; i < count; ++i) {
    auto *client = static_cast<Client *>(ready[i].data.ptr);
    if (client == nullptr || client->waits_for == 0) continue;
    track(client, client->session.resume(client->waits_for &
                                         (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE)));
    start_due_events();
  }
  if (count > 0 && m_job.busy_poll) m_now = now();
}

int Worker::wait_milliseconds() {
  if (m_job.busy_poll) return 0;
  if (!m_idle.empty() && has_more_events()) {
    const Nanoseconds due = next_due();
    if (due <= m_now) return 0;
    if (due != m_alarm) {
      const itimerspec alarm{{}, {due / kSecond, due % kSecond}};
      checked(timerfd_settime(m_timer, TFD_TIMER_ABSTIME, &alarm, nullptr),
              "timerfd_settime");
      m_alarm = due;
    }
  }
  return kPatience / kSecond * 1000;
}

void Worker::watch(int operation, int descriptor, uint32_t events,
                   Client *client) {
  epoll_event event{events, {client}};
  checked(epoll_ctl(m_epoll, operation, descriptor, &event), "epoll_ctl");
}
