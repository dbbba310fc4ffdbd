// The values of one key in a table that keeps conflicts, as a dotted version vector set (Almeida, Baquero,
// Gonçalves, Preguiça and Fonte, 2014). Each value has a dot that names its write. The vector sums up the
// writes that are known, so a value that it covers and that is not here has been replaced.
//
//     siblings (4) | actors (4) | { actor (8) | counter (8) }... |
//     { actor (8) | counter (8) | expires (8) | length (4) | value }...
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <absl/container/inlined_vector.h>

#include "base/time.h"
#include "storage/record.h"

namespace gyre {

struct Dot {
  uint64_t actor = 0;
  uint64_t counter = 0;

  auto operator<=>(const Dot&) const = default;
};

// For each actor, the counter up to which all its writes of this key are known.
using VersionVector = std::map<uint64_t, uint64_t>;

// Borrows its values.
struct Siblings {
  struct Value {
    std::string_view bytes;
    WallTime expires = kNeverExpires;
  };

  VersionVector known;
  std::map<Dot, Value> values;
  Epoch written = 0;

  static Siblings of(RecordView record);
  // Empty for no record.
  static Siblings of(const Record& record) { return record ? of(record.view()) : Siblings(); }
  // Its stamp is a hash of the contents: equal for equal siblings, but no order.
  Record to_record(std::string_view key) const;

  // Keeps each value unless the other side has replaced it. The vector then takes in the values' own dots.
  // So a new write, whose vector is only its writer's context, may be joined only where all earlier writes
  // of its actor are known.
  void join(const Siblings& other);
  void drop_expired(WallTime now);
  size_t bytes() const;
};

using Values = absl::InlinedVector<std::string_view, 1>;
// Its value, or its siblings, whether or not they have expired.
Values values_of(RecordView record);

// What a replica holds after it has seen both versions of a key. Either may be no record.
Record merge(const Record& a, const Record& b);

// The text that a reader hands back with its write. It is refused for any other key.
std::string context_text(std::string_view key, const VersionVector& known);
std::optional<VersionVector> parse_context(std::string_view key, std::string_view text);

}  // namespace gyre
