// What the commands print for people.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/audit.h"
#include "present/statistics.h"
#include "wire/status.h"

namespace gyre::cli {

inline constexpr std::string_view kStagedAdvice =
    "Changes are staged. `gyre plan` shows them, and `gyre commit` then carries them out.";

// In a few words: "settled", "changes staged", "moving data, 40%" or "settling".
std::string activity(const Status& status);
// The first lines of a report on the cluster, and its last.
std::string heading(const Status& status);
std::string notes_report(const Status& status);

std::string status_report(const Status& status);
std::string settings_report(const Settings& settings);
std::string tables_report(std::span<const Table> tables);
// The totals are over the indexes' fields, if they could be had.
std::string indexes_report(const Status& status, const Table& table, const std::optional<Totals>& totals);
std::string groups_report(std::span<const Figures> groups, bool grouped);
std::string plan_report(const Plan& plan, std::span<const Hop> path, uint64_t results);
std::string audit_report(const AuditSummary& summary);

}  // namespace gyre::cli
