// What a client decides, on fake time, with peers that are played by the test.

#include "client/dispatcher.h"

#include <map>

#include <doctest/doctest.h>

#include "ring/planner.h"
#include "tests/ring/rings.h"
#include "wire/client_codec.h"
#include "wire/framing.h"

namespace gyre::client {
namespace {

struct FakePeer {
  bool down = false;    // It refuses connections, and breaks those that it has.
  bool paused = false;  // It takes bytes, and does nothing.
  size_t room = SIZE_MAX;
  Outcome outcome = Outcome::done;
  std::vector<Request> served;  // But for Inspects.
  size_t writes = 0;
};

Address address_of(PeerId id) { return fmt::format("peer{}:1", static_cast<uint64_t>(id)); }

class Rig final : public Wires {
 public:
  explicit Rig(Routing routing, size_t count = 5) : dispatcher(*this, {"peer1:1", "peer2:1"}, routing) {
    grow_to(count);
    get("warm");
    run_for(100ms);
    forget();
  }

  void grow_to(size_t count) {
    std::vector<Holder> holders;
    while (holders.size() < count) holders.push_back({PeerId{holders.size() + 1}});
    ClusterState state = state_of(plan_ring(status.state ? status.state->layout.ring : Ring(), holders, 3));
    state.epoch = static_cast<Epoch>(count);
    status = {.settled = true};
    for (Member& member : state.members) {
      member.address = address_of(member.id);
      status.peers.push_back({member.id, member.address});
    }
    status.state = std::make_shared<ClusterState>(std::move(state));
    placement_.emplace(*status.state);
  }

  void send(Request request) {
    dispatcher.submit(std::move(request), [this](Reply&& reply) { replies.push_back(std::move(reply)); });
  }
  void get(std::string key) { send({Get{std::move(key)}}); }
  void increment(std::string key, int64_t by = 1) { send({Increment{std::move(key), by}}); }

  void run_for(Duration time) {
    for (const Instant end = now_ + time; now_ < end; now_ += 5ms) {
      dispatcher.advance();
      for (const auto& [line, wire] : std::map(wires_)) play(line);
      while (dispatcher.deliver()) continue;
    }
  }

  FakePeer& replica(std::string_view key, size_t rank) {
    return peers[address_of(placement_->span_at(stored_key(TableId::standard, key)).current.peers[rank])];
  }
  bool is_replica(const FakePeer& peer, std::string_view key) {
    return &peer == &replica(key, 0) || &peer == &replica(key, 1) || &peer == &replica(key, 2);
  }
  size_t served() const {
    size_t total = 0;
    for (const auto& [address, peer] : peers) total += peer.served.size();
    return total;
  }
  std::vector<Outcome> outcomes() const {
    std::vector<Outcome> all(replies.size());
    std::ranges::transform(replies, all.begin(), &Reply::outcome);
    return all;
  }
  void forget() {
    peers.clear();
    replies.clear();
  }

  Instant now() override { return now_; }
  void dial(LineId line, const Address& address) override { wires_[line] = {address}; }
  size_t write(LineId line, std::string_view bytes) override {
    FakePeer& peer = peers[wires_.at(line).to];
    bytes = bytes.substr(0, peer.room);
    peer.room -= bytes.size();
    ++peer.writes;
    wires_.at(line).input += bytes;
    return bytes.size();
  }
  bool intact(LineId line) override { return !peers[wires_.at(line).to].down; }
  void hang_up(LineId line) override { REQUIRE(wires_.erase(line) == 1); }

  std::map<Address, FakePeer> peers;
  Status status;
  std::vector<Reply> replies;
  size_t inspections = 0;
  Dispatcher dispatcher;

 private:
  struct Wire {
    Address to;
    bool connected = false;
    std::string input;
  };

  void play(LineId line) {
    Wire& wire = wires_.at(line);
    FakePeer& peer = peers[wire.to];
    if (!dispatcher.expects_input(line)) return;
    if (peer.down) return dispatcher.on_failure(line, "down");
    if (!std::exchange(wire.connected, true)) return dispatcher.on_connected(line);
    if (peer.paused) return;

    std::string output;
    std::string_view input = wire.input;
    if (input.starts_with(greeting_line("client"))) {
      input.remove_prefix(greeting_line("client").size());
      output = greeting_line("ok");
    }
    while (const auto frame = take_frame(input))
      encode_reply(serve(wire.to, *decode_request(*frame)), output);
    wire.input = std::string(input);
    if (!output.empty()) dispatcher.on_input(line, output);
  }

