#include "gossip/gossip.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gyre {
namespace {

// Shorter times notice a death sooner, and mistake more hiccups for one.
constexpr Duration kProbeInterval = 200ms;
constexpr Duration kDirectTimeout = 150ms;
constexpr Duration kProbeTimeout = 450ms;
constexpr Duration kSuspicionTimeout = 1400ms;  // Up to ten peers, and twice that at a thousand.
constexpr Duration kLongestTick = 60ms;

constexpr int kMaxStrain = 3;
constexpr size_t kFanOut = 3;
constexpr size_t kRumorsPerProbe = 8;
constexpr int kRetellings = 6;
constexpr size_t kGreetingsAtOnce = 32;

}  // namespace

Gossip::Gossip(PeerId self, const Address& address, uint32_t boot, Random& random, Outlet& outlet)
    : self_(self), random_(random), outlet_(outlet), sequence_(uint64_t{boot} << 40) {
  peers_[self] = {.incarnation = Incarnation{boot} << 32, .address = address};
}

void Gossip::set_members(std::span<const Member> members) {
  const size_t before = peers_.size();
  erase_if(peers_, [&](const auto& entry) {
    return entry.first != self_ && !std::ranges::binary_search(members, entry.first, {}, &Member::id);
  });
  const size_t stayed = peers_.size();
  for (const Member& member : members) {
    if (peers_.contains(member.id)) continue;
    peers_[member.id].address = member.address;
    strangers_.push_back(member.id);
    rotation_.push_back(member.id);
  }
  if (stayed == before && peers_.size() == before) return;

  const auto gone = [&](PeerId peer) { return !peers_.contains(peer); };
  const auto of_one_gone = [&](const auto& entry) { return gone(entry.first); };
  std::erase_if(rotation_, gone);
  std::erase_if(strangers_, gone);
  std::erase_if(doubtful_, gone);
  std::erase_if(probing_, of_one_gone);
  std::erase_if(news_, of_one_gone);
  random_.shuffle(rotation_);
  turn_ = 0;
  random_.shuffle(strangers_);
  greet_strangers();
}

void Gossip::tick() {
  const Instant now = outlet_.now();
  awake_ += std::min(now - std::exchange(last_tick_, now), kLongestTick);
  expire_probes();
  if (awake_ >= next_stir_ && std::exchange(urgent_, false)) {
    next_stir_ = awake_ + kProbeInterval;
    stir();
  }
  if (awake_ < next_probe_ || rotation_.empty()) return;
  next_probe_ = awake_ + kProbeInterval;
  expire_suspicions();
  greet_strangers();
  start_probes();
}

void Gossip::greet_strangers() {
  for (size_t greeted = 0; greeted < kGreetingsAtOnce && !strangers_.empty(); ++greeted) {
    probe(strangers_.back());
    strangers_.pop_back();
  }
}

// One in turn, and one of those in doubt, so that a peer which recovers is soon used again.
void Gossip::start_probes() {
  if (turn_ == rotation_.size()) {
    random_.shuffle(rotation_);
    turn_ = 0;
  }
  probe(rotation_[turn_++]);

  std::erase_if(doubtful_, [&](PeerId peer) { return reachable(peer); });
  if (!doubtful_.empty())
    ask(*std::next(doubtful_.begin(), static_cast<ptrdiff_t>(random_.below(doubtful_.size()))));
}

uint64_t Gossip::probe(PeerId peer) {
  const uint64_t sequence = ask(peer);
  if (!dead(peer)) probing_.try_emplace(peer, Probing{sequence, awake_});
  return sequence;
}

uint64_t Gossip::ask(PeerId peer) {
  send(peer, Probe::Kind::ping, ++sequence_, self_, peer);
  Health& health = peers_.at(peer);
  health.asked = sequence_;
  health.asked_at = outlet_.now();
  return sequence_;
}

