// Reads and writes of one key, as the multi-writer register of Attiya, Bar-Noy and Dolev (1995) and of Lynch
// and Shvartsman (1997). Both take the same two steps:
//
//   query  Ask a quorum for its newest version.
//   store  A write stamps its value above that, and stores it on a quorum. A read that saw no quorum
//          agree stores the newest version first, so that no later read can return an older one.
//
// Requests for one key share an operation whose questions have not yet left, since their answers then come
// after all of those requests began. Of writes that share one, only the last is stored: the others took
// effect just before it, where nobody could see them.
//
// In a table with global indexes, a version is stored only after its entries.
//
// A write keeps its stamp through any retry: stamped twice, its value could appear, vanish and appear again.
// A read begins afresh in each epoch, since what it saw before may have been deleted and purged since.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "node/data/job.h"
#include "node/data/replica.h"
#include "node/data/round.h"
#include "node/index/poster.h"

namespace gyre {

// A version that has no stamp yet.
struct Unstamped {
  RecordKind kind = RecordKind::tombstone;
  std::string value;
  WallTime expires = kNeverExpires;
};

class Coordinator {
 public:
  Coordinator(const Context& context, const Replica& replica) : context_(context), replica_(replica) {}

  // The result has the newest version, or no record.
  void read(Job job, Done done);
  // The result has the stamped record, even if the write failed.
  void write(Job job, Unstamped draft, Done done);
  // Only the second step. It fails as soon as the epoch changes, for the caller to look at its record again.
  void spread(Job job, Record record, Done done);

  size_t bytes_in_flight() const { return bytes_ + poster_.bytes_in_flight(); }
  Poster& poster() { return poster_; }

  void on(PeerId from, const Found& found);
  void on(PeerId from, const Written& written);
  void on(PeerId from, const Refused& refused);
  void epoch_changed();
  void tick();

 private:
  enum class Goal : uint8_t { read, write, spread };
  enum class Step : uint8_t { query, post, store };

  struct Operation {
    Goal goal{};
    Job job;
    Done done;
    Unstamped draft;
    Record record;             // The newest version that a read has seen, or the one to store.
    std::vector<Done> riders;  // In the order of their coming.
    size_t bytes = 0;

    Ticket ticket;
    Step step = Step::query;
    Round round;
    Stamp newest;
    Peers holders;  // Of `newest`, among those that answered the query.
    bool store_refused = false;
    bool sent = false;  // Its record may have reached a replica.
  };

  // An operation that has just begun.
  struct Departure {
    size_t hash = 0;
    uint64_t turn = 0;
    uint64_t id = 0;
  };

  void begin(Goal goal, Job job, Unstamped draft, Done done);
  bool may_ride(const Operation& operation, Goal goal, const Job& job) const;
  Operation& admit(std::unique_ptr<Operation> operation);
  void open_round(Operation& operation, Step step);
  void query(Operation& operation, bool any_quorum = false);
  void query_again(Operation& operation, bool any_quorum);
  void store(Operation& operation);
  void send(Operation& operation);
  void ask(const Operation& operation, PeerId peer);
  static Read question(const Operation& operation);
  bool note(Operation& operation, PeerId from, const Found& found);
  void queried(Operation& operation);
  void stamp(Operation& operation);
  void weigh(Operation& operation);
  void fail(Operation& operation, const std::string& why);
  void finish(Operation& operation, Result result = {});
  Operation* find(Ticket ticket);
  void for_each_operation(const std::function<void(Operation&)>& visit);

  const Context& context_;
  const Replica& replica_;
  boost::unordered_flat_map<uint64_t, std::unique_ptr<Operation>> operations_;
  std::array<Departure, 256> departures_;  // By hash. One that is overwritten only takes no more riders.
  size_t bytes_ = 0;
  Poster poster_{context_, *this};
};

}  // namespace gyre
