#include "client/client.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "wire/client_codec.h"

namespace gyre {
namespace {

// A peer answers by the timeout, and its own account of a failure is worth a short wait.
constexpr Duration kGrace = 1s;
// However many peers are left to try, each gets this long to accept a connection.
constexpr Duration kLeastTimeToConnect = 1s;

Reply unreachable(std::vector<std::string> causes) {
  constexpr size_t kMostCauses = 3;
  if (causes.empty()) causes.emplace_back("any peer");
  if (const size_t count = causes.size(); count > kMostCauses + 1) {
    causes.resize(kMostCauses);
    causes.push_back(fmt::format("{} more", count - kMostCauses));
  }
  return Reply::failure(Outcome::unavailable,
                        fmt::format("cannot reach {}. Start a peer with `gyre node`, or give the address of "
                                    "one that is running.",
                                    fmt::join(causes, " or ")));
}

}  // namespace

Client::Client(std::vector<Address> peers) : peers_(std::move(peers)) {}

Reply Client::send(const Request& request) {
  if (auto fault = request.fault()) return Reply::failure(Outcome::bad_request, std::move(*fault));
  if (connection_ && connection_->closed()) connection_.reset();
  std::string frame;
  encode_request(request, frame);

  const Instant deadline = steady_now() + request.timeout + kGrace;
  std::vector<std::string> causes;
  for (size_t left = peers_.size(); left > 0 && steady_now() < deadline; --left) {
    const Address peer = peers_.front();
    bool sent = false;
    try {
      if (!connection_) {
        const Duration fair = (deadline - steady_now()) / static_cast<int64_t>(left);
        const Instant connected_by = std::min(deadline, steady_now() + std::max(fair, kLeastTimeToConnect));
        connection_ = std::make_unique<Connection>(peer, connected_by);
      }
      connection_->write_frame(frame, deadline);
      sent = true;
      if (auto reply = decode_reply(connection_->read_frame(deadline))) return std::move(*reply);
      throw ConnectionError("its reply is malformed");
    } catch (const ConnectionError& error) {
      move_on();
      causes.push_back(fmt::format("{} ({})", peer, error.what()));
    }
    if (sent && request.writes()) {
      return Reply::failure(Outcome::unknown,
                            fmt::format("the request went to {}, so it may or may not be applied. Look "
                                        "before you repeat it.",
                                        causes.back()));
    }
  }
  return unreachable(std::move(causes));
}

std::optional<Address> Client::peer() const {
  return connection_ ? std::optional(peers_.front()) : std::nullopt;
}

void Client::set_peers(std::vector<Address> peers) {
  const auto kept = connection_ ? std::ranges::find(peers, peers_.front()) : peers.end();
  if (kept == peers.end()) {
    connection_.reset();
  } else {
    std::rotate(peers.begin(), kept, kept + 1);
  }
  peers_ = std::move(peers);
}

void Client::move_on() {
  connection_.reset();
  if (!peers_.empty()) std::ranges::rotate(peers_, peers_.begin() + 1);
}

}  // namespace gyre
