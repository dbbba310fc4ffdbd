#include "node/atomic/effects.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/overloaded.h"

namespace gyre {
namespace {

constexpr size_t kMaxIntegerBytes = 20;
constexpr size_t kMaxFractionBytes = 5 * kKiB;  // Enough for any long double, written out in full.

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

Verdict add_integers(std::string_view value, std::optional<int64_t> by, int64_t& sum) {
  const std::optional<int64_t> start = parse_integer(value);
  if (!start || !by) return Verdict::not_a_number;
  return __builtin_add_overflow(*start, *by, &sum) ? Verdict::overflow : Verdict::applied;
}

// To 17 places and with no exponent, which hides the rounding errors of sums such as 0.1 + 0.2.
Verdict add_fractions(std::string_view value, std::optional<long double> by, std::string& sum) {
  const std::optional<long double> start = parse_fraction(value);
  if (!start || !by) return Verdict::not_a_number;
  if (!std::isfinite(*start + *by)) return Verdict::overflow;
  std::array<char, kMaxFractionBytes> digits{};
  sum.assign(digits.data(),
             std::to_chars(digits.begin(), digits.end(), *start + *by, std::chars_format::fixed, 17).ptr);
  sum.erase(sum.find_last_not_of('0') + 1);
  if (sum.ends_with('.')) sum.pop_back();
  if (sum == "-0") sum.erase(0, 1);
  return Verdict::applied;
}

Effect add(Record& version, const Increment& increment, const Terms& terms) {
  int64_t sum = 0;
  const Verdict verdict = add_integers(has_value(version) ? version.view().value() : "0", increment.by, sum);
  if (verdict != Verdict::applied) return {verdict};
  const WallTime expires =
      has_value(version) ? version.view().expires() : terms.table.expiry(terms.now, increment.ttl);
  return {Verdict::applied, replace(version, RecordKind::value, std::to_string(sum), expires, terms).version,
          sum};
}

// What a key holds, between the steps of an update.
struct Contents {
  bool exists = false;
  std::string_view value;
  WallTime expires = kNeverExpires;

  bool operator==(const Contents&) const = default;
};

bool guards_hold(uint8_t guards, const Contents& found, WallTime new_expiry) {
  const int holding = (found.exists ? Step::present : Step::absent) |
                      (found.expires == kNeverExpires ? Step::lasting : Step::expiring) |
                      (new_expiry > found.expires ? Step::later : 0) |
                      (new_expiry < found.expires ? Step::sooner : 0);
  return (guards & ~holding) == 0;
}

// A value that is not the step's own operand is built in `scratch`.
Verdict take_step(const Step& step, const Terms& terms, Contents& key, std::string& scratch) {
  using enum Step::Verb;
  const bool keeps_expiry = step.keep_expiry || (step.verb != set && step.verb != expire);
  const WallTime expires = key.exists && keeps_expiry
                               ? key.expires
                               : step.expires.value_or(terms.table.expiry(terms.now, step.ttl));
  if (!guards_hold(step.guards, key, expires)) return Verdict::condition_failed;

  const std::string_view number = key.exists ? key.value : "0";
  switch (step.verb) {
    case look:
      return Verdict::applied;
    case erase:
      key = {};
      return Verdict::applied;
    case expire:
      if (!key.exists) return Verdict::condition_failed;
      break;
    case set:
      key.value = step.operand;
      break;
    case append:
      if (key.value.size() + step.operand.size() > kMaxValueBytes) return Verdict::too_large;
      if (key.value.data() != scratch.data()) scratch = key.value;
      key.value = scratch += step.operand;
      break;
    case Step::Verb::add: {
      int64_t sum = 0;
      if (const Verdict verdict = add_integers(number, parse_integer(step.operand), sum);
          verdict != Verdict::applied)
        return verdict;
      key.value = scratch = std::to_string(sum);
      break;
    }
    case add_fraction:
      if (const Verdict verdict = add_fractions(number, parse_fraction(step.operand), scratch);
          verdict != Verdict::applied)
        return verdict;
      key.value = scratch;
      break;
  }
  key = expires > terms.now ? Contents{true, key.value, expires} : Contents();
  return Verdict::applied;
}

Effect take_steps(Record& version, const Update& update, const Terms& terms) {
  const Contents before =
      has_value(version) ? Contents{true, version.view().value(), version.view().expires()} : Contents();
  Contents key = before;
  std::string scratch;
  size_t fetched = 0;
  Effect effect{.updated = {.now = terms.now}};
  for (const Step& step : update.steps) {
    StepResult result{.existed = key.exists, .expires = key.expires};
    if (step.fetch) {
      fetched += key.value.size();
      if (fetched > kMaxValueBytes) return {Verdict::too_large};
      result.value = key.value;
    }
    result.verdict = take_step(step, terms, key, scratch);
    result.bytes = key.value.size();
    const bool adds = step.verb == Step::Verb::add || step.verb == Step::Verb::add_fraction;
    if (adds && result.verdict == Verdict::applied) result.sum = scratch;
    effect.updated.results.push_back(std::move(result));
  }
  if (key != before)
    replace(version, key.exists ? RecordKind::value : RecordKind::tombstone, key.value, key.expires, terms);
  effect.version = version.stamp();
  return effect;
}

}  // namespace

void expire(Record& version, const Terms& terms) {
  if (has_value(version) && version.view().expires() <= terms.now)
    replace(version, RecordKind::tombstone, {}, kNeverExpires, terms);
}

Effect apply(Record& version, const Request& request, const Terms& terms) {
  Effect effect =
      std::visit(Overloaded{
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
                     [&](const Update& update) { return take_steps(version, update, terms); },
                     [](const auto&) { return Effect(); },
                 },
                 request.action);
  expire(version, terms);  // A put may name a time that has passed.
  return effect;
}

size_t largest_effect(const Request& request) {
  const Update* update = std::get_if<Update>(&request.action);
  if (update == nullptr) return sizeof(Effect);
  size_t bytes = sizeof(Effect) + (std::ranges::any_of(update->steps, &Step::fetch) ? kMaxValueBytes : 0);
  for (const Step& step : update->steps)
    bytes += sizeof(StepResult) + (step.verb == Step::Verb::add_fraction ? kMaxFractionBytes : 0);
  return bytes;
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
      return Reply::failure(
          Outcome::bad_request,
          "not applied: the values that one update or transaction reads have at most 8 MiB in all");
    case Verdict::overflow:
      return Reply::failure(Outcome::bad_request, "not applied: the sum would not fit in a 64-bit integer");
  }
  if (std::holds_alternative<Update>(request.action)) return {.result = effect.updated};
  const bool counts = std::holds_alternative<Increment>(request.action);
  return {.result = Entry{.value = counts ? std::to_string(effect.sum) : "", .version = effect.version}};
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t number = 0;
  if (text.size() > kMaxIntegerBytes) return std::nullopt;
  std::from_chars(text.begin(), text.end(), number);
  return std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

std::optional<long double> parse_fraction(std::string_view text) {
  if (text.empty() || text.size() >= kMaxFractionBytes || std::isspace(static_cast<uint8_t>(text[0])) != 0)
    return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const long double number = std::strtold(terminated.c_str(), &end);
  const bool out_of_range = errno == ERANGE && (std::isinf(number) || number == 0);
  if (end != terminated.c_str() + terminated.size() || out_of_range || std::isnan(number))
    return std::nullopt;
  return number;
}

}  // namespace gyre
