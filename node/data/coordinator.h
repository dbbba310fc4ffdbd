// Reads and writes of keys, each as the multi-writer register of Attiya, Bar-Noy and Dolev (1995) and of
// Lynch and Shvartsman (1997). Both take the same two steps, in batches:
//
//   query  Ask a quorum for its newest version. A write asks only for the highest stamp of any key, which
//          takes no lookup. If that is far ahead of the clock, it asks for its own key's after all, so that
//          one wrong clock does not carry every key along.
//   store  A write stamps its value above that, and stores it on a quorum. A read that saw no quorum
//          agree stores the newest version first, so that no later read can return an older one.
//
// In a table with global indexes, a version is stored only after its entries.
//
// A write keeps its stamp through any retry: stamped twice, its value could appear, vanish and appear again.
// A read begins afresh in each epoch, since what it saw before may have been deleted and purged since.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "node/data/batch.h"
#include "node/data/replica.h"
#include "node/index/poster.h"

namespace gyre {

class Coordinator {
 public:
  Coordinator(const Context& context, const Replica& replica) : context_(context), replica_(replica) {}

  // The result has the newest version, or no record.
  void read(Job job, Done&& done);
  // The result has the stamped record, even if the write failed.
  void write(Job job, Unstamped&& draft, Done&& done);
  // Only the second step, so a failure leaves its outcome unknown. It fails as soon as the epoch changes, for
  // the caller to look at its record again.
  void spread(Job job, Record record, Done done);

  // Sends the turn's batches on their way. Returns whether there were any, in which case there may be more.
  bool depart();

  size_t bytes_in_flight() const { return boarding_bytes_ + away_bytes_ + poster_.bytes_in_flight(); }
  Poster& poster() { return poster_; }

  void on(PeerId from, const Found& found);
  void on(PeerId from, const Written& written);
  void on(PeerId from, const Refused& refused);
  void epoch_changed();
  void tick();

 private:
  using Goal = Batch::Goal;
  using Step = Batch::Step;

  void board(Goal goal, Step step, Errand&& errand);
  bool is_laden() const;
  void launch(Batch&& boarded);
  void ask(const Batch& batch, PeerId peer);
  void claim_own_copies(Batch& batch, bool holds);
  void put_off_all_but(size_t errands, Batch& batch);
  void queried(Batch batch);
  static bool is_on_a_quorum(const Batch& batch, uint32_t errand);
  bool is_far_ahead(const Stamp& stamp) const;
  void stamp(Batch& batch);
  void store(Goal goal, Errand&& errand);
  void carry_over(Goal goal, Step step, Errand&& errand);
  void fail_all(Batch batch, const std::string& why);
  static Result failure(Goal goal, const Errand& errand, const std::string& why);
  void finish(Errand& errand, const Peers& answered, Result result = {}) const;

  Batch* find(Ticket ticket);
  Batch take(uint64_t id);

  const Context& context_;
  const Replica& replica_;
  std::vector<Batch> boarding_;
  std::map<uint64_t, Batch> away_;
  size_t boarding_bytes_ = 0;
  size_t away_bytes_ = 0;
  size_t reading_bytes_ = 0;  // Of those away, the batches that read keys.
  Stamp last_stamp_;
  Poster poster_{context_, *this};
};

}  // namespace gyre
