// What a command says about the step that it took on each of its keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "node/doors/redis/writer.h"

namespace gyre::redis {

// Of one step.
enum class Form : uint8_t {
  ok,       // Or null, if it was not applied.
  applied,  // 1 or 0.
  length,
  integer_sum,
  fraction_sum,
  // These tell of what it found.
  existed,
  value,
  type,
  seconds_left,
  milliseconds_left,
  second_of_expiry,
  millisecond_of_expiry,
};

inline bool needs_clock(Form form) { return form == Form::seconds_left || form == Form::milliseconds_left; }

void say(Form form, const StepResult& result, WallTime now, Writer to);

// Puts together the reply to a command with many keys: an array of their values, a count of those that
// existed, or one OK. If any key's request fails, the reply is an error that holds for the whole command.
class Tally {
 public:
  Tally(Form form, Protocol protocol) : form_(form), protocol_(protocol) {}

  void add(const StepResult& result);
  void fail(Reply failure);
  bool failed() const { return failure_.has_value(); }
  size_t bytes() const { return values_.size(); }
  void finish(bool writes, std::string& out) const;

 private:
  Form form_;
  Protocol protocol_;
  size_t done_ = 0;
  int64_t existed_ = 0;
  std::string values_;
  std::optional<Reply> failure_;
};

}  // namespace gyre::redis
