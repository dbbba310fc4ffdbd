// What a peer does when it is asked about its own copies. It shows only what it has synced, and serves
// only its own epoch: that is the fence which lets a move be sure that it has seen every older write.
#pragma once

#include <optional>

#include "node/context.h"

namespace gyre {

class Replica {
 public:
  explicit Replica(const Context& context) : context_(context) {}

  void on(PeerId from, const Read& read);
  void on(PeerId from, Write write);
  void on(PeerId from, const Compare& compare);
  void on(PeerId from, const Fetch& fetch);

  bool serves(Ticket ticket) const;
  bool would_answer(const Read& read) const;

 private:
  // Returns `refusing`.
  bool refuse_if(bool refusing, PeerId from, Ticket ticket);
  bool fenced(Ticket ticket) const;
  Found check(const Read& read) const;
  std::optional<Compared> parts_of(const Compare& compare) const;
  Fetched page(const Fetch& fetch) const;

  const Context& context_;
};

}  // namespace gyre
