// `repair` and `verify`: every member compares its records with the other replicas', and this sums up.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "wire/request.h"

namespace gyre::cli {

struct AuditSummary {
  bool repair = false;
  size_t peers = 0;  // That saw their part through.
  uint64_t records = 0;
  uint64_t differences = 0;
  std::set<std::tuple<std::string, std::string, std::string>> examples;  // A few: table, key and any index.
  std::map<Address, std::string> unreachable;                            // And why.

  // Takes a member's last reply: its complete Findings, or its failure.
  void add(const Address& member, const Reply& reply);
  // Throws a Failure unless all replicas are known to agree. A difference counts before a missing replica.
  void require_agreement() const;
};

std::string audit_json(const AuditSummary& summary);

}  // namespace gyre::cli
