// Pulls from one peer every record in some scopes that is missing here. Moves, catch-up and handover are
// all made of this.
//
// Where this peer holds much, the two compare digests and descend into the parts that differ. Where it holds
// little, it lists what it has and fetches the rest. So the cost follows the difference, and a sync that is
// begun again skips what an earlier one brought.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "node/context.h"
#include "node/sync/throttle.h"

namespace gyre {

class RangeSync {
 public:
  enum class State : uint8_t {
    running,
    done,    // This peer has synced all that the source held when the sync began, or newer versions.
    failed,  // The source is dead or silent.
  };

  // Where the fetched records go.
  struct Sink {
    std::function<void(const Record&)> look;  // If set, it sees each of them first.
    bool store;                               // A sync that stores nothing never waits for the disk.
  };

  RangeSync(const Context& context, Throttle& throttle, PeerId source, const std::vector<Scope>& scopes,
            Sink sink);

  PeerId source() const { return source_; }
  State state() const { return state_; }
  uint64_t pulled_bytes() const { return pulled_bytes_; }

  double progress() const;

  // An answer from an earlier epoch could hold what has been purged since.
  bool awaits(Ticket ticket) const {
    return question_ != 0 && ticket == Ticket{question_, context_.view.epoch()};
  }
  void on(const Compared& answer);
  void on(Fetched page);
  void on(const Refused& refused);
  // Returns whether it has asked a new question.
  bool advance();

 private:
  struct Stretch {
    Scope scope;
    double share = 0;  // Of the whole sync.
    std::optional<Digest> at_source;
  };

  void narrow();
  void ask();
  Stretch answered();

  const Context& context_;
  Throttle& throttle_;
  PeerId source_;
  State state_ = State::running;
  Sink sink_;
  std::vector<Stretch> stretches_;  // A stack, with the lowest on top.
  uint64_t question_ = 0;           // About the top one, while it is open.
  Epoch asked_in_ = 0;
  Instant asked_at_{};
  Instant repeat_at_{};
  LogPosition written_ = 0;
  uint64_t pulled_bytes_ = 0;
};

// Runs a peer's range syncs. A sync ends early when its owner lets go of it.
class Syncs {
 public:
  explicit Syncs(const Context& context) : context_(context) {}

  std::shared_ptr<const RangeSync> start(PeerId source, const std::vector<Scope>& scopes,
                                         RangeSync::Sink sink = {.store = true});

  template <class Answer>
  void on(Answer&& answer) {
    for (const auto& sync : running_) {
      if (!abandoned(sync) && sync->awaits(answer.ticket)) return sync->on(std::forward<Answer>(answer));
    }
  }
  void advance();
  void tick(bool clients_are_waiting);
  // For other work that should yield to clients as these do.
  Throttle& throttle() { return throttle_; }

 private:
  static bool abandoned(const std::shared_ptr<RangeSync>& sync) { return sync.use_count() == 1; }
  bool cluster_is_busy() const;

  const Context& context_;
  Throttle throttle_;
  bool busy_ = false;
  Instant next_look_{};
  std::list<std::shared_ptr<RangeSync>> running_;
};

}  // namespace gyre
