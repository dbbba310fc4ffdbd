#include "tests/process/socket.h"

#include <algorithm>
#include <cerrno>

#include <doctest/doctest.h>
#include <netinet/in.h>
#include <sys/socket.h>

namespace gyre::test {
namespace {

void limit_waits(int descriptor) {
  const timeval limit{.tv_sec = 60};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    REQUIRE(setsockopt(descriptor, SOL_SOCKET, option, &limit, sizeof(limit)) == 0);
  }
}

}  // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) { limit_waits(descriptor); }

Socket Socket::connect(uint16_t port) {
  Socket made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  REQUIRE(::connect(made.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0);
  return made;
}

void Socket::listen(const cli::Port& port) {
  limit_waits(port.socket());
  REQUIRE(::listen(port.socket(), SOMAXCONN) == 0);
}

Socket Socket::accept(const cli::Port& port) {
  return Socket(accept4(port.socket(), nullptr, nullptr, SOCK_CLOEXEC));
}

void Socket::send(std::string_view bytes) const {
  REQUIRE(::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
}

std::string Socket::receive(size_t count) const {
  std::string bytes(count, '\0');
  size_t filled = 0;
  while (filled < count) {
    const ssize_t got = recv(descriptor_, bytes.data() + filled, count - filled, 0);
    if (got == 0 || (got < 0 && errno == ECONNRESET)) break;
    if (got < 0) FAIL("no more came after: ", bytes.substr(0, filled));
    filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

std::string Socket::receive_some() const {
  const std::string first = receive(1);
  std::string rest(first.empty() ? 0 : 65'536, '\0');
  rest.resize(std::max<ssize_t>(recv(descriptor_, rest.data(), rest.size(), MSG_DONTWAIT), 0));
  return first + rest;
}

}  // namespace gyre::test
