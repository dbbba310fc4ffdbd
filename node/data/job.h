// What the flows that work on one key are given, and what they give back.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "node/context.h"
#include "storage/siblings.h"

namespace gyre {

struct Job {
  std::string key;  // A stored key.
  Consistency consistency = Consistency::quorum;
  Instant deadline;
  bool trace = false;
};

struct Result {
  Outcome outcome = Outcome::done;
  std::string error;
  Record record;
  std::vector<Hop> path;

  // The error, without what it says of the outcome.
  std::string cause() const {
    return outcome == Outcome::unknown ? error.substr(error.find(": ") + 2) : error;
  }
};

// Called exactly once, and perhaps before the call that was given it returns.
using Done = std::function<void(Result&&)>;

// The failure of a write, in the words that its outcome must have.
Result not_applied(const std::string& why);
Result outcome_unknown(const std::string& why);
Result table_was_dropped();

// Its value, or its siblings.
Values values_in(const Entry& entry);

// These answer a get and a write. Whatever has expired by `now` is left out.
Reply reply_to_get(Result&& result, WallTime now);
Reply reply_to_write(Result&& result);

}  // namespace gyre
