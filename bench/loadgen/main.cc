// A load generator that checks every answer. See docs/load-generator.md.

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <string_view>

#include "load.h"
#include "threads.h"
#include "worker.h"

namespace {

// The harness reads its counters at these lines.
void announce(const char *line) {
  std::puts(line);
  std::fflush(stdout);
}

void print(const Outcome &outcome, unsigned threads) {
  const auto ms = [&](double percent) {
    return outcome.latency.percentile(percent) / 1e6;
  };
  std::printf("{\"events\": %" PRIu64 ", \"queries\": %" PRIu64
              ", \"deadlocks\": %" PRIu64 ", \"backlog\": %" PRIu64
              ", \"seconds\": %.9f, \"polling_share\": %.9f, \"latency_ms\": "
              "{\"50\": %.6f, \"95\": %.6f, \"99\": %.6f, \"99.9\": %.6f, "
              "\"100\": %.6f}, \"qps_by_second\": [",
              outcome.counts.events, outcome.counts.queries,
              outcome.counts.deadlocks, outcome.backlog, outcome.elapsed / 1e9,
              1.0 * outcome.polling / threads / outcome.elapsed, ms(50), ms(95),
              ms(99), ms(99.9), ms(100));
  std::vector<uint64_t> whole_seconds = outcome.queries_by_second;
  whole_seconds.resize(outcome.elapsed / kSecond);
  for (size_t i = 0; i < whole_seconds.size(); ++i)
    std::printf("%s%" PRIu64, i ? ", " : "", whole_seconds[i]);
  announce("]}");
}

void run(const RunJob &job) {
  std::vector<std::unique_ptr<Worker>> workers(job.threads);
  in_threads(job.threads, [&](unsigned i) {
    workers[i] = std::make_unique<Worker>(job, i);
  });
  announce("Threads started!");
  const Nanoseconds start = now();
  in_threads(job.threads, [&](unsigned i) { workers[i]->run(start); });
  announce("Threads finished");
  Outcome total;
  for (const auto &worker : workers) total.merge(worker->outcome());
  print(total, job.threads);
}

}  // namespace

int main(int argc, char **argv) {
  const std::string_view command = argc == 3 ? argv[1] : "";
  std::signal(SIGPIPE, SIG_IGN);
  mysql_library_init(0, nullptr, nullptr);
  try {
    if (command == "load") {
      load(read_load_job(argv[2]));
    } else if (command == "run") {
      run(read_run_job(argv[2]));
    } else {
      std::fputs("Usage: loadgen load|run JOB.json\n", stderr);
      return 2;
    }
  } catch (const std::exception &error) {
    die(error);
  }
}
