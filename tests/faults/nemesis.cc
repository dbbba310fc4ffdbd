#include "tests/faults/nemesis.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "client/client.h"
#include "tests/faults/clocks.h"

namespace gyre::test {
namespace {

constexpr size_t kFounders = 5;
constexpr size_t kFaultsAtOnce = 2;

// How far the clock that `witness` last heard from `peer` is from the truth. Nothing if it cannot say.
std::optional<Duration> clock_error(const Peer& peer, const Peer& witness) {
  const Reply reply = Client({witness.address()}).send({.action = Inspect{}, .timeout = 1s});
  const auto* status = std::get_if<Status>(&reply.result);
  if (status == nullptr) return std::nullopt;
  const auto heard = std::ranges::find(status->peers, peer.advertised, &PeerStatus::address);
  if (heard == status->peers.end()) return std::nullopt;
  return std::chrono::floor<Duration>(heard->report.clock - std::chrono::system_clock::now());
}

}  // namespace

Nemesis::Nemesis(Cluster& cluster, Terrain& terrain, uint64_t seed)
    : cluster_(cluster), terrain_(terrain), random_(seed) {
  while (staying_.size() < kFounders) enlist();
  for (Peer* peer : staying_) start(*peer);
  cluster_.settle();
}

void Nemesis::run_round(const std::function<void()>& changed) {
  auto kinds = std::to_array<Kind>({{"kill", &Nemesis::kill},
                                    {"pause", &Nemesis::pause},
                                    {"partition", &Nemesis::partition},
                                    {"one-way partition", &Nemesis::cut_one_way},
                                    terrain_.has_packets() ? Kind{"packet loss", &Nemesis::lose_packets}
                                                           : Kind{"clock skew", &Nemesis::skew_clock},
                                    {"join", &Nemesis::join},
                                    {"leave", &Nemesis::leave}});
  random_.shuffle(kinds);
  for (const Kind& kind : kinds) {
    if (faults_.size() == kFaultsAtOnce) end_oldest_fault();
    Peer& victim = choose_unharmed();
    story_ +=
        fmt::format("{:%T} {} at {}\n", fmt::localtime(std::time(nullptr)), kind.name, victim.advertised);
    faults_.push_back({kind.name, &victim, (this->*kind.begin)(victim)});
    tally_.try_emplace(kind.name);
    urge_leavers();
    changed();
    // Some faults pass unnoticed by the failure detector, and some last until their victim counts as dead.
    std::this_thread::sleep_for(random_.between(500ms, 1800ms));
  }
}

void Nemesis::heal() {
  while (!faults_.empty()) end_oldest_fault();
  eventually("the leavers have exited", [&] {
    urge_leavers();
    return std::ranges::none_of(leavers_, &Peer::runs);
  });
  for (Peer* leaver : leavers_) REQUIRE_MESSAGE(leaver->job().finish().code == 0, leaver->log());
  for (const Peer* peer : staying_) REQUIRE_MESSAGE(peer->runs(), peer->log());
  // Each joiner is now a member, unless it has left again.
  cluster_.settle();
}

bool Nemesis::has_seen_every_kind() const {
  return std::ranges::none_of(tally_, [](const auto& kind) { return kind.second == 0; });
}

End Nemesis::kill(Peer& victim) {
  victim.kill();
  return [this, &victim] {
    const int code = victim.job().finish().code;
    start(victim);
    return code == 128 + SIGKILL;
  };
}

End Nemesis::pause(Peer& victim) {
  victim.job().child.signal(SIGSTOP);
  return [&child = victim.job().child] {
    const bool stopped = mentions(cli::read_file(fmt::format("/proc/{}/status", child.pid())), "(stopped)");
    child.signal(SIGCONT);
    return stopped;
  };
}

// The victim's side has it alone, or one more.
End Nemesis::partition(Peer& victim) {
  const std::vector<Peer*> side = {&victim, random_.chance(0.5) ? &victim : random_.pick(staying_)};
  Ways ways;
  for (const Peer* outside : cluster_.running()) {
    if (std::ranges::count(side, outside) > 0) continue;
    for (const Peer* inside : side) {
      ways.emplace_back(inside->advertised, outside->advertised);
      ways.emplace_back(outside->advertised, inside->advertised);
    }
  }
  return terrain_.cut(ways);
}

End Nemesis::cut_one_way(Peer& victim) {
  const bool deaf = random_.chance(0.5);
  Ways ways;
  for (const Peer* other : cluster_.running()) {
    auto& [from, to] = ways.emplace_back(victim.advertised, other->advertised);
    if (deaf) std::swap(from, to);
  }
  return terrain_.cut(ways);
}

End Nemesis::lose_packets(Peer& victim) {
  Ways ways;
  for (const Peer* other : cluster_.running()) {
    if (other == &victim) continue;
    ways.emplace_back(victim.advertised, other->advertised);
    ways.emplace_back(other->advertised, victim.advertised);
  }
  return terrain_.cut(ways, 5 + static_cast<int>(random_.below(40)));
}

End Nemesis::skew_clock(Peer& victim) {
  constexpr auto kOffsets =
      std::to_array<std::chrono::seconds>({1min, -1min, 24h, -24h, std::chrono::years(10)});
  const std::chrono::seconds offset = random_.pick(kOffsets);
  set_clock(victim, offset);
  return [this, &victim, offset] {
    const std::optional<Duration> error = clock_error(victim, choose_unharmed());
    set_clock(victim, 0s);
    return error && std::chrono::abs(*error - offset) < 20s;
  };
}

// A move may outlast many faults, so it is `heal` that requires each join and leave to have finished.
End Nemesis::join(Peer& /*victim*/) {
  start(enlist());
  return [] { return true; };
}

End Nemesis::leave(Peer& victim) {
  std::erase(staying_, leavers_.emplace_back(&victim));
  return [] { return true; };
}

Peer& Nemesis::enlist() {
  Peer& peer = *staying_.emplace_back(&cluster_.reserve());
  terrain_.place(peer);
  return peer;
}

// Always with a list, since a peer may have been killed before it had joined.
void Nemesis::start(Peer& peer) {
  Words list;
  for (const Peer* each : staying_) list.push_back(each->advertised);
  terrain_.start(peer, {"--join", fmt::to_string(fmt::join(list, ",")), "--evict-after", "1h"});
}

Peer& Nemesis::choose_unharmed() {
  std::vector<Peer*> unharmed = staying_;
  for (const Fault& fault : faults_) std::erase(unharmed, fault.victim);
  Peer& peer = *random_.pick(unharmed);
  REQUIRE_MESSAGE(peer.runs(), peer.log());
  return peer;
}

void Nemesis::end_oldest_fault() {
  if (faults_.front().end()) ++tally_[faults_.front().kind];
  faults_.pop_front();
}

// Amid faults the request may well fail, and it does no harm to repeat it.
void Nemesis::urge_leavers() {
  for (const Peer* leaver : leavers_)
    Client({leaver->address()}, Routing::given, cluster_.security)
        .send({.action = Leave{}, .timeout = 200ms});
}

}  // namespace gyre::test
