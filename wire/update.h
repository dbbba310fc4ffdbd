// Several steps on one key, which take effect together or not at all. Each sees what those before it did.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "storage/stamp.h"

namespace gyre {

inline constexpr size_t kMaxSteps = 1024;

struct Step {
  enum class Verb : uint8_t {
    look,
    set,
    erase,
    append,
    add,           // A 64-bit decimal integer.
    add_fraction,  // Any finite number.
    expire,        // Changes only the expiry. One that has passed deletes the key.
  };
  // The step is skipped unless all of its guards hold.
  enum Guard : uint8_t {
    absent = 1,
    present = 2,
    lasting = 4,  // The value has no expiry.
    expiring = 8,
    later = 16,  // The new expiry is later than the old.
    sooner = 32,
  };

  Verb verb{};
  std::string operand;
  uint8_t guards = 0;
  bool fetch = false;  // The result is to have the value that the step found.
  // The new expiry, for `set` and `expire`: one of these, or else the table's.
  std::optional<Duration> ttl;
  std::optional<WallTime> expires;
  bool keep_expiry = false;
};

struct Update {
  std::string key;
  std::vector<Step> steps;
};

// A step that is not applied changes nothing, and the others go on.
enum class Verdict : uint8_t { applied, condition_failed, not_a_number, overflow, too_large };

struct StepResult {
  Verdict verdict{};
  // What it found.
  bool existed = false;
  std::string value;
  WallTime expires = kNeverExpires;
  // What it left.
  uint64_t bytes = 0;
  std::string sum;
};

struct Updated {
  std::vector<StepResult> results;
  WallTime now;  // By the cluster's clock.
};

// What became of one conditional write, increment or update.
struct Effect {
  Verdict verdict{};
  Stamp version;
  int64_t sum = 0;
  Updated updated;
};

}  // namespace gyre
