// `gyre bench`: loads a table of its own, times a workload on it, and reports.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/session.h"

namespace gyre::cli::bench {

enum class Kind : uint8_t { read, update, insert, scan, read_modify_write };
inline constexpr auto kKindNames =
    std::to_array<std::string_view>({"read", "update", "insert", "scan", "read_modify_write"});

// Two kinds of operation, and the part of all that are of the second.
struct Mix {
  std::string_view name;
  Kind usual;
  Kind other = usual;
  double share_of_other = 0;
  bool favours_latest = false;

  bool scans() const { return usual == Kind::scan; }
};

// The first six are YCSB's core workloads (Cooper et al., SoCC 2010).
inline constexpr auto kMixes = std::to_array<Mix>({{"a", Kind::read, Kind::update, 0.5},
                                                   {"b", Kind::read, Kind::update, 0.05},
                                                   {"c", Kind::read},
                                                   {"d", Kind::read, Kind::insert, 0.05, true},
                                                   {"e", Kind::scan, Kind::insert, 0.05},
                                                   {"f", Kind::read, Kind::read_modify_write, 0.5},
                                                   {"put", Kind::update},
                                                   {"get", Kind::read}});

inline constexpr size_t kLeastValueBytes = 8;
inline constexpr uint64_t kMostRecords = 1'000'000'000'000;
inline constexpr size_t kUsualConcurrency = 48;
inline constexpr size_t kMostConcurrency = 1024;

struct Options {
  Mix mix = kMixes[0];
  bool zipfian = true;
  uint64_t records = 100'000;
  size_t value_bytes = 100;
  Duration duration = 10s;
  std::optional<uint64_t> rate;  // In a second. With none, each operation begins as another ends.
  std::optional<size_t> given_concurrency;
  uint64_t seed = 1;
  std::optional<std::string> keep;  // A table's name.

  // A fixed rate needs room to catch up after a stall, but each write under way holds its value.
  size_t concurrency() const {
    return given_concurrency.value_or(
        rate ? std::clamp(64 * kMiB / value_bytes, kUsualConcurrency, kMostConcurrency) : kUsualConcurrency);
  }
};

void run(CommonOptions common, const Options& options);

}  // namespace gyre::cli::bench
