// The requests of a batch or a load that are under way. They run side by side, except that those for one
// record run in order, and they leave in the order in which they came.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "wire/request.h"
#include "wire/subject.h"

namespace gyre::http {

class Window {
 public:
  struct Slot {
    uint64_t line = 0;
    std::string key;
    Subject subject = 0;
    bool has_value = false;  // Its reply is to show one.
    bool reads = false;
    size_t bytes = 0;
    std::optional<Reply> reply;
  };

  bool admits(const Request& request) const;
  // Returns the ticket for `answer`.
  uint64_t add(const Request& request, uint64_t line);
  void answer(uint64_t ticket, Reply reply);

  bool empty() const { return slots_.empty(); }
  bool front_is_answered() const { return !empty() && slots_.front().reply; }
  Slot take_front();

  size_t bytes() const { return bytes_; }

 private:
  std::deque<Slot> slots_;
  uint64_t taken_ = 0;
  size_t reads_ = 0;
  size_t bytes_ = 0;
};

}  // namespace gyre::http
