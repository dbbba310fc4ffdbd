// A client's connection, in any dialect. Its requests run side by side, except that those for one record run
// in order, and replies go back in the order of the requests.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include <boost/unordered/unordered_flat_set.hpp>

#include "node/doors/conversation.h"
#include "node/doors/dialect.h"
#include "node/peer.h"
#include "wire/subject.h"

namespace gyre {

class Session final : public Conversation {
 public:
  Session(Connection& connection, Gate& gate, std::unique_ptr<Dialect> dialect, std::string_view token = "");

  size_t hear(std::string_view input) override;
  bool listening() const override;
  bool owes_replies() const override { return !slots_.empty() || (!closed_ && dialect_->mid_command()); }
  void closed() override;
  void wind_down() override;
  bool anonymous() const override { return pass_.anonymous(); }
  size_t held_bytes() const override;
  bool mid_request() const override { return dialect_->mid_request(); }
  std::string refusal(Refusal why) const override { return dialect_->refusal(why); }

 private:
  struct Slot {
    Slot(Subject about, size_t reserved) : subject(about), bytes(reserved) {}

    Subject subject;
    size_t bytes;  // Until it is done, the most that a write's reply can take. Then what it holds.
    bool done = false;
    bool postponed = false;
    // A read is kept, in case there is no room for its reply when that comes. A reply or a remark is kept if
    // it is done before those in front of it.
    std::variant<std::monostate, Request, Reply, std::string> kept;
  };

  // A request that is for no single record runs alone.
  bool must_wait(Subject subject) const;
  // The unsent output that counts against it.
  size_t backlog() const;
  size_t unsent_bytes() const { return backlog() + early_bytes_; }
  bool must_put_off_large(bool first) const;
  bool can_resume_front() const;
  void start(Request&& request, Subject subject);
  void submit(Slot& slot, Request&& request);
  void remark(Dialect::Remark&& remark);
  void answer(Slot& slot, Reply&& reply);
  void finish(Slot& slot);
  void release_slots();

  Connection& connection_;
  Peer& peer_;
  Pass pass_;
  std::unique_ptr<Dialect> dialect_;
  std::deque<Slot> slots_;
  boost::unordered_flat_set<Subject> running_;       // Of the slots that are not done.
  std::optional<std::pair<Request, Subject>> held_;  // Behind an earlier request for its record.
  size_t reads_ = 0;                                 // That are not done.
  size_t read_bytes_ = 512 * kKiB;                   // A cautious guess at the size of each one's reply.
  size_t reserved_bytes_ = 0;                        // For the replies to writes.
  size_t early_bytes_ = 0;
  size_t postponed_ = 0;
  bool closed_ = false;
  bool winding_down_ = false;
  bool ended_ = false;
};

}  // namespace gyre
