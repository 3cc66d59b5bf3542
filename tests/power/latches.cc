// Runs each operation of InnoDB's latches once, on a single thread, for
// test_power_latches.py to trace. It starts at run(), with no C runtime.

#include "univ.i"

#include <unistd.h>

#include "mtr0mtr.h"
#include "sync/sync0rw.cc"

// Globals keep their addresses in the symbol table, and nothing constructs
// these. All zeros is an unlocked mutex.
using Mutex = TTASEventMutex<GenericPolicy>;
alignas(128) char mutex_bytes[sizeof(Mutex)], lock_bytes[sizeof(rw_lock_t)];
#define MUTEX (*reinterpret_cast<Mutex *>(mutex_bytes))
#define LOCK (reinterpret_cast<rw_lock_t *>(lock_bytes))
Counter::Shards<> statistics;
mtr_t::Logging::Shards unlogged;

#define LOCATE(name, object, type, field)          \
  asm volatile(".set variable_" #name ", " #object \
               " + %0" ::"n"(offsetof(type, field)))

// No spinning, and a sleep ends because the other thread has unlocked.
ulong srv_n_spin_wait_rounds = 0, srv_spin_wait_delay = 0;
static void other_thread_unlocks(int32_t word) {
  LOCK->lock_word.store(word, std::memory_order_relaxed);
}
static int32_t word_after_sleep;
sync_array_t *only_array, **sync_wait_array = &only_array;
ulint sync_array_size = 1;
sync_cell_t *sync_array_reserve_cell(sync_array_t *, void *, ulint,
                                     ut::Location) {
  return reinterpret_cast<sync_cell_t *>(&only_array);
}
void sync_array_wait_event(sync_array_t *, sync_cell_t *&) {
  other_thread_unlocks(word_after_sleep);
}

// The trace is cut into operations at these functions.
#define OPERATION(name, code) \
  extern "C" [[gnu::noinline]] void operation_##name() { code; }

OPERATION(mutex_lock, MUTEX.enter(1, 0, "", 0))
OPERATION(mutex_wait, MUTEX.wait("", 0, 1))
OPERATION(mutex_unlock, MUTEX.exit())
OPERATION(s_lock, rw_lock_s_lock_func(LOCK, 0, {}))
OPERATION(s_wait, rw_lock_s_lock_func(LOCK, 0, {}))
OPERATION(s_unlock, rw_lock_s_unlock_func(LOCK))
OPERATION(x_lock, rw_lock_x_lock_func(LOCK, 0, {}))
OPERATION(x_lock_nowait, rw_lock_x_lock_func_nowait(LOCK, {}))
OPERATION(x_lock_after_reader, rw_lock_x_lock_func(LOCK, 0, {}))
OPERATION(x_wait, rw_lock_x_lock_func(LOCK, 0, {}))
OPERATION(x_unlock, rw_lock_x_unlock_func(LOCK))
OPERATION(sx_lock, rw_lock_sx_lock_func(LOCK, 0, {}))
OPERATION(sx_wait, rw_lock_sx_lock_func(LOCK, 0, {}))
OPERATION(sx_unlock, rw_lock_sx_unlock_func(LOCK))
OPERATION(count_statistic, Counter::inc(statistics, 1))
OPERATION(count_unlogged, Counter::inc(unlogged, 1))

static void start_from(int32_t word, int32_t after_sleep = X_LOCK_DECR) {
  memset(lock_bytes, 0, sizeof(lock_bytes));
  other_thread_unlocks(word);
  word_after_sleep = after_sleep;
}

extern "C" void run() {
  LOCATE(owner, mutex_bytes, Mutex, m_owner);
  LOCATE(sleepers, mutex_bytes, Mutex, m_waiters);
  LOCATE(word, lock_bytes, rw_lock_t, lock_word);
  LOCATE(waiters, lock_bytes, rw_lock_t, waiters);
  LOCATE(recursive, lock_bytes, rw_lock_t, recursive);
  LOCATE(readers, lock_bytes, rw_lock_t, reader_thread);

  operation_mutex_lock();
  operation_mutex_unlock();
  MUTEX.try_lock();
  operation_mutex_wait();

  start_from(X_LOCK_DECR);
  operation_s_lock();
  operation_s_unlock();
  operation_x_lock();
  operation_x_unlock();
  operation_sx_lock();
  operation_sx_unlock();
  operation_x_lock_nowait();

  start_from(X_LOCK_DECR - 1, 0);
  operation_x_lock_after_reader();
  for (auto wait : {operation_s_wait, operation_x_wait, operation_sx_wait}) {
    start_from(0);
    wait();
  }

  operation_count_statistic();
  operation_count_unlogged();
  _exit(0);
}
