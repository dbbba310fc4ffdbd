#include "node/atomic/effects.h"

#include <charconv>

#include "base/overloaded.h"

namespace gyre {
namespace {

bool has_value(const Record& version) { return version && version.view().live(); }

// A key with no version starts above every tombstone that has been purged, so that no version comes twice,
// and below every plain write that can still arrive.
Effect replace(Record& version, RecordKind kind, std::string_view value, WallTime expires,
               const Terms& terms) {
  Stamp stamp = version ? version.stamp() : Stamp{terms.horizon};
  ++stamp.step;
  version = Record(terms.key, kind, stamp, value, {expires, terms.epoch});
  return {Verdict::applied, stamp};
}

bool holds(const Condition& condition, const Record& version) {
  return condition.absent ? !has_value(version) : has_value(version) && condition.version == version.stamp();
}

Effect add(Record& version, const Increment& increment, const Terms& terms) {
  int64_t sum = 0;
  if (has_value(version)) {
    const std::string_view digits = version.view().value();
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), sum);
    if (error != std::errc() || end != digits.end()) return {Verdict::not_a_number};
  }
  if (__builtin_add_overflow(sum, increment.by, &sum)) return {Verdict::overflow};
  const WallTime expires =
      has_value(version) ? version.view().expires() : terms.table.expiry(terms.now, increment.ttl);
  return {Verdict::applied, replace(version, RecordKind::value, std::to_string(sum), expires, terms).version,
          sum};
}

}  // namespace

void expire(Record& version, const Terms& terms) {
  if (has_value(version) && version.view().expires() <= terms.now)
    replace(version, RecordKind::tombstone, {}, kNeverExpires, terms);
}

Effect apply(Record& version, const Request& request, const Terms& terms) {
  return std::visit(Overloaded{
                        [&](const Put& put) -> Effect {
                          if (!holds(put.condition, version)) return {Verdict::condition_failed};
                          return replace(version, RecordKind::value, put.value,
                                         put.expires.value_or(terms.table.expiry(terms.now, put.ttl)), terms);
                        },
                        [&](const Delete& erase) -> Effect {
                          if (!holds(erase.condition, version)) return {Verdict::condition_failed};
                          return replace(version, RecordKind::tombstone, {}, kNeverExpires, terms);
                        },
                        [&](const Increment& increment) { return add(version, increment, terms); },
                        [](const auto&) { return Effect(); },
                    },
                    request.action);
}

Reply reply_for(const Effect& effect, const Request& request) {
  const Put* put = std::get_if<Put>(&request.action);
  switch (effect.verdict) {
    case Verdict::applied:
      break;
    case Verdict::condition_failed:
      return Reply::failure(Outcome::condition_failed,
                            put != nullptr && put->condition.absent
                                ? "condition failed: the key exists"
                                : "condition failed: the key does not have that version. Get it again");
    case Verdict::not_a_number:
      return Reply::failure(Outcome::bad_request,
                            "not applied: the key's value is not a 64-bit decimal integer");
    case Verdict::too_large:
      return Reply::failure(Outcome::bad_request, "not applied: the value would be too large");
    case Verdict::overflow:
      return Reply::failure(Outcome::bad_request, "not applied: the sum would not fit in a 64-bit integer");
  }
  const bool counts = std::holds_alternative<Increment>(request.action);
  return {.result = Entry{.value = counts ? std::to_string(effect.sum) : "", .version = effect.version}};
}

}  // namespace gyre
