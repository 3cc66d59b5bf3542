// Sends a query and reads its answer, as text or as a prepared statement.
#pragma once

#include <mysql.h>

#include <memory>

#include "checker.h"
#include "job.h"
#include "random.h"

// start() and resume() return the MYSQL_WAIT_ flags to wait for, or 0 once the
// answer is there.
class Protocol {
 public:
  virtual ~Protocol() = default;

  virtual int start(const Query &query, Random *random) = 0;
  virtual int resume(int ready) = 0;
  virtual unsigned error_number() const = 0;
  virtual const char *error_message() const = 0;
  virtual void check_answer(const Query &query, Checker *checker) = 0;
};

std::unique_ptr<Protocol> make_text_protocol(MYSQL *mysql);
std::unique_ptr<Protocol> make_prepared_protocol(MYSQL *mysql,
                                                 const RunJob &job);

inline void parameter_text(const Query &query, const Parameter &parameter,
                           Random *random, std::string *out) {
  const Column &column = parameter.column;
  column.text(query.table, query.keys.at(parameter.key), out);
  if (query.statement->answer == Statement::Answer::kChangedRows)
    column.change(random, out);
}