void Gossip::stir() {
  for (const PeerId peer : some_reachable(kFanOut)) ask(peer);
}

void Gossip::link_failed(PeerId peer) {
  if (peer == self_ || !peers_.contains(peer) || !std::exchange(peers_[peer].direct, false) || dead(peer))
    return;
  probe(peer);
  Probing& probing = probing_[peer];
  probing.heard_back = true;
  relay(peer, probing);
}

void Gossip::relay(PeerId peer, Probing& probing) {
  peers_[peer].direct = false;
  doubtful_.insert(peer);
  probing.relayed = true;
  for (const PeerId via : some_reachable(kFanOut))
    send(via, Probe::Kind::relay, probing.sequence, self_, peer);
}

void Gossip::expire_probes() {
  for (auto entry = probing_.begin(); entry != probing_.end();) {
    auto& [peer, probing] = *entry;
    const Duration age = awake_ - probing.began;
    if (!probing.relayed && age >= strained(kDirectTimeout)) relay(peer, probing);
    if (age < strained(kProbeTimeout)) {
      ++entry;
      continue;
    }
    Rumor suspicion = rumor_about(peer);
    const bool fresh = !std::exchange(suspicion.suspected, true);
    if (fresh && !probing.heard_back) strain_ = std::min(strain_ + 1, kMaxStrain);
    entry = probing_.erase(entry);
    hear(suspicion);
  }
}

void Gossip::expire_suspicions() {
  const auto timeout = std::chrono::duration_cast<Duration>(strained(kSuspicionTimeout) * (1 + scale()) / 2);
  for (const PeerId peer : doubtful_) {
    Health& health = peers_[peer];
    if (health.liveness != Liveness::suspect || awake_ - health.since < timeout) continue;
    health.liveness = Liveness::dead;
    health.since = awake_;
    outlet_.died(peer);
  }
}

void Gossip::receive(PeerId from, const Probe& probe) {
  for (const Rumor& rumor : probe.rumors) hear(rumor);
  if (const auto sender = peers_.find(from); sender != peers_.end()) {
    sender->second.report = probe.report;
    if (probe.report.draining && from != self_) doubtful_.insert(from);
  }

  switch (probe.kind) {
    case Probe::Kind::ping:
      send(from, Probe::Kind::ack, probe.sequence, probe.asker, self_);
      break;
    case Probe::Kind::ack:
      if (probe.asker == self_) {
        acknowledged(from, probe);
      } else {
        send(probe.asker, Probe::Kind::ack, probe.sequence, probe.asker, probe.subject);
      }
      break;
    case Probe::Kind::relay:
      send(probe.subject, Probe::Kind::ping, probe.sequence, from, probe.subject);
      send(from, Probe::Kind::relaying, probe.sequence, from, probe.subject);
      break;
    case Probe::Kind::relaying:
      if (probing_.contains(probe.subject)) probing_[probe.subject].heard_back = true;
      break;
  }
}

void Gossip::acknowledged(PeerId from, const Probe& ack) {
  if (from == ack.subject && peers_.contains(from)) {
    Health& health = peers_[from];
    health.direct = true;
    health.answered = std::max(health.answered, ack.sequence);
    if (ack.sequence == health.asked && outlet_.now() - health.asked_at < kProbeTimeout) {
      health.clock_offset = ack.report.clock.time_since_epoch() - outlet_.now().time_since_epoch();
    }
  }
  const auto probing = probing_.find(ack.subject);
  if (probing == probing_.end() || probing->second.sequence > ack.sequence) return;
  probing_.erase(probing);
  strain_ = std::max(strain_ - 1, 0);
}

