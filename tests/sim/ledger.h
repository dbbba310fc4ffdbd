// What clients were told, and whether a correct store could have told them that.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/sim/checker.h"
#include "wire/request.h"

namespace gyre::sim {

// For one table, whose keys all have one sort key. No value is written twice, unless the key is a counter.
class RegisterLedger {
 public:
  explicit RegisterLedger(TableId table = TableId::standard, Term sort = {})
      : table_(table), sort_(std::move(sort)) {}

  void expect(const std::string& key);
  void record(const Request& request, const Reply& reply, uint64_t called, uint64_t returned);
  // The last version that anyone was shown of the key.
  std::optional<Stamp> last_version(const std::string& key) const;
  // With the history in `story`.
  std::optional<std::string> fault(std::string& story) const;

 private:
  struct Key {
    History history;
    std::map<Stamp, std::string> values;
    std::optional<Stamp> last_version;
  };

  std::string stored(std::string_view key) const { return stored_key(table_, key, sort_); }
  void record_page(const Scan& scan, const Page& page, uint64_t called, uint64_t returned);

  TableId table_;
  Term sort_;
  std::map<std::string, Key> keys_;  // By stored key.
};

// For a table that keeps conflicts. No value is written twice.
class SiblingLedger {
 public:
  // `replaced` are the siblings that came with the request's context.
  void record_write(const Request& request, const std::vector<std::string>& replaced, Outcome outcome);
  // Given what a key holds once everything has healed. If a peer has lost its data, a write at consistency
  // one counts as unknown.
  std::optional<std::string> fault(const std::string& key, const std::vector<std::string>& siblings,
                                   bool lost_data) const;

 private:
  struct Write {
    std::optional<std::string> value;
    std::vector<std::string> replaced;
    bool acknowledged = false;
    bool loose = false;
  };

  std::multimap<std::string, Write> writes_;
};

}  // namespace gyre::sim
