// Drives a server that runs under the probe: the load generator's sessions,
// with one statement in the server at a time.

#include <poll.h>

#include <cinttypes>
#include <csignal>
#include <deque>

#include "../loadgen/session.h"
#include "../loadgen/threads.h"
#include "control.h"

namespace {

// A statement that takes longer may wait for a row that another connection has
// locked, so the turn passes on.
constexpr int kTurnMilliseconds = 2000, kSecondLookMilliseconds = 10;
constexpr int kFruitlessLooks = 120'000 / kSecondLookMilliseconds;

// The connections of one job.
class Clients {
 public:
  Clients(const char *job_path, Control *control)
      : m_job(read_run_job(job_path)), m_checker(m_job), m_control(control) {
    for (unsigned i = 0; i < m_job.connections; ++i) {
      const uint64_t seed = Random(m_job.seed << 32 | i).next();
      m_clients.push_back({Session(m_job, seed, &m_checker, &m_counts)});
    }
  }

  // Runs this many events to their end, and calls `between` after each round.
  template <typename Between>
  Counts run(uint64_t events, Between between) {
    m_counts = {};
    m_unstarted = events;
    for (int fruitless = 0; m_counts.events < events;) {
      const uint64_t before = m_control->turn;
      for (Client &client : m_clients) take_turn(&client);
      if (m_control->turn != before) {
        fruitless = 0;
        between();
      } else if (m_counts.events < events &&
                 (fruitless += m_clients.size()) > kFruitlessLooks) {
        throw std::runtime_error("the server has stopped answering");
      }
    }
    return m_counts;
  }

 private:
  struct Client {
    Session session;
    int waits_for = 0;
  };

  // A session sends its next statement as soon as it has read an answer, so the
  // answer is left unread until the session's next turn.
  void take_turn(Client *client) {
    if (client->waits_for && !await_answer(*client, kSecondLookMilliseconds))
      return;
    const uint64_t turn = m_control->turn++;
    if (client->waits_for)
      client->waits_for = client->session.resume(
          client->waits_for & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE));
    if (!client->waits_for && m_unstarted == 0) {
      m_control->turn = turn;  // Nothing was sent.
      return;
    }
    if (!client->waits_for) {
      --m_unstarted;
      client->waits_for = client->session.start_event();
    }
    if (client->waits_for) await_answer(*client, kTurnMilliseconds);
  }

  bool await_answer(const Client &client, int milliseconds) {
    const short event = client.waits_for & MYSQL_WAIT_WRITE ? POLLOUT : POLLIN;
    pollfd socket{client.session.socket(), event, 0};
    if (poll(&socket, 1, milliseconds) <= 0) return false;
    if (!(socket.revents & POLLHUP)) m_control->await_end_of_turn();
    return true;
  }

  const RunJob m_job;
  Checker m_checker;
  Control *m_control;
  Counts m_counts;
  std::deque<Client> m_clients;
  uint64_t m_unstarted = 0;
};

}  // namespace

int main(int argc, char **argv) try {
  if (argc != 6 && argc != 7) {
    std::fputs(
        "Usage: turns FOLDER RUN_IN WARMUP EVENTS JOB.json [WRITER_JOB.json]\n",
        stderr);
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  mysql_library_init(0, nullptr, nullptr);
  Control *control = Control::open(argv[1]);
  Clients clients(argv[5], control);
  const auto writer =
      argc == 7 ? std::make_unique<Clients>(argv[6], control) : nullptr;
  const auto write = [&] {
    if (!writer) return;
    control->aside = true;
    writer->run(1, [] {});
    control->aside = false;
  };

  // The server first builds what it then only reads, which is not tracked.
  clients.run(std::stoull(argv[2]), [] {});
  control->start_warming();
  clients.run(std::stoull(argv[3]), write);
  control->phase = Phase::kCounting;
  const Counts counts = clients.run(std::stoull(argv[4]), write);
  control->report();
  std::printf("%" PRIu64 " %" PRIu64 "\n", counts.events, counts.queries);
} catch (const std::exception &error) {
  die(error);
}
