#include "node/data/job.h"

#include <utility>

#include "storage/siblings.h"

namespace gyre {
namespace {

std::optional<Entry> entry_of(RecordView record, WallTime now) {
  if (record.kind() != RecordKind::siblings) {
    if (!record.live() || record.expires() <= now) return std::nullopt;
    return Entry{
        .value = std::string(record.value()), .version = record.stamp(), .expires = record.expires()};
  }
  Siblings siblings = Siblings::of(record);
  siblings.drop_expired(now);
  if (siblings.values.empty()) return std::nullopt;
  Entry entry{.value = std::string(siblings.values.begin()->second.bytes),
              .version = record.stamp(),
              .expires = WallTime(),
              .context = context_text(record.key(), siblings.known)};
  for (const auto& [dot, value] : siblings.values) {
    entry.siblings.emplace_back(value.bytes);
    entry.sibling_expiries.push_back(value.expires);
    entry.expires = std::max(entry.expires, value.expires);
  }
  return entry;
}

}  // namespace

Result not_applied(const std::string& why) { return {Outcome::unavailable, "not applied: " + why}; }
Result outcome_unknown(const std::string& why) { return {Outcome::unknown, "outcome unknown: " + why}; }
Result table_was_dropped() { return {Outcome::bad_request, "the table has been dropped"}; }

Values values_in(const Entry& entry) {
  return entry.siblings.empty() ? Values{entry.value} : Values(entry.siblings.begin(), entry.siblings.end());
}

Reply reply_to_get(Result result, WallTime now) {
  Reply reply{result.outcome, std::move(result.error), {}, std::move(result.path)};
  if (result.outcome != Outcome::done) return reply;
  if (std::optional<Entry> entry = result.record ? entry_of(result.record.view(), now) : std::nullopt) {
    entry->sort = sort_part(result.record.key());
    reply.result = std::move(*entry);
  } else {
    reply.outcome = Outcome::not_found;
    reply.error = "no such key";
  }
  return reply;
}

Reply reply_to_write(Result result) {
  Reply reply{result.outcome, std::move(result.error), {}, std::move(result.path)};
  if (result.outcome == Outcome::done)
    reply.result = Entry{.version = result.record.stamp(), .sort = Term(sort_part(result.record.key()))};
  return reply;
}

}  // namespace gyre
