#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/client.h"
#include "security/channel.h"
#include "security/secrets.h"
#include "tests/process/harness.h"
#include "tests/process/socket.h"

namespace gyre::test {

struct SecuredCluster : Cluster {
  explicit SecuredCluster(size_t count) : Cluster(0) {
    secure();
    for (size_t made = 0; made < count; ++made) reserve();
    if (count > 0) found();
  }

  Client client(const Peer& peer, std::string token) {
    return Client({peer.address()}, Routing::given, {security.ca_file, std::move(token)});
  }
  std::string create_token(const std::string& name, const std::string& role) {
    return lines_of((*this)[0].must({"token", "create", name, "--role", role})).at(0);
  }
};

// A client's connection, for speaking any protocol by hand.
class TlsSocket {
 public:
  TlsSocket(const Peer& peer, const Security& security)
      : socket_(Socket::connect(peer.port())),
        channel_(Tls::for_client(read_small_file(security.ca_file)), "127.0.0.1") {
    while (!channel_.established()) REQUIRE(exchange());
  }

  void send(std::string_view bytes) {
    for (; !bytes.empty(); flush()) bytes.remove_prefix(channel_.seal(bytes));
  }
  // Up to the end of `ending`, or all that came if the peer hangs up first.
  std::string receive_through(std::string_view ending) {
    while (!mentions(input_, ending) && exchange()) continue;
    const size_t size = mentions(input_, ending) ? input_.find(ending) + ending.size() : input_.size();
    const std::string taken = input_.substr(0, size);
    input_.erase(0, size);
    return taken;
  }
  // Sends a line, and returns the first line of the answer.
  std::string say(const std::string& line) {
    send(line + "\r\n");
    return receive_through("\n");
  }
  bool ended_cleanly() const { return channel_.ended(); }

 private:
  void flush() {
    socket_.send(channel_.unsent());
    channel_.sent(channel_.unsent().size());
  }
  bool exchange() {
    if (!channel_.unsent().empty()) flush();
    const std::string sealed = socket_.receive_some();
    if (!sealed.empty()) REQUIRE(channel_.open(sealed, input_).value_or("") == "");
    return !sealed.empty();
  }

  Socket socket_;
  Channel channel_;
  std::string input_;
};

inline void await_log(const Peer& peer, const std::string& words) {
  eventually(peer.address() + " logs: " + words, [&] { return mentions(peer.log(), words); });
}

}  // namespace gyre::test
