// What to load or run. bench/mysql_power_bench/native.py writes it as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "column.h"

struct Address {
  std::string socket, host, user, database;
  unsigned port;
  bool tls;
};

struct Table {
  std::string name;
  std::vector<Column> columns;
};

struct Parameter {
  Column column;
  size_t key;  // The row whose value it takes, as an index into the keys.
};

struct Statement {
  enum class Keys {
    kNone,
    kRandom,    // `count` row numbers
    kRange,     // The first and the last of `count` rows
    kFixed,     // `count` rows from `first_row`
    kPrevious,  // The table and keys of the statement before
  };
  enum class Answer { kNothing, kRows, kSortedRows, kSum, kChangedRows };

  // For each table, the text with a '?' for each parameter.
  std::vector<std::string> sql;
  Keys keys;
  uint64_t count, first_row;
  unsigned repeat;
  std::vector<Parameter> parameters;
  Answer answer;
  std::vector<Column> columns;
  size_t number;  // Among all statements of the job.

  // MySQL refuses to prepare BEGIN, and applications send COMMIT as text too.
  bool can_be_prepared() const { return answer != Answer::kNothing; }

  // The server sends such an answer in one write, so all of it can be read as
  // soon as any can. Sending and reading are then plain calls. Longer answers
  // need the library's coroutines, which cost a failed read for each query and,
  // on POWER, several more system calls.
  bool has_short_answer() const { return count <= 100; }
};

using Event = std::vector<Statement>;

struct Dataset {
  uint64_t tables, rows;
};

struct LoadJob {
  Address address;
  Dataset dataset;
  std::vector<Table> schema;  // A name's "{table}" stands for the number.
  unsigned threads;
};

struct RunJob {
  Address address;
  Dataset dataset;
  std::vector<Event> events;  // Each is as likely as the others.
  unsigned connections, threads;
  double seconds;
  uint64_t event_limit;  // 0 for none
  double rate;           // Events per second, or 0 for a closed loop
  bool prepared, pareto, busy_poll;
  bool values_changed, rows_deleted;  // Since the load, or by this job
  uint64_t seed;
};

LoadJob read_load_job(const char *path);
RunJob read_run_job(const char *path);
std::string with_table_number(std::string text, uint64_t table);