void Gossip::hear(const Rumor& rumor) {
  const auto known = peers_.find(rumor.peer);
  if (known == peers_.end()) return;
  Health& health = known->second;
  const bool newer = rumor.incarnation > health.incarnation;
  const bool accuses =
      rumor.suspected && rumor.incarnation == health.incarnation && health.liveness == Liveness::alive;
  if (!newer && !accuses) return;
  // To meet a member as it is listed is news only to a peer that has just started.
  const bool as_listed = health.incarnation == 0 && health.liveness == Liveness::alive && !rumor.suspected &&
                         rumor.address == health.address;
  if (!as_listed) spread(rumor.peer);

  if (rumor.peer == self_) {
    health.incarnation = rumor.incarnation + 1;
    strain_ = std::min(strain_ + 1, kMaxStrain);
    stir();
    outlet_.returned(self_);
    return;
  }
  const bool restarted = health.incarnation != 0 && rumor.incarnation >> 32 != health.incarnation >> 32;
  const bool was_dead = health.liveness == Liveness::dead;
  health.incarnation = rumor.incarnation;
  health.address = rumor.address;
  if (rumor.suspected && was_dead) return;
  urgent_ = urgent_ || rumor.suspected || health.liveness != Liveness::alive;
  health.liveness = rumor.suspected ? Liveness::suspect : Liveness::alive;
  health.since = awake_;
  if (rumor.suspected) {
    doubtful_.insert(rumor.peer);
    return;
  }
  probing_.erase(rumor.peer);
  if (!health.direct) ask(rumor.peer);
  if (was_dead || restarted) outlet_.returned(rumor.peer);
}

void Gossip::spread(PeerId peer) { news_[peer] = static_cast<int>(kRetellings * scale()); }

// Every probe tells of its sender, and of its receiver and its subject, who may have something to refute.
void Gossip::send(PeerId to, Probe::Kind kind, uint64_t sequence, PeerId asker, PeerId subject) {
  if (to == self_) return;
  Probe probe{kind, sequence, asker, subject, {rumor_about(self_)}, peers_[self_].report};
  if (peers_.contains(to)) probe.rumors.push_back(rumor_about(to));
  if (subject != to && subject != self_ && peers_.contains(subject))
    probe.rumors.push_back(rumor_about(subject));

  std::vector<std::pair<PeerId, int>> freshest(news_.begin(), news_.end());
  std::ranges::stable_sort(freshest, std::greater(), &std::pair<PeerId, int>::second);
  freshest.resize(std::min(freshest.size(), kRumorsPerProbe));
  for (const auto& [peer, retellings] : freshest) {
    probe.rumors.push_back(rumor_about(peer));
    // Telling one who cannot hear does not count.
    if (reachable(to) && --news_[peer] == 0) news_.erase(peer);
  }
  outlet_.send(to, std::move(probe));
}

Rumor Gossip::rumor_about(PeerId peer) const {
  const Health& health = peers_.at(peer);
  return {peer, health.incarnation, health.liveness != Liveness::alive, health.address};
}

std::vector<PeerId> Gossip::some_reachable(size_t count) {
  std::vector<PeerId> found;
  const size_t first = random_.next() >> 1;
  for (size_t step = 0; step < rotation_.size() && found.size() < count; ++step) {
    const PeerId peer = rotation_[(first + step) % rotation_.size()];
    if (reachable(peer)) found.push_back(peer);
  }
  return found;
}

double Gossip::scale() const { return std::max(1.0, std::log10(static_cast<double>(peers_.size()))); }

const Health* Gossip::health(PeerId peer) const {
  const auto found = peers_.find(peer);
  return found == peers_.end() ? nullptr : &found->second;
}

bool Gossip::dead(PeerId peer) const {
  const Health* known = health(peer);
  return known != nullptr && known->liveness == Liveness::dead;
}

Duration Gossip::dead_for(PeerId peer) const { return dead(peer) ? awake_ - health(peer)->since : 0s; }

bool Gossip::reachable(PeerId peer) const {
  const Health* known = health(peer);
  return known != nullptr && known->liveness == Liveness::alive && known->direct && !known->report.draining;
}

}  // namespace gyre
