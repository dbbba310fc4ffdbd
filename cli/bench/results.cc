#include "cli/bench/results.h"

#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/failure.h"
#include "cli/tabulate.h"
#include "present/json.h"
#include "present/outcome_names.h"
#include "present/overview.h"

namespace gyre::cli::bench {
namespace {

constexpr auto kPercentiles = std::to_array<std::pair<const char*, double>>(
    {{"p50_ms", 0.5}, {"p90_ms", 0.9}, {"p99_ms", 0.99}, {"p999_ms", 0.999}});

std::string name_of(Kind kind) { return std::string(kKindNames[static_cast<size_t>(kind)]); }
std::string name_of(Outcome outcome) { return kOutcomeNames[static_cast<size_t>(outcome)]; }
std::string_view distribution_of(const Options& options) { return options.zipfian ? "zipfian" : "uniform"; }

double millis(Duration duration) { return std::chrono::duration<double, std::milli>(duration).count(); }

}  // namespace

void Results::add(Kind kind, Duration ended, Duration latency, const Reply& reply) {
  while (std::ssize(past_seconds_) < ended / 1s) {
    past_seconds_.push_back(this_second());
    this_second_ = {};
    failed_this_second_ = 0;
  }
  for (Times* times : {&all_, &by_kind_[kind], &this_second_}) times->add(latency);
  if (reply.outcome == Outcome::done) return;
  ++failed_this_second_;
  Error& error = errors_[reply.outcome];
  if (error.count++ == 0) error.first = reply.error;
}

uint64_t Results::failed() const {
  uint64_t sum = 0;
  for (const auto& [outcome, error] : errors_) sum += error.count;
  return sum;
}

Results::Second Results::this_second() const {
  return {this_second_.count(), failed_this_second_, this_second_.quantile(0.99), this_second_.most()};
}

std::vector<Results::Second> Results::series() const {
  std::vector<Second> series = past_seconds_;
  if (this_second_.count() > 0) series.push_back(this_second());
  return series;
}

double Results::per_second(const Times& times) const {
  return times.count() > 0 ? std::round(static_cast<double>(times.count()) / seconds(elapsed)) : 0;
}

void Results::require_no_errors() const {
  if (errors_.empty()) return;
  std::string message = fmt::format("{} of {} failed.", format_count(failed()),
                                    counted(all_.count(), "operation", "operations"));
  for (const auto& [outcome, error] : errors_)
    message += fmt::format("\n{} {}, such as: {}", format_count(error.count), name_of(outcome), error.first);
  throw Failure(Outcome::failed, message);
}

std::string Results::text(const Options& options) const {
  std::string text = loading ? fmt::format("Loaded {} in {:.1f} s.\n",
                                           counted(options.records, "record", "records"), seconds(*loading))
                             : "";
  if (all_.count() == 0) return text;
  const std::string pace = options.rate ? fmt::format("{} a second", format_count(*options.rate))
                                        : fmt::format("{} at a time", options.concurrency());
  text +=
      fmt::format("Workload {} on {} {} keys with values of {}, {}, for {:.1f} s{}:\n\n", options.mix.name,
                  format_count(options.records), distribution_of(options), format_bytes(options.value_bytes),
                  pace, seconds(elapsed), interrupted ? " until it was interrupted" : "");

  std::vector<Row> rows = {{"KIND", "COUNT", "A SECOND", "P50 MS", "P90 MS", "P99 MS", "P99.9 MS", "MAX MS"}};
  const auto add_row = [&](const std::string& name, const Times& times) {
    Row& row = rows.emplace_back(
        Row{name, format_count(times.count()), format_count(static_cast<uint64_t>(per_second(times)))});
    for (const auto& [field, share] : kPercentiles)
      row.push_back(fmt::format("{:.2f}", millis(times.quantile(share))));
    row.push_back(fmt::format("{:.2f}", millis(times.most())));
  };
  for (const auto& [kind, times] : by_kind_) add_row(name_of(kind), times);
  if (by_kind_.size() > 1) add_row("all", all_);
  text += tabulate("<>>>>>>>", rows);

  if (unsent > 0)
    text += fmt::format("\nIt fell behind the rate: {} never begun.\n",
                        counted(unsent, "operation was", "operations were"));
  if (stale > 0)
    text += fmt::format("\n{} a record that its replica lacked.\n",
                        counted(stale, "read missed", "reads missed"));
  return text;
}

std::string Results::json(const Options& options) const {
  const auto figures = [&](const Times& times) {
    Json object = {{"operations", times.count()}, {"per_second", per_second(times)}};
    for (const auto& [field, share] : kPercentiles) object[field] = millis(times.quantile(share));
    object["max_ms"] = millis(times.most());
    return object;
  };
  Json report = {{"workload", options.mix.name},
                 {"distribution", distribution_of(options)},
                 {"records", options.records},
                 {"value_bytes", options.value_bytes},
                 {"concurrency", options.concurrency()},
                 {"rate", options.rate ? Json(*options.rate) : Json()},
                 {"seed", options.seed},
                 {"load_seconds", loading ? Json(seconds(*loading)) : Json()},
                 {"seconds", seconds(elapsed)},
                 {"interrupted", interrupted}};
  report.update(figures(all_));
  report.update({{"failed", failed()},
                 {"errors", Json::object()},
                 {"unsent", unsent},
                 {"stale", stale},
                 {"kinds", Json::object()},
                 {"series", Json::array()}});
  for (const auto& [outcome, error] : errors_) report["errors"][name_of(outcome)] = error.count;
  for (const auto& [kind, times] : by_kind_) report["kinds"][name_of(kind)] = figures(times);
  for (size_t number = 0; const Second& second : series()) {
    report["series"].push_back({{"second", number++},
                                {"operations", second.operations},
                                {"failed", second.failed},
                                {"p99_ms", millis(second.p99)},
                                {"max_ms", millis(second.most)}});
  }
  return json_line(report);
}

}  // namespace gyre::cli::bench
