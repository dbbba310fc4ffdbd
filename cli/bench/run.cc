// A benchmark writes only to a table that it made itself: one with a random name, which it drops, or a kept
// one, which it knows by a record that describes the others.
#include <random>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/bench/driver.h"
#include "cli/bench/records.h"
#include "cli/failure.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/view/terminal.h"
#include "present/overview.h"

namespace gyre::cli::bench {
namespace {

// Both sort before every record's key, so no scan meets them.
constexpr const char* kShapeKey = "bench:shape";
constexpr const char* kRunsKey = "bench:runs";  // It exists once all records are loaded.
constexpr Duration kLoadTimeout = 30s;

std::string shape_of(const Options& options) {
  return fmt::format("--records {} --value-size {}B, {} workload e", options.records, options.value_bytes,
                     options.mix.scans() ? "for" : "not for");
}

std::optional<std::string> value_at(Session& session, const std::string& key) {
  const Reply reply = session.send(Get{key});
  return reply.outcome == Outcome::not_found ? std::nullopt : std::optional(result_of<Entry>(reply).value);
}

std::invalid_argument not_ours(const std::string& table) {
  return std::invalid_argument(
      fmt::format("the table '{}' was not made by `gyre bench`, so it is left alone. Give --keep a new name.",
                  printable(table)));
}

void create_table(Session& session, const std::string& name, const Options& options) {
  result_of<Status>(session.send(
      options.mix.scans() ? CreateTable{.partitioning = Partitioning::range, .split_at = Records::borders()}
                          : CreateTable{}));
  // Creating a table that exists succeeds, and a peer that lags may not have known of it.
  session.scan({.limit = 1, .keys_only = true}, [&](const Page& page, std::span<const Hop>) {
    if (!page.entries.empty()) throw not_ours(name);
  });
  result_of<Entry>(session.send(Put{kShapeKey, shape_of(options)}));
}

void check_table(Session& session, const std::string& name, const Options& options) {
  const bool has_sort_keys = find_table(session.inspect(), name).sort_key != SortKey::none;
  const std::optional<std::string> shape = has_sort_keys ? std::nullopt : value_at(session, kShapeKey);
  if (!shape) throw not_ours(name);
  if (*shape != shape_of(options)) {
    throw std::invalid_argument(fmt::format(
        "the table '{}' was loaded with {}. Give the same, or another name.", name, printable(*shape)));
  }
}

// Returns how long it took.
Duration load(const CommonOptions& common, const Options& options) {
  const Instant start = steady_now();
  const RequestOptions how{.table = common.table, .timeout = common.timeout.value_or(kLoadTimeout)};
  const Records records(options.value_bytes);
  Client client(common.addresses(), Routing::ring, common.security);
  Meter meter;
  for (uint64_t number = 0; number < options.records; ++number) {
    if (interrupted()) throw Failure(Outcome::failed, "interrupted while loading");
    const std::string key = Records::key(number);
    client.submit(how.request(Put{key, records.value(key, 0)}),
                  [](Reply&& reply) { result_of<Entry>(reply); });
    meter.count(number, static_cast<double>(number) / static_cast<double>(options.records));
  }
  client.wait();
  return steady_now() - start;
}

void measure(Session& session, const CommonOptions& common, const Options& options) {
  std::optional<Duration> loading;
  if (!value_at(session, kRunsKey)) loading = load(common, options);
  // Each run inserts records of its own.
  const uint64_t run = std::stoull(result_of<Entry>(session.send(Increment{kRunsKey})).value);
  Results results = drive(common, options, run * kMostRecords);
  results.loading = loading;
  print(common.json ? results.json(options) : results.text(options));
  results.require_no_errors();
}

// Returns whether it is gone.
bool drop_table(Session& session, const std::string& name) {
  const Reply reply = session.send(DropTable{});
  // It is refused only if it was never made.
  if (reply.outcome == Outcome::done || reply.outcome == Outcome::bad_request) return true;
  if (reply.outcome != Outcome::not_allowed)
    remark(fmt::format("gyre: run `gyre table drop {}`, since that failed: {}", name, reply.error));
  return false;
}

}  // namespace

void run(CommonOptions common, const Options& options) {
  std::random_device entropy;
  common.table = options.keep.value_or(fmt::format("bench-{:08x}{:08x}", entropy(), entropy()));
  CommonOptions at_quorum = common;
  at_quorum.consistency = Consistency::quorum;
  Session session(at_quorum);
  const bool exists = session.inspect().state->table_named(common.table) != nullptr;
  catch_interrupts();
  if (options.keep) {
    (exists ? check_table : create_table)(session, common.table, options);
    return measure(session, common, options);
  }
  try {
    create_table(session, common.table, options);
    measure(session, common, options);
  } catch (...) {
    drop_table(session, common.table);
    throw;
  }
  if (!drop_table(session, common.table))
    throw Failure(Outcome::failed, "the benchmark's table is left behind");
}

}  // namespace gyre::cli::bench
