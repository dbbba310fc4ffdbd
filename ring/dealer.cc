#include "ring/dealer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "ring/fair_load.h"
#include "ring/placement.h"

namespace gyre {
namespace {

// Evening out begins well past where it ends, so that it does not begin again at once.
constexpr double kTooFull = 1.08;
constexpr double kTooEmpty = 0.85;
constexpr double kFullEnough = 0.95;
constexpr double kEmptyEnough = 1.03;
// Empty tracts are worth dealing evenly too. Together they count for this part of their table.
constexpr double kWorthOfBeing = 0.02;

// The first replica of a bucket takes the requests that other peers forward.
void share_the_lead(Tract& tract) {
  std::map<PeerId, int> led;
  for (Peers& replicas : tract.buckets) {
    std::ranges::sort(replicas, {}, [&](PeerId peer) { return std::pair(led[peer], peer); });
    ++led[replicas.front()];
  }
}

}  // namespace

Dealer::Dealer(const Ring& ring, std::span<const PeerId> absent)
    : ring_(ring),
      replicas_(std::min<size_t>(ring.replicas, ring.holders.size())),
      share_(fair_loads(ring.holders, ring.replicas)),
      copies_(ring.holders.size()) {
  std::set<std::string_view> zones;
  for (const Holder& holder : ring.holders) {
    zones.insert(holder.zone);
    absent_.push_back(contains(absent, holder.id));
  }
  most_zones_ = std::min(zones.size(), replicas_);
}

Seat Dealer::seat_of(PeerId peer) const {
  return static_cast<Seat>(std::ranges::lower_bound(ring_.holders, peer, {}, &Holder::id) -
                           ring_.holders.begin());
}

void Dealer::count(const Tract& tract) {
  for (const PeerId peer : tract.buckets | std::views::join) ++copies_[seat_of(peer)];
}

void Dealer::deal(std::span<Lot> lots, std::optional<uint64_t> slack) {
  double total = 0;
  for (const Lot& lot : lots) total += static_cast<double>(lot.bytes);
  const double least = 1 + kWorthOfBeing * total / static_cast<double>(lots.size());
  fair_ = share_;
  for (double& fair : fair_) fair *= total + least * static_cast<double>(lots.size());
  load_.assign(fair_.size(), 0);

  std::vector<Bucket> buckets;
  for (Lot& lot : lots) {
    for (size_t number = 0; Peers & replicas : lot.tract.buckets) {
      const Salts salts = salts_of(number++, lot.tract.buckets.size());
      const auto is_gone = [&](PeerId peer) { return !ring_.holds(peer); };
      replicas.erase(std::ranges::remove_if(replicas, is_gone).begin(), replicas.end());
      buckets.push_back({&lot, &replicas, std::popcount(salts.bits),
                         (static_cast<double>(lot.bytes) + least) * salts.fraction()});
      for (const PeerId peer : replicas) charge(buckets.back(), peer, 1);
    }
  }
  std::ranges::stable_sort(buckets, std::greater(), &Bucket::bytes);

  for (const Bucket& bucket : buckets) {
    while (bucket.replicas->size() > replicas_) trim(bucket);
    while (bucket.replicas->size() < replicas_)
      charge(bucket, bucket.replicas->emplace_back(ring_.holders[best_taker(bucket).value()].id), 1);
  }
  for (bool improved = true; std::exchange(improved, false);) {
    for (const Bucket& bucket : buckets) improved = improve(bucket) || improved;
  }
  if (slack && is_uneven(static_cast<double>(*slack))) even_out(buckets);
  for (Lot& lot : lots) {
    if (lot.tract.buckets.size() > 1) share_the_lead(lot.tract);
  }
}

Dealer::Suitability Dealer::suitability(const Bucket& bucket, Seat seat, PeerId leaver) const {
  const Holder& holder = ring_.holders[seat];
  const bool adds_zone = std::ranges::none_of(*bucket.replicas, [&](PeerId other) {
    return other != leaver && ring_.holders[seat_of(other)].zone == holder.zone;
  });
  const auto held = bucket.lot->salts_held.find(holder.id);
  const int others =
      held == bucket.lot->salts_held.end() ? 0 : held->second - (holder.id == leaver ? bucket.salts : 0);
  return {bucket.lot->pin != nullptr && contains(bucket.lot->pin->peers, holder.id), adds_zone, -others};
}

std::optional<Seat> Dealer::best_taker(const Bucket& bucket, PeerId leaver) const {
  const auto merit = [&](Seat seat) {
    return std::tuple(!absent_[seat], suitability(bucket, seat, leaver),
                      -(load_[seat] + bucket.bytes) / fair_[seat], -copies_[seat] / share_[seat]);
  };
  std::optional<std::pair<Seat, decltype(merit(0))>> best;
  for (Seat seat = 0; seat < ring_.holders.size(); ++seat) {
    if (contains(*bucket.replicas, ring_.holders[seat].id)) continue;
    if (const auto own = merit(seat); !best || own > best->second) best.emplace(seat, own);
  }
  return best ? std::optional(best->first) : std::nullopt;
}

void Dealer::charge(const Bucket& bucket, PeerId peer, int sign) {
  load_[seat_of(peer)] += sign * bucket.bytes;
  copies_[seat_of(peer)] += sign;
  if (bucket.lot->tract.buckets.size() == 1) return;
  std::map<PeerId, int>& held = bucket.lot->salts_held;
  held[peer] += sign * bucket.salts;
  if (held[peer] == 0) held.erase(peer);
}

void Dealer::hand_over(const Bucket& bucket, PeerId giver, Seat taker) {
  charge(bucket, giver, -1);
  charge(bucket, *std::ranges::find(*bucket.replicas, giver) = ring_.holders[taker].id, 1);
}

void Dealer::trim(const Bucket& bucket) {
  const auto worst = std::ranges::min_element(*bucket.replicas, {}, [&](PeerId peer) {
    const Seat seat = seat_of(peer);
    return std::tuple(!absent_[seat], suitability(bucket, seat, peer), -fullness(seat));
  });
  charge(bucket, *worst, -1);
  bucket.replicas->erase(worst);
}

// Quick, and true of most that cannot be improved.
bool Dealer::is_well_placed(const Bucket& bucket) const {
  const Lot& lot = *bucket.lot;
  const auto pinned = [&](PeerId peer) { return contains(lot.pin->peers, peer); };
  if (lot.pin != nullptr && lot.tract.buckets.size() == 1 && lot.pin->peers.size() == replicas_)
    return std::ranges::all_of(*bucket.replicas, pinned);
  std::set<std::string_view> zones;
  for (const PeerId peer : *bucket.replicas) zones.insert(ring_.holders[seat_of(peer)].zone);
  const int fewest = lot.salts_held.size() < ring_.holders.size()
                         ? 0
                         : std::ranges::min(lot.salts_held | std::views::values);
  return lot.pin == nullptr && zones.size() == most_zones_ &&
         std::ranges::all_of(*bucket.replicas, [&](PeerId peer) {
           return lot.salts_held.empty() || lot.salts_held.at(peer) <= fewest + bucket.salts;
         });
}

// Returns whether a copy went to a peer that suits it better.
bool Dealer::improve(const Bucket& bucket) {
  if (bucket.lot->stays || is_well_placed(bucket)) return false;
  Peers givers = *bucket.replicas;
  const auto own = [&](PeerId peer) { return suitability(bucket, seat_of(peer), peer); };
  std::ranges::sort(givers, {}, [&](PeerId peer) { return std::pair(own(peer), peer); });
  return std::ranges::any_of(givers, [&](PeerId giver) {
    const std::optional<Seat> taker = best_taker(bucket, giver);
    const bool better = taker && !absent_[*taker] && suitability(bucket, *taker, giver) > own(giver);
    if (better) hand_over(bucket, giver, *taker);
    return better;
  });
}

bool Dealer::is_uneven(double slack) const {
  for (Seat seat = 0; seat < load_.size(); ++seat) {
    if ((fullness(seat) > kTooFull || fullness(seat) < kTooEmpty) &&
        std::abs(load_[seat] - fair_[seat]) > slack)
      return true;
  }
  return false;
}

// Each step lowers the fuller of two peers, and leaves the other below where that was. So it ends.
void Dealer::even_out(std::span<const Bucket> buckets) {
  std::vector<std::vector<const Bucket*>> held(load_.size());
  for (const Bucket& bucket : buckets) {
    for (const PeerId peer : *bucket.replicas) held[seat_of(peer)].push_back(&bucket);
  }
  std::vector<Seat> seats(load_.size());
  std::iota(seats.begin(), seats.end(), 0);
  const auto relieve = [&](Seat giver) {
    for (const Seat taker : seats) {
      if (taker == giver || (fullness(giver) <= kEmptyEnough && fullness(taker) >= kFullEnough)) break;
      const Bucket* gift = absent_[taker] ? nullptr : best_gift(held[giver], giver, taker);
      if (gift == nullptr) continue;
      hand_over(*gift, ring_.holders[giver].id, taker);
      std::erase(held[giver], gift);
      held[taker].push_back(gift);
      return true;
    }
    return false;
  };
  do {
    std::ranges::sort(seats, {}, [&](Seat seat) { return std::tuple(fullness(seat), copies_[seat], seat); });
  } while (std::ranges::any_of(seats | std::views::reverse, relieve));
}

// The one that leaves the two most alike. One that would gain little beside what it moves is no gift.
const Dealer::Bucket* Dealer::best_gift(std::span<const Bucket* const> held, Seat giver, Seat taker) const {
  constexpr double kLeastGain = 0.25;
  const PeerId leaver = ring_.holders[giver].id;
  const Bucket* best = nullptr;
  double lowest = fullness(giver);
  for (const Bucket* bucket : held) {
    const double fuller = std::max(fullness(giver) - bucket->bytes / fair_[giver],
                                   fullness(taker) + bucket->bytes / fair_[taker]);
    if (fuller >= lowest || (fullness(giver) - fuller) * fair_[giver] < kLeastGain * bucket->bytes ||
        contains(*bucket->replicas, ring_.holders[taker].id) ||
        suitability(*bucket, taker, leaver) < suitability(*bucket, giver, leaver))
      continue;
    best = bucket;
    lowest = fuller;
  }
  return best;
}

}  // namespace gyre
