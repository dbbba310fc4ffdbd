#include "cli/demo/port.h"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

namespace gyre::cli {

std::optional<Port> Port::reserve(uint16_t number) {
  Port port;
  port.socket_ = kj::AutoCloseFd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(number), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof(address);
  if (setsockopt(port.socket(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
      bind(port.socket(), reinterpret_cast<sockaddr*>(&address), length) != 0 ||
      getsockname(port.socket(), reinterpret_cast<sockaddr*>(&address), &length) != 0) {
    if (errno == EADDRINUSE) return std::nullopt;
    throw std::system_error(errno, std::generic_category(), fmt::format("cannot use port {}", number));
  }
  port.number_ = ntohs(address.sin_port);
  return port;
}

}  // namespace gyre::cli
