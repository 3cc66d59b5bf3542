// A server of four threads whose sharing is known, and its driver.
// Usage: sharing FOLDER MODE [aside], where "aside" leaves the first
// unmeasured.

#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>

#include <cstdlib>

#include "../../bench/probe/control.h"

constexpr int kThreads = 4, kRounds = 25;

struct alignas(128) Line {
  volatile long words[16];
};

Line padded[kThreads], of_cpus[64], adjacent, read_only, straddled[2], *on_heap;
alignas(128) std::atomic<long> counter;
alignas(128) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

// The functions have C names and are never inlined, to be found in the report.
#define MODE(name) extern "C" [[gnu::noipa]] void name([[maybe_unused]] int me)

MODE(unshared) { padded[me].words[0] = read_only.words[me]; }
MODE(true_sharing) { counter.fetch_add(1, std::memory_order_relaxed); }
// Two of them are 64 bytes from the other two.
MODE(false_sharing) { adjacent.words[4 * me] = 1; }
MODE(read_then_write) { adjacent.words[0] = adjacent.words[0] + 1; }
MODE(heap) { on_heap->words[0] = 1; }

MODE(by_cpu) { of_cpus[sched_getcpu() % 64].words[0] = 1; }

MODE(one_writer) {
  if (me == 0) adjacent.words[0] = 1;
  padded[me].words[0] = adjacent.words[0];
}

MODE(straddling) {
  struct [[gnu::packed]] Unaligned {
    char before[124];
    long value;
  };
  reinterpret_cast<Unaligned *>(straddled)->value = me;
}

MODE(locking) {
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  asm volatile("");  // No tail call
}

// Twice what the harness allows.
MODE(reserving) {
  const size_t bytes = 16 * sysconf(_SC_PHYS_PAGES) * getpagesize();
  if (mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
      MAP_FAILED)
    _exit(12);
  _exit(13);
}

// Each of 50 threads starts the next, and ends.
void *succeed(void *) {
  static int generation;
  const int cpu = sched_getcpu();
  if (++generation == 50) _exit(cpu < 10 ? 12 : 13);
  pthread_t next;
  pthread_create(&next, nullptr, succeed, nullptr);
  return nullptr;
}

MODE(succession) {
  succeed(nullptr);
  pause();
}

#ifdef __powerpc64__
MODE(no_fences) { asm volatile(""); }
MODE(fences) { asm volatile("sync; sync; sync; lwsync; lwsync; isync; nop"); }
#endif

void (*work)(int);
int sockets[kThreads][2];

void *serve(void *number) {
  const int me = reinterpret_cast<long>(number), socket = sockets[me][1];
  for (char byte; recv(socket, &byte, 1, 0) == 1;) {
    send(socket, &byte, 1, 0);
    work(me);  // After the answer, where it must still count for this turn.
  }
  return nullptr;
}

void run_rounds(Control *control, int rounds, bool first_aside) {
  for (int turn = 0; turn < rounds * kThreads; ++turn) {
    const int socket = sockets[turn % kThreads][0];
    char byte = 0;
    control->aside = first_aside && turn % kThreads == 0;
    ++control->turn;
    if (write(socket, &byte, 1) != 1 || read(socket, &byte, 1) != 1) abort();
    control->await_end_of_turn();
  }
}

int main(int argc, char **argv) {
#define CHOICE(name) \
  if (argv[2] == std::string(#name)) work = name
  CHOICE(unshared);
  CHOICE(true_sharing);
  CHOICE(false_sharing);
  CHOICE(read_then_write);
  CHOICE(heap);
  CHOICE(by_cpu);
  CHOICE(one_writer);
  CHOICE(straddling);
  CHOICE(locking);
  CHOICE(reserving);
  CHOICE(succession);
#ifdef __powerpc64__
  CHOICE(no_fences);
  CHOICE(fences);
#endif
  on_heap = new Line;
  for (long i = 0; i < kThreads; ++i) {
    pthread_t thread;
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]);
    pthread_create(&thread, nullptr, serve, reinterpret_cast<void *>(i));
  }
  Control *control = Control::open(argv[1]);
  // The second report must owe nothing to the first.
  for (const int rounds : {3, kRounds}) {
    control->start_warming();
    run_rounds(control, 2, argc > 3);
    control->phase = Phase::kCounting;
    run_rounds(control, rounds, argc > 3);
    control->report();
  }
}
