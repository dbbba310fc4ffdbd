#include "tests/sim/ledger.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace gyre::sim {
namespace {

using Kind = Operation::Kind;

}  // namespace

void RegisterLedger::expect(const std::string& key) { keys_[stored(key)]; }

std::optional<Stamp> RegisterLedger::last_version(const std::string& key) const {
  return keys_.at(stored(key)).last_version;
}

void RegisterLedger::record(const Request& request, const Reply& reply, uint64_t called, uint64_t returned) {
  if (reply.outcome == Outcome::unavailable) return;
  if (const auto* page = std::get_if<Page>(&reply.result))
    return record_page(std::get<Scan>(request.action), *page, called, returned);

  Key& key = keys_.at(stored(*request.key()));
  const Entry* entry = std::get_if<Entry>(&reply.result);
  const Put* put = std::get_if<Put>(&request.action);
  const Delete* erase = std::get_if<Delete>(&request.action);
  Operation operation{Kind::write, std::nullopt, called,
                      reply.outcome == Outcome::unknown ? kNever : returned};
  if (put == nullptr && erase == nullptr) {
    operation.kind = request.writes() ? Kind::increment : Kind::read;
    if (entry != nullptr) operation.value = entry->value;
  } else if (const Condition& condition = put != nullptr ? put->condition : erase->condition) {
    operation.kind = reply.outcome == Outcome::condition_failed ? Kind::failed_swap : Kind::swap;
    if (condition.version) operation.expected = key.values.at(*condition.version);
  }
  if (put != nullptr) operation.value = put->value;
  if (entry != nullptr && operation.value)
    key.values[*(key.last_version = entry->version)] = *operation.value;

  key.history.push_back(operation);
  if (put != nullptr && put->ttl)
    key.history.push_back({Kind::swap, std::nullopt, called, kNever, put->value});
}

// A page is a read of every key that it covers, including those that it leaves out.
void RegisterLedger::record_page(const Scan& scan, const Page& page, uint64_t called, uint64_t returned) {
  const auto end = page.cursor.empty() ? keys_.end() : keys_.lower_bound(page.cursor);
  for (auto key = keys_.lower_bound(scan.cursor); key != end; ++key) {
    const auto entry = std::ranges::find(page.entries, user_key(key->first), &Entry::key);
    key->second.history.push_back({Kind::read,
                                   entry == page.entries.end() ? std::nullopt : std::optional(entry->value),
                                   called, returned});
  }
}

std::optional<std::string> RegisterLedger::fault(std::string& story) const {
  for (const auto& [name, key] : keys_) {
    if (is_linearizable(key.history)) continue;
    story = to_string(key.history);
    return fmt::format("the history of {} is not linearizable", user_key(name));
  }
  return std::nullopt;
}

void SiblingLedger::record_write(const Request& request, const std::vector<std::string>& replaced,
                                 Outcome outcome) {
  if (outcome != Outcome::done && outcome != Outcome::unknown) return;
  const Put* put = std::get_if<Put>(&request.action);
  writes_.emplace(*request.key(), Write{put != nullptr ? std::optional(put->value) : std::nullopt, replaced,
                                        outcome == Outcome::done, request.consistency == Consistency::one});
}

std::optional<std::string> SiblingLedger::fault(const std::string& key,
                                                const std::vector<std::string>& siblings,
                                                bool lost_data) const {
  std::set<std::string> possible;
  std::set<std::string> required;
  const auto [first, last] = writes_.equal_range(key);
  const auto is_sure = [&](const Write& write) { return write.acknowledged && !(write.loose && lost_data); };
  for (const auto& [name, write] : std::ranges::subrange(first, last)) {
    if (write.value) possible.insert(*write.value);
    if (write.value && is_sure(write)) required.insert(*write.value);
  }
  for (const auto& [name, write] : std::ranges::subrange(first, last)) {
    for (const std::string& value : write.replaced) {
      required.erase(value);
      if (is_sure(write)) possible.erase(value);
    }
  }
  for (const std::string& value : siblings) {
    if (possible.erase(value) == 0)
      return fmt::format("{} has the sibling {}, which was replaced or never applied", key, value);
    required.erase(value);
  }
  if (!required.empty()) return fmt::format("{} has lost the sibling {}", key, *required.begin());
  return std::nullopt;
}

}  // namespace gyre::sim
