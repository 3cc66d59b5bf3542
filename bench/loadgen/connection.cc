#include "connection.h"

#include <stdexcept>

Connection connect(const Address &address) {
  Connection connection(mysql_init(nullptr));
  MYSQL *mysql = connection.get();
  const bool local = !address.socket.empty();
  const unsigned protocol = local ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  const unsigned timeout_seconds = 60;
  const my_bool tls = address.tls, no = false;
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_seconds);
  mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &tls);
  mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &no);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (!mysql_real_connect(mysql, local ? nullptr : address.host.c_str(),
                          address.user.c_str(), nullptr,
                          address.database.c_str(), address.port,
                          local ? address.socket.c_str() : nullptr, 0))
    fail(mysql, "connecting");
  if (address.tls && !mysql_get_ssl_cipher(mysql))
    throw std::runtime_error("the server does not offer TLS");
  return connection;
}

void fail(MYSQL *mysql, const std::string &doing) {
  throw std::runtime_error(doing + ": error " +
                           std::to_string(mysql_errno(mysql)) + ", " +
                           mysql_error(mysql));
}

void append_literal(MYSQL *mysql, const Column &column,
                    const std::string &value, std::string *sql) {
  if (column.is_integer()) {
    sql->append(value);
    return;
  }
  const bool binary = column.kind == Column::Kind::kBinary;
  sql->append(binary ? "X'" : "'");
  const size_t start = sql->size();
  sql->resize(start + 2 * value.size() + 1);
  char *to = sql->data() + start;
  sql->resize(start + (binary ? mysql_hex_string(to, value.data(), value.size())
                              : mysql_real_escape_string(
                                    mysql, to, value.data(), value.size())));
  sql->push_back('\'');
}
