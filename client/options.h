// What the blocking client and the Asio client have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <absl/functional/any_invocable.h>

#include "wire/request.h"

namespace gyre {

enum class Routing : uint8_t {
  given,  // Through the first of the given peers that can be reached, and then stay with that one.
  ring,   // Straight to a replica. The given peers are the way in, and the last resort.
};

// For a cluster that has credentials. Left empty, the client speaks plain TCP.
struct Security {
  std::string ca_file;  // The certificates that vouch for the cluster, in PEM.
  std::string token;
};

// The parts of a request other than its action.
struct RequestOptions {
  std::string table = "default";
  std::optional<std::string> sort;
  Consistency consistency = Consistency::quorum;
  Duration timeout = kDefaultTimeout;

  Request request(Action action) const {
    return {.action = std::move(action),
            .table = table,
            .consistency = consistency,
            .timeout = timeout,
            .sort = sort};
  }
};

using OnReply = absl::AnyInvocable<void(Reply&&)>;
// Returns whether to go on.
using OnEntry = absl::AnyInvocable<bool(Entry&&)>;

// What a get found, or a write left. Null unless it was done.
inline const Entry* entry_in(const Reply& reply) { return std::get_if<Entry>(&reply.result); }
const Entry* entry_in(Reply&&) = delete;

}  // namespace gyre
