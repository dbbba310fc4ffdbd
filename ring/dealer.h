// Chooses the replicas of tracts, one table at a time.
//
// A peer suits a bucket better if the key is pinned to it, then if it adds a zone, and then if it has less of
// the rest of the tract. A copy goes to a peer that suits it better. Among those that suit it alike, copies
// move only to even out the table's bytes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "ring/layout.h"
#include "ring/lineup.h"

namespace gyre {

class Dealer {
 public:
  // A tract whose buckets may have too few replicas, too many, or some that hold no tokens.
  struct Lot {
    Tract tract;
    uint64_t bytes = 0;
    const Pin* pin = nullptr;
    bool stays = false;                // It gets what it lacks, and no better peers.
    std::map<PeerId, int> salts_held;  // The Dealer keeps this, if the tract is spread.
  };

  // The absent keep their copies, and get more only if nobody else can.
  Dealer(const Ring& ring, std::span<const PeerId> absent);

  // Makes those peers the last choice for new tables.
  void count(const Tract& tract);
  // Bytes are evened out only if some peer is off by a good part of its share, and by more than `slack`.
  void deal(std::span<Lot> lots, std::optional<uint64_t> slack);

 private:
  struct Bucket {
    Lot* lot;
    Peers* replicas;
    int salts;
    double bytes;
  };
  using Suitability = std::tuple<bool, bool, int>;

  Seat seat_of(PeerId peer) const;
  double fullness(Seat seat) const { return load_[seat] / fair_[seat]; }
  // In place of `leaver`, or besides all the others.
  Suitability suitability(const Bucket& bucket, Seat seat, PeerId leaver = PeerId::none) const;
  std::optional<Seat> best_taker(const Bucket& bucket, PeerId leaver = PeerId::none) const;
  void charge(const Bucket& bucket, PeerId peer, int sign);
  void hand_over(const Bucket& bucket, PeerId giver, Seat taker);

  void trim(const Bucket& bucket);
  bool is_well_placed(const Bucket& bucket) const;
  bool improve(const Bucket& bucket);
  bool is_uneven(double slack) const;
  void even_out(std::span<const Bucket> buckets);
  const Bucket* best_gift(std::span<const Bucket* const> held, Seat giver, Seat taker) const;

  const Ring& ring_;
  size_t replicas_;
  size_t most_zones_ = 0;  // That one bucket can be in.
  std::vector<bool> absent_;
  std::vector<double> share_;
  std::vector<double> copies_;  // Of buckets, in all tables.
  // Of the table in hand.
  std::vector<double> fair_;
  std::vector<double> load_;
};

}  // namespace gyre
