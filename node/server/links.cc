#include "node/server/links.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "wire/framing.h"
#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr auto kLaneNames = std::to_array<std::string_view>({"control", "data", "bulk"});
constexpr Duration kRedialAfter = 20ms;

}  // namespace

// A caller is a stranger until it has sent an envelope of this cluster. Until then it is held to the limits
// on clients, as one whose request is unfinished, and nothing is sent its way.
class Links::Link final : public Conversation {
 public:
  Link(Links& links, Connection& connection, Address address, Lane lane, bool dialled)
      : links_(links),
        connection_(connection),
        address_(std::move(address)),
        lane_(lane),
        welcomed_(!dialled),
        stranger_(!dialled) {}

  size_t hear(std::string_view input) override {
    const size_t offered = input.size();
    if (!welcomed_ && !take_welcome(input)) return 0;
    while (const auto frame = take_frame(input)) {
      if (stranger_ && is_from_this_cluster(*frame)) befriend();
      links_.peer_.receive(address_, *frame);
    }
    if (next_frame_is_too_long(input)) give_up();
    return offered - input.size();
  }

  bool is_link() const override { return !stranger_; }
  bool claims_to_be_link() const override { return true; }
  bool mid_request() const override { return stranger_; }

  void closed() override {
    if (stranger_) return;
    Route& route = links_.route(address_, lane_);
    if (route.connection != &connection_) return;
    route = {nullptr, links_.network_.now() + kRedialAfter};
    links_.peer_.link_failed(address_);
  }

 private:
  bool is_from_this_cluster(std::string_view frame) const {
    const SharedState& state = links_.peer_.context().view.shared_state();
    const std::optional<Envelope> envelope = decode_envelope(frame);
    return state && envelope && envelope->cluster == state->cluster;
  }

  // Both directions share a connection, so that replies carry TCP's acknowledgements. If the two peers have
  // called each other at once, the lower address's call is the one that they keep using.
  void befriend() {
    stranger_ = false;
    Route& way = links_.route(address_, lane_);
    if (way.connection == nullptr || address_ < links_.own_) way.connection = &connection_;
  }

  bool take_welcome(std::string_view& input) {
    const GreetingAnswer answer = take_answer(input, links_.versions_);
    if (answer.rebuff) {
      links_.complain(Source::link, address_, answer.rebuff->cause);
      give_up();
    }
    return welcomed_ = answer.welcome;
  }

  void give_up() {
    connection_.hang_up();
    closed();
  }

  Links& links_;
  Connection& connection_;
  Address address_;
  Lane lane_;
  bool welcomed_;
  bool stranger_;
};

void Links::complain(Source source, std::string_view other, std::string_view why) {
  log_.write(source, Severity::warning, fmt::format("cannot talk to {}: {}", other, why), network_.now());
}

void Links::send(const Address& to, Lane lane, std::string_view frame) {
  Route& way = route(to, lane);
  if (way.connection == nullptr) {
    if (network_.now() < way.dial_at) return;
    way.connection = &network_.dial(to, [&](Connection& connection) {
      return std::make_unique<Link>(*this, connection, to, lane, true);
    });
    way.connection->output() =
        greeting_line(fmt::format("peer {} {}", kLaneNames[static_cast<size_t>(lane)], own_), versions_);
  }
  if (way.connection->unsent_bytes() < peer_.context().host.allowance().frame_bytes)
    way.connection->output() += frame;
}

std::unique_ptr<Conversation> Links::answer(Connection& connection, std::string_view rest) {
  const size_t space = rest.find(' ');
  const auto* name = std::ranges::find(kLaneNames, rest.substr(0, space));
  if (space == std::string_view::npos || name == kLaneNames.end()) return nullptr;
  const auto lane = static_cast<Lane>(name - kLaneNames.begin());
  const Address caller(rest.substr(space + 1));
  if (!is_address(caller)) return nullptr;
  return std::make_unique<Link>(*this, connection, caller, lane, false);
}

}  // namespace gyre
