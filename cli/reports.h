// What the commands about the cluster print for people.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/audit.h"
#include "wire/status.h"

namespace gyre::cli {

// In a few words: "settled", "moving data, 40%" or "settling".
std::string activity(const Status& status);

std::string status_report(const Status& status);
std::string ring_report(const Status& status);
std::string location_report(const Status& status, std::string_view stored);
std::string settings_report(const Settings& settings);
std::string tables_report(std::span<const Table> tables);
std::string audit_report(const AuditSummary& summary);

}  // namespace gyre::cli
