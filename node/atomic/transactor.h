// Requests whose effect depends on what they find: conditional writes, increments and expiry. Those that wait
// for one key form a batch, and Paxos among the key's replicas decides it (as in CASPaxos: Rystsov, 2018).
//
//   prepare  A quorum promises a ballot, and shows the key's version and the last proposal that it accepted.
//   accept   The batch is applied to the newest of those, and a quorum accepts the outcome as a proposal.
//            Any entries that it has in global indexes are posted first.
//   commit   The resulting version is stored on a quorum, where plain reads find it. Then all are answered.
//
// A proposal lists each proposer's last batch. So a proposer that has to begin again, after another's ballot
// or a new epoch, sees whether its batch has already taken effect.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "node/data/job.h"
#include "node/data/round.h"
#include "node/index/poster.h"

namespace gyre {

class Transactor {
 public:
  Transactor(const Context& context, Poster& poster) : context_(context), poster_(poster) {}

  // `request` is conditional, or is a Get of a value that has expired.
  void start(Job job, Request request, ReplyTo reply_to);
  // Decides any proposal for the key that is half done, one way or the other.
  void conclude(Job job, ReplyTo reply_to);
  size_t bytes_in_flight() const { return bytes_; }

  void on(PeerId from, const Promise& promise);
  void on(PeerId from, const Written& written);
  void on(PeerId from, const Refused& refused);
  void epoch_changed();
  void tick();

 private:
  enum class Step : uint8_t { prepare, post, accept, commit, back_off };

  struct Caller {
    Job job;
    Request request;
    ReplyTo reply_to;  // Null once it has been answered.
    bool concludes = false;
    size_t bytes = 0;
  };
  struct Batch {
    uint64_t id = 0;
    std::vector<Caller> callers;
    Epoch proposed_in = 0;  // First. From then on it may have taken effect, and takes no more callers.
    int rejections = 0;
    size_t effect_bytes = 0;  // At most. Its proposal must hold them all.

    Step step = Step::prepare;
    Instant resume_at;
    Round round;
    Stamp ballot;
    Record version;  // The newest seen, and after the prepare the result.
    Record base;     // What the batch was applied to.
    Peers holders;
    Record proposal;  // The highest seen, and after the prepare ours.
    std::vector<Effect> effects;

    bool awaits_replicas() const { return step != Step::post && step != Step::back_off; }
  };
  struct Line {
    std::string key;
    Ticket ticket;
    Batch batch;
    std::deque<Caller> waiting;
  };

  void enqueue(Caller caller);
  void prepare(Line& line);
  void begin(Line& line, Step step);
  void ask(const Line& line, PeerId peer);
  void rejected(Line& line, const Stamp& higher);
  void propose(Line& line);
  void post(Line& line, bool first_proposal);
  void accepted(Line& line);
  void succeed(Line& line);
  void fail(Line& line, Caller& caller, const std::string& why);
  void fail_batch(Line& line, const std::string& why);
  void answer(Caller& caller, Reply reply);
  void next_batch(Line& line);
  Line* find(Ticket ticket);
  std::vector<Line*> lines() const;

  const Context& context_;
  Poster& poster_;
  boost::unordered_flat_map<std::string, std::unique_ptr<Line>> lines_;
  boost::unordered_flat_map<uint64_t, Line*> by_ticket_;
  uint64_t last_ballot_time_ = 0;
  size_t bytes_ = 0;
};

}  // namespace gyre
