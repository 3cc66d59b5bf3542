#include "connection.h"
#include "protocol.h"

namespace {

class TextProtocol final : public Protocol {
 public:
  explicit TextProtocol(MYSQL *mysql) : m_mysql(mysql) {}

  int start(const Query &query, Random *random) override {
    const std::string &sql = query.sql();
    m_sql.clear();
    size_t done = 0;
    for (const Parameter &parameter : query.statement->parameters) {
      const size_t mark = sql.find('?', done);
      m_sql.append(sql, done, mark - done);
      done = mark + 1;
      parameter_text(query, parameter, random, &m_value);
      append_literal(m_mysql, parameter.column, m_value, &m_sql);
    }
    m_sql.append(sql, done);
    m_storing = false;
    m_result = nullptr;
    m_short_answer = query.statement->has_short_answer();
    if (m_short_answer) {
      m_failed = mysql_send_query(m_mysql, m_sql.data(), m_sql.size());
      return m_failed ? 0 : MYSQL_WAIT_READ;
    }
    return then_store(
        mysql_real_query_start(&m_failed, m_mysql, m_sql.data(), m_sql.size()));
  }

  int resume(int ready) override {
    if (m_short_answer) {
      if (!mysql_read_query_result(m_mysql))
        m_result = mysql_store_result(m_mysql);
      return 0;
    }
    if (m_storing) return mysql_store_result_cont(&m_result, m_mysql, ready);
    return then_store(mysql_real_query_cont(&m_failed, m_mysql, ready));
  }

  unsigned error_number() const override { return mysql_errno(m_mysql); }
  const char *error_message() const override { return mysql_error(m_mysql); }

  void check_answer(const Query &query, Checker *checker) override {
    m_row.resize(m_result ? mysql_num_fields(m_result) : 0);
    checker->begin(query, m_row.size());
    if (m_result) {
      while (const MYSQL_ROW row = mysql_fetch_row(m_result)) {
        const unsigned long *lengths = mysql_fetch_lengths(m_result);
        for (size_t i = 0; i < m_row.size(); ++i)
          m_row[i] = {row[i], lengths[i]};
        checker->add_row(m_row.data());
      }
      mysql_free_result(m_result);
    }
    checker->end(mysql_affected_rows(m_mysql));
  }

 private:
  int then_store(int wait) {
    if (wait || m_failed || mysql_field_count(m_mysql) == 0) return wait;
    m_storing = true;
    return mysql_store_result_start(&m_result, m_mysql);
  }

  MYSQL *m_mysql;
  MYSQL_RES *m_result = nullptr;
  int m_failed = 0;
  bool m_short_answer = false, m_storing = false;
  std::string m_sql, m_value;
  std::vector<std::string_view> m_row;
};

}  // namespace

std::unique_ptr<Protocol> make_text_protocol(MYSQL *mysql) {
  return std::make_unique<TextProtocol>(mysql);
}
