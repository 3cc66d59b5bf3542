#include <stdexcept>

#include "protocol.h"

namespace {

constexpr size_t kLongestValue = 512;

// A parameter's or a result column's storage. Only one statement runs at a
// time, so all of a connection's statements share these.
struct Slot {
  long long integer;
  unsigned long length;
  my_bool is_null;
  char bytes[kLongestValue];

  MYSQL_BIND bind(enum_field_types type) {
    MYSQL_BIND binding{};
    binding.buffer_type = type;
    binding.buffer =
        type == MYSQL_TYPE_LONGLONG ? static_cast<void *>(&integer) : bytes;
    binding.buffer_length = sizeof bytes;
    binding.length = &length;
    binding.is_null = &is_null;
    return binding;
  }
};

enum_field_types parameter_type(const Column &column) {
  if (column.is_integer()) return MYSQL_TYPE_LONGLONG;
  return column.kind == Column::Kind::kBinary ? MYSQL_TYPE_BLOB
                                              : MYSQL_TYPE_STRING;
}

struct CloseStatement {
  void operator()(MYSQL_STMT *handle) const { mysql_stmt_close(handle); }
};
using Handle = std::unique_ptr<MYSQL_STMT, CloseStatement>;

class PreparedProtocol final : public Protocol {
 public:
  PreparedProtocol(MYSQL *mysql, const RunJob &job) {
    for (const Event &event : job.events) {
      for (const Statement &statement : event) {
        m_parameters.resize(
            std::max(m_parameters.size(), statement.parameters.size()));
        m_columns.resize(std::max(m_columns.size(), statement.columns.size()));
      }
    }
    m_row.resize(m_columns.size());
    for (const Event &event : job.events) {
      for (const Statement &statement : event) {
        auto &handles = m_handles.emplace_back();
        if (!statement.can_be_prepared()) continue;
        for (const std::string &sql : statement.sql)
          handles.push_back(prepare(mysql, statement, sql));
      }
    }
  }

  int start(const Query &query, Random *random) override {
    Slot *slot = m_parameters.data();
    for (const Parameter &parameter : query.statement->parameters) {
      if (parameter.column.is_integer()) {
        slot->integer =
            parameter.column.integer(query.table, query.keys.at(parameter.key));
      } else {
        parameter_text(query, parameter, random, &m_value);
        slot->length = m_value.copy(slot->bytes, sizeof slot->bytes);
      }
      ++slot;
    }
    m_current = m_handles[query.statement->number][query.sql_index()].get();
    m_storing = false;
    m_short_answer = query.statement->has_short_answer();
    if (!m_short_answer)
      return then_store(mysql_stmt_execute_start(&m_failed, m_current));
    skip_reading(true);
    m_failed = mysql_stmt_execute(m_current);
    skip_reading(false);
    return m_failed ? 0 : MYSQL_WAIT_READ;
  }

  int resume(int ready) override {
    if (m_short_answer) {
      m_failed =
          m_current->mysql->methods->db_read_execute_response(m_current) ||
          mysql_stmt_store_result(m_current);
      return 0;
    }
    if (m_storing)
      return mysql_stmt_store_result_cont(&m_failed, m_current, ready);
    return then_store(mysql_stmt_execute_cont(&m_failed, m_current, ready));
  }

  unsigned error_number() const override {
    return m_failed ? mysql_stmt_errno(m_current) : 0;
  }
  const char *error_message() const override {
    return mysql_stmt_error(m_current);
  }

  void check_answer(const Query &query, Checker *checker) override {
    const size_t columns = mysql_stmt_field_count(m_current);
    checker->begin(query, columns);
    while (columns > 0) {
      const int status = mysql_stmt_fetch(m_current);
      if (status == MYSQL_NO_DATA) break;
      if (status != 0)
        throw std::runtime_error("cannot read a row of " + query.describe());
      for (size_t i = 0; i < columns; ++i) {
        const Slot &slot = m_columns[i];
        m_row[i] = slot.is_null ? std::string_view()
                                : std::string_view(slot.bytes, slot.length);
      }
      checker->add_row(m_row.data());
    }
    checker->end(mysql_stmt_affected_rows(m_current));
  }

 private:
  Handle prepare(MYSQL *mysql, const Statement &statement,
                 const std::string &sql) {
    Handle handle(mysql_stmt_init(mysql));
    MYSQL_STMT *stmt = handle.get();
    const auto require = [&](bool succeeded, const char *otherwise) {
      if (!succeeded)
        throw std::runtime_error("preparing " + sql + ": " + otherwise);
    };
    const int failed = mysql_stmt_prepare(stmt, sql.data(), sql.size());
    require(!failed, mysql_stmt_error(stmt));
    require(mysql_stmt_param_count(stmt) == statement.parameters.size() &&
                mysql_stmt_field_count(stmt) == statement.columns.size(),
            "wrong number of parameters or columns");

    std::vector<MYSQL_BIND> parameters, columns;
    for (const Parameter &parameter : statement.parameters)
      parameters.push_back(m_parameters[parameters.size()].bind(
          parameter_type(parameter.column)));
    // As strings, values look as they do in the text protocol.
    while (columns.size() < statement.columns.size())
      columns.push_back(m_columns[columns.size()].bind(MYSQL_TYPE_STRING));
    require(
        (parameters.empty() ||
         !mysql_stmt_bind_param(stmt, parameters.data())) &&
            (columns.empty() || !mysql_stmt_bind_result(stmt, columns.data())),
        "cannot bind");
    return handle;
  }

  void skip_reading(my_bool skip) {
    mysql_options(m_current->mysql, MARIADB_OPT_SKIP_READ_RESPONSE, &skip);
  }

  int then_store(int wait) {
    if (wait || m_failed || mysql_stmt_field_count(m_current) == 0) return wait;
    m_storing = true;
    return mysql_stmt_store_result_start(&m_failed, m_current);
  }

  std::vector<Slot> m_parameters, m_columns;
  std::vector<std::vector<Handle>> m_handles;  // By statement, then table
  MYSQL_STMT *m_current = nullptr;
  int m_failed = 0;
  bool m_short_answer = false, m_storing = false;
  std::string m_value;
  std::vector<std::string_view> m_row;
};

}  // namespace

std::unique_ptr<Protocol> make_prepared_protocol(MYSQL *mysql,
                                                 const RunJob &job) {
  return std::make_unique<PreparedProtocol>(mysql, job);
}
