// One request, from when a client takes it until its reply is handed over.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/guide.h"

namespace gyre::client {

// A peer answers by the timeout, and its own account of a failure is worth a short wait.
inline constexpr Duration kGrace = 1s;

struct Call {
  Request request;
  OnReply on_reply;  // Null if the client is asking for its own sake.

  std::optional<size_t> subject;  // A hash of the record that it concerns.
  std::unique_ptr<Call> behind;   // The next call with that subject.

  Instant deadline;     // The timeout and the grace.
  Instant since;        // When it was given to its present peer.
  Duration patience{};  // For how long that peer may be silent before another is considered.
  std::vector<ContactId> tried;
  std::vector<std::string> causes;  // Of the failures to get any answer.
  bool denied = false;              // One of them was a want of credentials or trust.

  Reply reply;
  std::optional<ContactId> answered_by;
};

using CallPtr = std::unique_ptr<Call>;

}  // namespace gyre::client
