// One timed load, apart from the way in that it takes: which requests to make, whether their replies are
// right, and how long they took. Any wrong reply fails the test case.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/quantiles.h"
#include "base/random.h"
#include "bench/load/dataset.h"
#include "client/clock.h"

namespace gyre::test::load {

enum class Verb : uint8_t {
  get,
  put,
  put_expiring,  // In an hour.
  put_if_absent,
  increment,
  erase,
  walk,        // The next page of the table, from its start again once it ends. It takes one caller.
  scan_range,  // A group's worth of records, from this one's key on.
  scan_key,    // This record's group, in a table with sort keys.
  query,       // This record's group, by its customer.
  aggregate,   // Counts the cheap records, and adds up their prices, by region.
};

inline bool stores(Verb verb) {
  return verb == Verb::put || verb == Verb::put_expiring || verb == Verb::put_if_absent;
}
inline bool writes(Verb verb) { return stores(verb) || verb == Verb::increment || verb == Verb::erase; }

// bench/surveyor/load.py describes each.
struct Order {
  explicit Order(const std::string& json);

  std::string way;
  std::string path;
  std::vector<uint16_t> ports;
  bool waits;
  std::string table;
  bool sorted;
  size_t siblings;
  Verb verb;
  double share_of_puts;
  uint64_t first;
  uint64_t count;
  bool once;
  size_t callers;
  size_t depth;
  uint32_t page;
  double seconds;
  size_t value_bytes;
  uint64_t data_seed;
  uint64_t choice_seed;
};

struct Step {
  Verb verb{};
  uint64_t record = 0;
};

// The requests that one caller sends before it waits.
struct Round {
  std::vector<Step> steps;
  Instant began;
};

class Run {
 public:
  explicit Run(Order given);

  // Returns false once there is to be no other. The clock starts with the first.
  bool begin(Round& round);
  void end(const Round& round);
  std::string figures_json() const;

  std::string key(const Step& step) const;
  // Where a walk goes on, in the spelling of the way in. Empty at the start.
  const std::string& cursor() const { return cursor_; }

  // Each takes what a request that succeeded gave. A cursor is empty at the end.
  void check_values(const Step& step, std::span<const std::string_view> values, Quotes quotes,
                    std::string_view cursor = "");
  void check_keys(std::span<const std::string_view> keys, std::string_view cursor);
  void check_count(uint64_t cheap_records);
  // The bytes that the CLI and HTTP give alike: a value, a sum, or JSON lines.
  void check_text(const Step& step, std::string_view text, std::string_view cursor = "");

  const Order order;
  Dataset data;

 private:
  void walked(size_t records, std::string_view cursor);

  Random random_;
  uint64_t cheap_records_ = 0;
  uint64_t begun_ = 0;
  uint64_t done_ = 0;  // Records, for a walk or an aggregate, and otherwise requests.
  uint64_t walked_ = 0;
  std::string cursor_;
  Instant start_;
  Instant last_end_;
  Quantiles<128> times_;
};

// What follows the first `label`, up to the next `end`. Empty if there is no such label.
std::string_view text_after(std::string_view text, std::string_view label, char end);

}  // namespace gyre::test::load
