// A blocking client of the native protocol. One thread at a time may use it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/address.h"
#include "client/connection.h"
#include "wire/request.h"

namespace gyre {

class Client {
 public:
  // Connects when it must, to the first of `peers` that it can reach, and stays with that one.
  explicit Client(std::vector<Address> peers = {});

  // Returns within about a second of the request's timeout, and reports every failure as an outcome.
  // It goes on to another peer only with a read, or with a write that surely did not arrive: a write
  // whose reply is lost ends as Outcome::unknown.
  Reply send(const Request& request);

  // The peer that gave the last reply. Nothing if none did, so that the failure is the client's own.
  std::optional<Address> peer() const;

  // Keeps the connection if its peer is among the new ones.
  void set_peers(std::vector<Address> peers);
  // Hangs up, and puts this peer last.
  void move_on();

 private:
  std::vector<Address> peers_;
  std::unique_ptr<Connection> connection_;  // To the first of `peers_`.
};

}  // namespace gyre
