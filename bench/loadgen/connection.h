// Logging in, and writing values as SQL.
#pragma once

#include <mysql.h>

#include <memory>
#include <string>

#include "job.h"

struct CloseConnection {
  void operator()(MYSQL *mysql) const { mysql_close(mysql); }
};
using Connection = std::unique_ptr<MYSQL, CloseConnection>;

// The password is MYSQL_PWD's, which the client library reads.
Connection connect(const Address &address);

[[noreturn]] void fail(MYSQL *mysql, const std::string &doing);

void append_literal(MYSQL *mysql, const Column &column,
                    const std::string &value, std::string *sql);
