#include "node/server/log.h"

#include <memory>
#include <utility>

#include <fmt/core.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "base/text.h"
#include "present/spelling.h"

namespace gyre {

LogSink standard_error(LogFormat format) {
  const auto logger =
      std::make_shared<spdlog::logger>("gyre", std::make_shared<spdlog::sinks::stderr_color_sink_st>());
  if (format == LogFormat::json) {
    logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
                        spdlog::pattern_time_type::utc);
  } else {
    logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$ %v");
  }
  return [logger, format](Severity severity, std::string_view line) {
    std::string quoted;
    if (format == LogFormat::json)
      append_ascii_string(quoted, is_utf8(line) ? std::string(line) : printable(line));
    const std::string_view message = format == LogFormat::json ? quoted : line;
    logger->log(severity == Severity::warning ? spdlog::level::warn : spdlog::level::info, message);
  };
}

void Log::write(Source source, Severity severity, std::string_view line, Instant now) {
  tick(now);
  const auto index = static_cast<size_t>(source);
  auto& written = written_[index];
  if (written.size() == kLinesInPeriod[index] || written.count(line) == kRepeatsInPeriod[index]) {
    ++left_out_;
    return;
  }
  written.emplace(line);
  sink_(severity, line);
}

void Log::tick(Instant now) {
  if (now < period_ends_) return;
  period_ends_ = now + kPeriod;
  written_ = {};
  if (const size_t count = std::exchange(left_out_, 0); count > 0)
    sink_(Severity::warning,
          fmt::format("left {} repeated or excess lines out of the last minute's log", count));
}

}  // namespace gyre
