// The floor under any server with a thread for each connection: one recv and
// one send for each query, and no other work. It speaks just enough of MySQL's
// protocol to give every point select the same row of 119 zeros.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <thread>

using namespace std::string_literals;

namespace {

std::string little_endian(uint64_t number, size_t bytes) {
  std::string out;
  for (; out.size() < bytes; number >>= 8) out += static_cast<char>(number);
  return out;
}

std::string counted(const std::string &text) {
  return little_endian(text.size(), 1) + text;
}

std::string packets(char sequence, std::initializer_list<std::string> bodies) {
  std::string out;
  for (const std::string &body : bodies)
    out += little_endian(body.size(), 3) + sequence++ + body;
  return out;
}

// Long password, database, protocol 4.1, secure connection, plug-in login
constexpr uint32_t kCapabilities = 0x1 | 0x8 | 0x200 | 0x8000 | 0x80000;
const std::string kUtf8mb4 = "\x2d", kAutocommit = "\2\0"s;
const std::string kGreeting =
    "\x0a"s + "5.7.0-echo\0"s + little_endian(1, 4) + "12345678\0"s +
    little_endian(kCapabilities, 2) + kUtf8mb4 + kAutocommit +
    little_endian(kCapabilities >> 16, 2) + "\x15" + std::string(10, '\0') +
    "123456789012\0mysql_native_password\0"s;
const std::string kOk = "\0\0\0"s + kAutocommit + "\0\0"s;
const std::string kEof = "\xfe\0\0"s + kAutocommit;
const std::string kColumn = counted("def") + counted("sbtest") +
                            counted("sbtest1") + counted("sbtest1") +
                            counted("c") + counted("c") + "\x0c" + kUtf8mb4 +
                            '\0' + little_endian(480, 4) + "\xfe\1\0\0\0\0"s;
const std::string kValue = counted(std::string(119, '0'));

const std::string kTextRow = packets(1, {"\1", kColumn, kEof, kValue, kEof});
const std::string kBinaryRow =
    packets(1, {"\1", kColumn, kEof, "\0\0"s + kValue, kEof});
// Statement 1, with one column and one parameter
const std::string kPrepared =
    packets(1, {"\0\1\0\0\0\1\0\1\0\0\0\0"s, kColumn, kEof, kColumn, kEof});

enum Command { kQuery = 3, kPrepare = 22, kExecute = 23, kClose = 25 };

void serve(int client) {
  const auto reply = [client](const std::string &bytes) {
    send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  };
  char request[4096];  // Requests are short, so each arrives whole.
  reply(packets(0, {kGreeting}));
  if (recv(client, request, sizeof request, 0) > 0) reply(packets(2, {kOk}));
  while (recv(client, request, sizeof request, 0) > 4) {
    if (request[4] == kExecute)
      reply(kBinaryRow);
    else if (request[4] == kQuery)
      reply(kTextRow);
    else if (request[4] == kPrepare)
      reply(kPrepared);
    else if (request[4] != kClose)
      break;
  }
  close(client);
}

template <typename Address>
int listen_on(int family, Address *address) {
  const int listener = socket(family, SOCK_STREAM, 0);
  auto *generic = reinterpret_cast<sockaddr *>(address);
  socklen_t size = sizeof *address;
  if (bind(listener, generic, size) || listen(listener, SOMAXCONN) ||
      getsockname(listener, generic, &size)) {
    std::perror("cannot listen");
    std::exit(1);
  }
  return listener;
}

void accept_for_ever(int listener) {
  for (int client; (client = accept(listener, nullptr, nullptr)) >= 0;)
    std::thread(serve, client).detach();
  std::perror("cannot accept");
  std::_Exit(1);
}

}  // namespace

// Listens on the socket file and on a loopback port, which it prints.
int main(int argc, char **argv) {
  if (argc != 2) {
    std::fputs("Usage: echo_server SOCKET\n", stderr);
    return 2;
  }
  sockaddr_un file{AF_UNIX, {}};
  std::snprintf(file.sun_path, sizeof file.sun_path, "%s", argv[1]);
  std::thread(accept_for_ever, listen_on(AF_UNIX, &file)).detach();

  sockaddr_in loopback{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  const int listener = listen_on(AF_INET, &loopback), on = 1;
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  std::printf("%d\n", ntohs(loopback.sin_port));
  std::fflush(stdout);
  accept_for_ever(listener);
}
