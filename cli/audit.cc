#include "cli/audit.h"

#include <future>
#include <list>
#include <random>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/reports.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

constexpr size_t kMaxExamples = 10;

struct Auditor {
  Address address;
  Client client;
  std::future<Reply> reply;
};

uint64_t fresh_id() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(1)(entropy);
}

AuditSummary audit(const std::vector<Address>& members, bool repair, const CommonOptions& options) {
  const std::optional<Duration>& timeout = options.timeout;
  const Request request{Audit{fresh_id(), repair}};
  std::list<Auditor> busy;
  for (const Address& member : members)
    busy.push_back({member, Client({member}, Routing::given, options.security)});
  AuditSummary summary{repair};
  Progress progress;
  for (const Instant start = steady_now();; std::this_thread::sleep_for(kPollInterval)) {
    // Side by side, since a member gives up if it is not asked while the CLI waits for others that hang.
    for (Auditor& auditor : busy) {
      auditor.reply = std::async(std::launch::async, [&] { return auditor.client.send(request); });
    }
    double left = 0;
    busy.remove_if([&](Auditor& auditor) {
      const Reply reply = auditor.reply.get();
      if (reply.outcome == Outcome::not_allowed) throw Failure(reply.outcome, reply.error);
      if (const auto* findings = std::get_if<Findings>(&reply.result);
          findings != nullptr && !findings->done) {
        left += 1 - findings->progress;
        return false;
      }
      const bool answered = auditor.client.peer().has_value();
      summary.add(auditor.address, answered ? reply : Reply::failure(reply.outcome, "it does not answer"));
      return true;
    });
    if (busy.empty()) return summary;

    const std::string done = format_progress(1 - left / static_cast<double>(members.size()));
    if (timeout && steady_now() - start > *timeout) {
      throw Failure(Outcome::unavailable,
                    fmt::format("stopped after {}, at {}. Give a longer --timeout, or none.",
                                format_duration(*timeout), done));
    }
    progress.show(fmt::format("{} replicas, {}", repair ? "syncing" : "comparing", done));
  }
}

}  // namespace

void AuditSummary::add(const Address& member, const Reply& reply) {
  const auto* findings = std::get_if<Findings>(&reply.result);
  if (findings == nullptr) {
    unreachable[member] = reply.error;
    return;
  }
  ++peers;
  records += findings->records;
  differences += findings->differences;
  for (const Findings::Example& example : findings->examples) {
    if (examples.size() < kMaxExamples) examples.emplace(example.table, example.key, example.index);
  }
  for (const Address& replica : findings->unreachable) {
    unreachable.try_emplace(replica, member + " could not compare with it");
  }
}

void AuditSummary::require_agreement() const {
  if (!repair && differences > 0) {
    throw Failure(Outcome::failed,
                  "the replicas differ. They heal by themselves, or now with `gyre repair`.");
  }
  if (unreachable.empty()) return;
  throw Failure(Outcome::unavailable,
                fmt::format("{} left out. See `gyre status`, and try again once every member is up.",
                            counted(unreachable.size(), "peer was", "peers were")));
}

std::string audit_json(const AuditSummary& summary) {
  Json object = {{"peers", summary.peers},
                 {"records", summary.records},
                 {"differences", summary.differences},
                 {"examples", Json::array()},
                 {"unreachable", Json::array()}};
  for (const auto& [table, key, index] : summary.examples) {
    Json& example = object["examples"].emplace_back(Json{{"table", table}});
    set_bytes(example, "key", key);
    if (!index.empty()) example["index"] = index;
  }
  for (const auto& [address, why] : summary.unreachable) object["unreachable"].push_back(address);
  return json_line(object);
}

void run_audit(const CommonOptions& options, bool repair) {
  const AuditSummary summary = audit(addresses_to_ask(Session(options).inspect()), repair, options);
  print(options.json ? audit_json(summary) : audit_report(summary));
  summary.require_agreement();
}

}  // namespace gyre::cli
