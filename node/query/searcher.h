// A replica's part in scans, queries and aggregates. Each question costs a few milliseconds at most, and a
// turn of the loop answers only so many, so that gets and puts go on between them.
#pragma once

#include <cstddef>
#include <deque>
#include <variant>

#include "node/context.h"

namespace gyre {

class Searcher {
 public:
  explicit Searcher(const Context& context) : context_(context) {}

  void on(PeerId from, std::variant<Search, Tally> question);
  void advance();
  void end_turn();

 private:
  struct Waiting {
    PeerId from;
    Ticket ticket;
    std::variant<Search, Tally> question;
  };

  // These return nothing to refuse.
  std::optional<Message> answer(const Search& question);
  std::optional<Message> answer(const Tally& tally);

  const Context& context_;
  std::deque<Waiting> waiting_;
  size_t read_in_turn_ = 0;
};

}  // namespace gyre
