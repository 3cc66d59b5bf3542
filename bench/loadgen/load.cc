#include "load.h"

#include "connection.h"
#include "threads.h"

namespace {

constexpr size_t kInsertBytes = 512 * 1024;

void fill(MYSQL *mysql, const Table &table, uint64_t number, uint64_t rows) {
  const std::string name = with_table_number(table.name, number);
  std::string sql, value;
  for (uint64_t row = 1; row <= rows; ++row) {
    sql += sql.empty() ? "INSERT INTO " + name + " VALUES (" : ",(";
    for (const Column &column : table.columns) {
      if (column.is_null(row)) {
        sql += "NULL";
      } else {
        column.text(number, row, &value);
        append_literal(mysql, column, value, &sql);
      }
      sql += ',';
    }
    sql.back() = ')';
    if (sql.size() >= kInsertBytes || row == rows) {
      if (mysql_real_query(mysql, sql.data(), sql.size()))
        fail(mysql, "filling " + name);
      sql.clear();
    }
  }
}

}  // namespace

void load(const LoadJob &job) {
  in_threads(job.threads, [&job](unsigned thread) {
    const Connection connection = connect(job.address);
    for (uint64_t number = thread + 1; number <= job.dataset.tables;
         number += job.threads) {
      for (const Table &table : job.schema)
        fill(connection.get(), table, number, job.dataset.rows);
    }
  });
}
