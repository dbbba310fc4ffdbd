// A client's connection, in any dialect. Its requests run side by side, except that those for one key run
// in order, and replies go back in the order of the requests.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "node/doors/conversation.h"
#include "node/doors/dialect.h"
#include "node/peer.h"

namespace gyre {

class Session final : public Conversation {
 public:
  Session(Connection& connection, Peer& peer, std::unique_ptr<Dialect> dialect)
      : connection_(connection), peer_(peer), dialect_(std::move(dialect)) {}

  size_t hear(std::string_view input) override;
  bool listening() const override;
  bool owes_replies() const override { return !slots_.empty(); }
  void closed() override;

 private:
  // A hash of a request's key. Requests with no key have the same subject as any other.
  using Subject = std::optional<size_t>;

  struct Slot {
    Subject subject;
    bool writes = false;
    bool done = false;
    std::optional<Request> read;  // Kept, in case there is no room for its reply when that comes.
    bool postponed = false;
    std::string early_reply;  // If it was done before those in front of it.
  };

  bool must_wait(Subject subject) const;
  size_t unsent_bytes() const { return connection_.unsent_bytes() + early_bytes_; }
  bool can_resume_front() const;
  void submit(Request request, Subject subject);
  void submit(Slot& slot, Request request);
  void answer(Slot& slot, const Reply& reply);
  void release_slots();

  Connection& connection_;
  Peer& peer_;
  std::unique_ptr<Dialect> dialect_;
  std::deque<Slot> slots_;
  std::optional<std::pair<Request, Subject>> held_;  // Behind an earlier request for its key.
  size_t reply_bytes_ = 512 * kKiB;                  // A cautious guess at the size of the next replies.
  size_t early_bytes_ = 0;
  size_t postponed_ = 0;
  bool closed_ = false;
  bool ended_ = false;
};

}  // namespace gyre
