#include "node/data/job.h"

#include <utility>

#include "storage/siblings.h"

namespace gyre {
namespace {

// Returns whether any has yet to expire.
bool show_siblings(RecordView record, WallTime now, Entry& entry) {
  Siblings siblings = Siblings::of(record);
  siblings.drop_expired(now);
  if (siblings.values.empty()) return false;
  entry.value = siblings.values.begin()->second.bytes;
  entry.expires = WallTime();
  entry.context = context_text(record.key(), siblings.known);
  for (const auto& [dot, value] : siblings.values) {
    entry.siblings.emplace_back(value.bytes);
    entry.sibling_expiries.push_back(value.expires);
    entry.expires = std::max(entry.expires, value.expires);
  }
  return true;
}

bool show_value(RecordView record, WallTime now, Entry& entry) {
  entry.expires = record.expires();
  if (!record.live() || entry.expires <= now) return false;
  entry.value = std::string(record.value());
  return true;
}

Reply reply_for(Result& result) {
  if (result.outcome != Outcome::done)
    return {result.outcome, std::move(result.error), {}, std::move(result.path)};
  return {.path = std::move(result.path)};
}

Entry& add_entry(RecordView record, Reply& reply) {
  Entry& entry = reply.result.emplace<Entry>();
  entry.version = record.stamp();
  if (const std::string_view sort = sort_part(record.key()); !sort.empty()) entry.sort = sort;
  return entry;
}

}  // namespace

Result not_applied(const std::string& why) { return {Outcome::unavailable, "not applied: " + why}; }
Result outcome_unknown(const std::string& why) { return {Outcome::unknown, "outcome unknown: " + why}; }
Result table_was_dropped() { return {Outcome::bad_request, "the table has been dropped"}; }

Values values_in(const Entry& entry) {
  return entry.siblings.empty() ? Values{entry.value} : Values(entry.siblings.begin(), entry.siblings.end());
}

Reply reply_to_get(Result&& result, WallTime now) {
  Reply reply = reply_for(result);
  if (result.outcome != Outcome::done) return reply;
  if (result.record) {
    const RecordView record = result.record.view();
    const auto show = record.kind() == RecordKind::siblings ? show_siblings : show_value;
    if (show(record, now, add_entry(record, reply))) return reply;
  }
  reply.outcome = Outcome::not_found;
  reply.error = "no such key";
  reply.result = {};
  return reply;
}

Reply reply_to_write(Result&& result) {
  Reply reply = reply_for(result);
  if (result.outcome == Outcome::done) add_entry(result.record.view(), reply);
  return reply;
}

}  // namespace gyre
