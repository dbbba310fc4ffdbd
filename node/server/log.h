// A peer's log, on standard error. Whatever goes wrong, it grows by no more than a few lines a second.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "base/time.h"
#include "node/host.h"
#include "node/server/server.h"

namespace gyre {

using LogSink = std::function<void(Severity, std::string_view line)>;

LogSink standard_error(LogFormat format);

// What strangers can cause has an allowance of its own, so that they cannot crowd out the cluster's news, or
// the faults of the links that this peer has dialled.
enum class Source : uint8_t { cluster, connection, link };

class Log {
 public:
  static constexpr Duration kPeriod = 1min;
  static constexpr auto kLinesInPeriod = std::to_array<size_t>({200, 10, 50});  // By source.
  // A peer may well die twice in a minute. A caller that is refused will be refused again.
  static constexpr auto kRepeatsInPeriod = std::to_array<size_t>({10, 1, 1});

  explicit Log(LogSink sink) : sink_(std::move(sink)) {}

  void write(Source source, Severity severity, std::string_view line, Instant now);
  // At the end of each period, it says how many lines it left out.
  void tick(Instant now);

 private:
  LogSink sink_;
  std::array<std::multiset<std::string, std::less<>>, 3> written_;  // In this period, by source.
  size_t left_out_ = 0;
  Instant period_ends_{};
};

}  // namespace gyre