  Reply serve(const Address& at, Request request) {
    if (!std::holds_alternative<Inspect>(request.action)) {
      peers[at].served.push_back(std::move(request));
      return {peers[at].outcome, at};
    }
    ++inspections;
    status.self = std::ranges::find(status.peers, at, &PeerStatus::address)->id;
    return {.result = status};
  }

  Instant now_;
  std::map<LineId, Wire> wires_;
  std::optional<Placement> placement_;
};

using Outcomes = std::vector<Outcome>;

void check_goes_to_replicas(Rig& rig) {
  rig.forget();
  for (int number = 0; number < 500; ++number) {
    rig.get(fmt::format("g{}", number));
    rig.increment(fmt::format("i{}", number));
  }
  rig.run_for(100ms);
  CHECK(rig.outcomes() == Outcomes(1000, Outcome::done));
  for (const auto& [address, peer] : rig.peers) {
    CHECK(peer.served.size() > 50);
    CHECK(std::ranges::all_of(peer.served, [&, at = &peer](const Request& request) {
      return request.conditional() ? at == &rig.replica(*request.key(), 0)
                                   : rig.is_replica(*at, *request.key());
    }));
  }
  CHECK(rig.peers.size() == rig.status.peers.size());
}

// So that the first replica's line is open, and what follows is sent at once.
FakePeer& first_replica_in_use(Rig& rig, const std::string& key) {
  rig.increment(key);
  rig.run_for(50ms);
  rig.forget();
  return rig.replica(key, 0);
}

TEST_CASE("requests go to replicas, conditional ones to the first, and follow a change of the ring") {
  Rig rig(Routing::ring);
  check_goes_to_replicas(rig);
  rig.grow_to(7);
  rig.run_for(2s);
  rig.get("any");
  rig.run_for(50ms);
  check_goes_to_replicas(rig);
}

TEST_CASE("an idle client asks for nothing, and a busy one asks for the ring now and then") {
  Rig rig(Routing::ring);
  rig.run_for(1min);
  CHECK(rig.inspections == 1);
  CHECK_FALSE(rig.dispatcher.busy());
  for (int step = 0; step < 1000; ++step) {
    rig.get("k");
    rig.run_for(10ms);
  }
  CHECK(rig.inspections == 6);
}

TEST_CASE("many requests share few writes, and no more than the limits are under way") {
  Rig rig(Routing::ring, 3);
  check_goes_to_replicas(rig);
  rig.forget();
  for (int number = 0; number < 60; ++number) rig.get(std::to_string(number));
  rig.run_for(5ms);
  CHECK(rig.replies.size() == 60);
  CHECK(rig.peers["peer1:1"].writes + rig.peers["peer2:1"].writes + rig.peers["peer3:1"].writes == 1);

  Rig wide(Routing::ring, 20);
  for (int number = 0; number < 3000; ++number) wide.get(std::to_string(number));
  CHECK(wide.dispatcher.full());
  while (wide.served() == 0) wide.run_for(5ms);
  for (size_t before = wide.served(); before < 3000; before = wide.served()) {
    wide.run_for(5ms);
    REQUIRE(wide.served() - before <= Dispatcher::kMaxCalls);
  }
  CHECK_FALSE(wide.dispatcher.full());
  for (const char* key : {"a", "b"}) wide.send({Put{key, std::string(kMaxValueBytes, 'v')}});
  CHECK(wide.dispatcher.full());
}

TEST_CASE("requests for one record keep their order through retries, however its sort key is spelt") {
  Rig rig(Routing::ring);
  FakePeer& first = first_replica_in_use(rig, "k");
  first.outcome = Outcome::unavailable;
  rig.send({.action = Increment{"k", 1}, .sort = "1"});
  rig.send({.action = Increment{"k", 2}, .sort = "1.0"});
  rig.run_for(5ms);
  CHECK(first.served.size() == 1);
  first.outcome = Outcome::done;
  rig.run_for(100ms);
  REQUIRE(rig.outcomes() == Outcomes(2, Outcome::done));
  CHECK(rig.replies[0].error != rig.replies[1].error);
  CHECK(std::get<Increment>(rig.replica("k", 1).served.at(0).action).by == 1);
  CHECK(std::get<Increment>(first.served.at(1).action).by == 2);
}

TEST_CASE("a write that was not applied goes to three peers at most, and one of unknown outcome to one") {
  for (const auto& [outcome, asked] : {std::pair(Outcome::unavailable, 3U), {Outcome::unknown, 1U}}) {
    Rig rig(Routing::ring);
    for (const PeerStatus& peer : rig.status.peers) rig.peers[peer.address].outcome = outcome;
    rig.increment("k");
    rig.run_for(1s);
    CHECK(rig.outcomes() == Outcomes{outcome});
    CHECK(rig.served() == asked);
  }
}

TEST_CASE("when a connection breaks, a write is sent again only if part of it was never written") {
  for (const size_t room : {size_t{0}, size_t{20}, SIZE_MAX}) {
    Rig rig(Routing::ring);
    FakePeer& first = first_replica_in_use(rig, "k");
    first = {.paused = true, .room = room};
    rig.increment("k");
    rig.run_for(10ms);
    first.down = true;
    rig.run_for(100ms);
    CHECK(rig.outcomes() == Outcomes{room == SIZE_MAX ? Outcome::unknown : Outcome::done});
    CHECK(rig.served() == (room == SIZE_MAX ? 0 : 1));
  }
}

TEST_CASE("a connection that closed while it was idle costs no write") {
  Rig rig(Routing::ring);
  first_replica_in_use(rig, "k").down = true;
  rig.increment("k");
  rig.run_for(100ms);
  CHECK(rig.outcomes() == Outcomes{Outcome::done});
}

TEST_CASE("a read leaves a silent peer, a write waits for it, and it is used again once it answers") {
  Rig rig(Routing::ring, 3);
  FakePeer& first = first_replica_in_use(rig, "k");
  first.paused = true;
  rig.increment("k");
  rig.get("beside");
  rig.run_for(250ms);
  REQUIRE(rig.replies.empty());
  rig.run_for(150ms);
  CHECK(rig.outcomes() == Outcomes{Outcome::done});

  for (int number = 0; number < 100; ++number) rig.increment(std::to_string(number));
  rig.run_for(50ms);
  CHECK(rig.replies.size() == 101);

  SUBCASE("in time") {
    first.paused = false;
    rig.run_for(50ms);
    CHECK(rig.outcomes() == Outcomes(102, Outcome::done));
  }
  SUBCASE("too late") {
    rig.run_for(6s);
    REQUIRE(rig.replies.size() == 102);
    CHECK(rig.replies.back().outcome == Outcome::unknown);
    CHECK(rig.served() == 101);
  }
  rig.forget();
  for (int step = 0; step < 20; ++step) {
    rig.get("any");
    rig.run_for(100ms);
  }
  check_goes_to_replicas(rig);
}

TEST_CASE("when all peers are slow, a read waits and does not fail") {
  Rig rig(Routing::ring, 3);
  for (const PeerStatus& peer : rig.status.peers) rig.peers[peer.address].paused = true;
  rig.get("k");
  rig.run_for(4s);
  CHECK(rig.replies.empty());
  rig.forget();
  rig.run_for(50ms);
  CHECK(rig.outcomes() == Outcomes{Outcome::done});
}

TEST_CASE("a scan holds up no other request, and leaves a silent peer once the cluster suspects it") {
  Rig rig(Routing::ring, 3);
  rig.send({Scan{}});
  rig.run_for(50ms);
  const Address asked = rig.replies.at(0).error;
  rig.forget();
  rig.peers[asked].paused = true;
  rig.send({.action = Scan{}, .timeout = 1min});
  rig.run_for(10s);
  rig.get("k");
  rig.run_for(50ms);
  CHECK(rig.replies.size() == 1);
  std::ranges::find(rig.status.peers, asked, &PeerStatus::address)->liveness = Liveness::suspect;
  rig.run_for(1s);
  CHECK(rig.outcomes() == Outcomes(2, Outcome::done));
}

TEST_CASE("a peer that takes all the others for dead is the one to avoid") {
  Rig rig(Routing::ring, 3);
  for (PeerStatus& peer : rig.status.peers)
    peer.liveness = peer.id == PeerId{1} ? Liveness::alive : Liveness::dead;
  rig.send({Inspect{}});
  rig.run_for(50ms);
  for (int number = 0; number < 300; ++number) rig.get(std::to_string(number));
  rig.run_for(50ms);
  CHECK(rig.served() == 300);
  CHECK(rig.peers["peer1:1"].served.empty());
}

TEST_CASE("with every peer down, a request fails at once and names them") {
  Rig rig(Routing::ring, 3);
  for (const PeerStatus& peer : rig.status.peers) rig.peers[peer.address].down = true;
  rig.increment("k");
  rig.run_for(50ms);
  REQUIRE(rig.outcomes() == Outcomes{Outcome::unavailable});
  for (const PeerStatus& peer : rig.status.peers)
    CHECK(rig.replies[0].error.find(peer.address + " (down)") != std::string::npos);
}

TEST_CASE("on the ring, a request that concerns one peer is refused") {
  Rig rig(Routing::ring);
  for (const Action& action : {Action(Leave{}), Action(Get{"k", true}), Action(Audit{})}) rig.send({action});
  rig.run_for(50ms);
  CHECK(rig.outcomes() == Outcomes(3, Outcome::bad_request));
  CHECK(rig.served() == 0);
}

TEST_CASE("with given peers, all goes through one until that fails, and its answer stands") {
  Rig rig(Routing::given);
  rig.peers["peer1:1"].outcome = Outcome::unavailable;
  for (int number = 0; number < 20; ++number) rig.get(std::to_string(number));
  rig.run_for(50ms);
  CHECK(rig.outcomes() == Outcomes(20, Outcome::unavailable));
  CHECK(rig.dispatcher.peer() == "peer1:1");
  CHECK(rig.inspections == 0);

  const auto next_peer = [&] {
    rig.get("k");
    rig.run_for(50ms);
    return rig.dispatcher.peer().value_or("none");
  };
  rig.peers["peer1:1"].down = true;
  CHECK(next_peer() == "peer2:1");
  rig.forget();
  CHECK(next_peer() == "peer2:1");
  rig.dispatcher.set_peers({"peer3:1", "peer2:1"});
  CHECK(next_peer() == "peer2:1");
  rig.dispatcher.move_on();
  CHECK(next_peer() == "peer3:1");
  rig.dispatcher.set_peers({});
  CHECK(next_peer() == "none");
}

TEST_CASE("closing ends each request, and only a write that was sent is unknown") {
  Rig rig(Routing::given);
  rig.peers["peer1:1"].paused = true;
  rig.increment("k");
  rig.increment("k");
  rig.run_for(50ms);
  rig.dispatcher.shut();
  rig.get("later");
  rig.run_for(5ms);
  CHECK(rig.outcomes() == Outcomes{Outcome::unknown, Outcome::unavailable, Outcome::unavailable});
  CHECK_FALSE(rig.dispatcher.busy());
}

TEST_CASE("under any faults, each request ends once, and no write is served twice or out of order") {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Rig rig(seed % 4 == 0 ? Routing::given : Routing::ring, 4);
    std::map<int64_t, Outcome> outcomes;
    std::map<int64_t, int> applied;
    std::map<std::string, int64_t> last_done;
    int64_t sent = 0;
    for (int step = 0; step < 400; ++step) {
      if (step < 200 && random.chance(0.2)) {
        rig.peers[random.pick(rig.status.peers).address] = {
            .down = random.chance(0.2),
            .paused = random.chance(0.2),
            .room = random.chance(0.2) ? random.below(500) : SIZE_MAX,
            .outcome = random.chance(0.2) ? Outcome::unavailable : Outcome::done};
      }
      if (step == 200) rig.forget();
      for (int count = 0; step < 200 && count < 3; ++count) {
        const std::string key = std::to_string(random.below(20));
        ++sent;
        rig.dispatcher.submit({.action = Increment{key, sent}, .timeout = 200ms},
                              [&, key, number = sent](Reply&& reply) {
                                CHECK(outcomes.emplace(number, reply.outcome).second);
                                CHECK(std::exchange(last_done[key], number) < number);
                              });
      }
      rig.run_for(30ms);
      for (auto& [address, peer] : rig.peers) {
        for (const Request& request : std::exchange(peer.served, {}))
          applied[std::get<Increment>(request.action).by] += peer.outcome == Outcome::done ? 1 : 0;
      }
    }
    REQUIRE(std::ssize(outcomes) == sent);
    for (const auto& [number, outcome] : outcomes) {
      CHECK(applied[number] <= (outcome == Outcome::unavailable ? 0 : 1));
      CHECK(applied[number] >= (outcome == Outcome::done ? 1 : 0));
    }
  }
}

}  // namespace
}  // namespace gyre::client
