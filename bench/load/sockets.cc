#include <array>

#include <kj/io.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/bytes.h"
#include "bench/load/ways.h"

namespace gyre::test::load {
namespace {

struct Caller {
  kj::AutoCloseFd socket;
  Round round;
  size_t replies = 0;
  size_t taken = 0;
  std::string input;
};

kj::AutoCloseFd connect_to(uint16_t port) {
  kj::AutoCloseFd made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  if (connect(made, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    FAIL("cannot connect to port ", port);
  REQUIRE(setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0);
  return made;
}

}  // namespace

// Sending may block, which is safe as long as no round has both large requests and large replies.
void over_sockets(Run& run, const Protocol& protocol) {
  const kj::AutoCloseFd poller(epoll_create1(EPOLL_CLOEXEC));
  std::vector<Caller> callers(run.order.callers);
  for (size_t index = 0; Caller & caller : callers) {
    caller.socket = connect_to(run.order.ports[index++ % run.order.ports.size()]);
    epoll_event event{.events = EPOLLIN, .data = {.ptr = &caller}};
    REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, caller.socket, &event) == 0);
  }

  size_t waiting = 0;
  std::string output;
  const auto ask = [&](Caller& caller) {
    if (!run.begin(caller.round)) return;
    ++waiting;
    output.clear();
    caller.taken = 0;
    caller.replies = protocol.ask(run, caller.round, output);
    for (std::string_view rest = output; !rest.empty();) {
      const ssize_t sent = send(caller.socket, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0) FAIL("cannot send");
      rest.remove_prefix(static_cast<size_t>(sent));
    }
  };
  std::string buffer(256 * kKiB, '\0');
  const auto hear = [&](Caller& caller) {
    const ssize_t got = recv(caller.socket, buffer.data(), buffer.size(), 0);
    if (got <= 0) FAIL("the server hung up after: ", caller.input.substr(0, 200));
    std::string_view rest = caller.input.append(buffer.data(), static_cast<size_t>(got));
    while (caller.taken < caller.replies && protocol.take(run, caller.round, caller.taken, rest))
      ++caller.taken;
    caller.input.erase(0, caller.input.size() - rest.size());
    if (caller.taken < caller.replies) return;
    if (!caller.input.empty()) FAIL("more came than was asked for");
    --waiting;
    run.end(caller.round);
    ask(caller);
  };

  for (Caller& caller : callers) ask(caller);
  std::array<epoll_event, 64> events{};
  while (waiting > 0) {
    const int ready = epoll_wait(poller, events.data(), events.size(), -1);
    for (int index = 0; index < ready; ++index) hear(*static_cast<Caller*>(events[index].data.ptr));
  }
}

}  // namespace gyre::test::load
