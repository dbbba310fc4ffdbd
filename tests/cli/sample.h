// Statuses of made-up clusters.
#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include "ring/planner.h"
#include "wire/request.h"

#define CHECK_MENTIONS(text, part) \
  CHECK_MESSAGE(std::string_view(text).find(part) != std::string::npos, std::string(text))

namespace gyre::cli {

// Peer number N, from 1, listens on port 7000 + N, and its id starts with N in two hexadecimal digits.
class Sample {
 public:
  explicit Sample(size_t peers) {
    state.cluster = ClusterId{0xc1};
    state.epoch = 1;
    while (state.members.size() < peers) admit(Role::member);
    state.layout.ring = plan();
  }

  void begin_join(double progress) {
    admit(Role::joining);
    state.move = Move{++state.epoch, {plan()}};
    peers.back().report = {.move = state.epoch, .progress = progress};
  }

  Status status() const {
    return {peers[0].id, std::make_shared<ClusterState>(state), peers, !state.move, 0, notes};
  }

  ClusterState state;
  std::vector<PeerStatus> peers;
  std::vector<std::string> notes;

 private:
  void admit(Role role) {
    const uint64_t number = peers.size() + 1;
    peers.push_back({.id = PeerId{number << 56},
                     .address = fmt::format("127.0.0.1:{}", 7000 + number),
                     .report = {.records = 1234, .bytes = 56'700, .requests_per_second = 89}});
    state.members.push_back({.id = peers.back().id, .address = peers.back().address, .role = role});
  }

  Ring plan() const {
    std::vector<Holder> holders(peers.size());
    for (size_t i = 0; i < peers.size(); ++i) holders[i].id = peers[i].id;
    return plan_ring(state.layout.ring, holders, state.settings.replicas);
  }
};

}  // namespace gyre::cli
