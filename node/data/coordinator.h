// Gets, puts and deletes, as the multi-writer register of Attiya, Bar-Noy and Dolev (1995) and of Lynch and
// Shvartsman (1997). Both take the same two steps:
//
//   query  Ask a quorum for its newest version.
//   store  A write stamps its value above that, and stores it on a quorum. A read that saw no quorum
//          agree stores the newest version first, so that no later read can return an older one.
//
// A new epoch begins the current step again, with the new replicas. A write keeps its stamp through any
// retry: stamped twice, its value could appear, vanish and appear again.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "node/context.h"
#include "node/data/replica.h"
#include "node/data/round.h"

namespace gyre {

class Coordinator {
 public:
  Coordinator(const Context& context, const Replica& replica) : context_(context), replica_(replica) {}

  // `request` is a Get, a Put or a Delete of the stored key `key`.
  void start(std::string key, Request request, Instant deadline, ReplyTo reply_to);
  size_t bytes_in_flight() const { return bytes_; }

  void on(PeerId from, Found found);
  void on(PeerId from, const Written& written);
  void on(PeerId from, const Refused& refused);
  void epoch_changed();
  void tick();

 private:
  enum class Step : uint8_t { query, store };

  struct Operation {
    Ticket ticket;
    std::string key;
    Request request;
    size_t bytes = 0;
    Instant deadline;
    ReplyTo reply_to;

    Step step = Step::query;
    Round round;
    Stamp newest;
    Peers holders;  // Of `newest`, among those that answered the query.
    Record record;  // The newest version if this is a read, and otherwise the one to store.
  };

  Operation* find(Ticket ticket);
  std::vector<uint64_t> ids() const;
  void begin(Operation& operation, Step step);
  void ask(const Operation& operation, PeerId peer);
  Read question(const Operation& operation) const;
  bool note(Operation& operation, PeerId from, Found found);
  void queried(Operation& operation);
  Record stamp(Operation& operation);
  void succeed(Operation& operation);
  void fail(Operation& operation);
  void finish(Operation& operation, Reply reply);

  const Context& context_;
  const Replica& replica_;
  boost::unordered_flat_map<uint64_t, std::unique_ptr<Operation>> operations_;
  size_t bytes_ = 0;
};

// The answer to a Get, given the version that it found, if any.
Reply reply_with(const Record& record);

}  // namespace gyre
