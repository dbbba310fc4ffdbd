#include "node/doors/redis/walk.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "node/atomic/effects.h"
#include "node/doors/redis/glob.h"
#include "node/doors/redis/reader.h"
#include "ring/key.h"

namespace gyre::redis {
namespace {

constexpr int kCursorBits = std::numeric_limits<double>::digits;
constexpr int kDroppedBits = std::numeric_limits<Token>::digits - kCursorBits;
constexpr uint32_t kDefaultCount = 10;

}  // namespace

std::variant<Walk, std::string> Walk::begin(const Command& command, Arguments arguments) {
  Walk walk;
  if (command.name == "dbsize") {
    walk.goal_ = Goal::count;
  } else if (command.name == "keys") {
    walk.goal_ = Goal::all_keys;
    walk.pattern_ = std::move(arguments[0]);
  } else {
    const std::optional<int64_t> cursor = parse_integer(arguments[0]);
    if (!cursor || *cursor >> kCursorBits != 0) return "invalid cursor";
    walk.first_stretch_ = static_cast<uint64_t>(*cursor);
    walk.cursor_ = position(TableId::standard, walk.first_stretch_ << kDroppedBits);
    walk.limit_ = kDefaultCount;
    if (Objection objection = walk.read_options(arguments.subspan(1))) return std::move(*objection);
  }
  if (walk.pattern_.size() > kMaxPatternBytes)
    return fmt::format("a pattern has at most {} bytes", kMaxPatternBytes);
  return walk;
}

Objection Walk::read_options(Arguments options) {
  for (; options.size() >= 2; options = options.subspan(2)) {
    if (is(options[0], "match")) {
      pattern_ = std::move(options[1]);
    } else if (is(options[0], "type")) {
      wants_strings_ = is(options[1], "string");
    } else if (is(options[0], "count")) {
      const std::optional<int64_t> count = parse_integer(options[1]);
      if (!count) return std::string(kNoInteger);
      if (*count < 1) break;
      limit_ = static_cast<uint32_t>(std::min<int64_t>(*count, std::numeric_limits<int32_t>::max()));
    } else {
      break;
    }
  }
  return options.empty() ? std::nullopt : Objection(kSyntaxError);
}

Request Walk::next_request() const {
  if (goal_ == Goal::count) return {Aggregate{.cursor = cursor_}};
  return {Scan{.selection = {.prefix = fixed_prefix(pattern_)},
               .cursor = cursor_,
               .limit = limit_,
               .keys_only = true}};
}

bool Walk::take(const Reply& reply, Writer to) {
  if (reply.outcome != Outcome::done) {
    to.failure(reply);
    return true;
  }
  return goal_ == Goal::count ? take(std::get<Subtotals>(reply.result), to)
                              : take(std::get<Page>(reply.result), to);
}

bool Walk::take(const Page& page, Writer to) {
  cursor_ = page.cursor;
  const uint64_t next_stretch = cursor_.empty() || !wants_strings_ ? 0 : token_at(cursor_) >> kDroppedBits;
  const bool pauses = goal_ == Goal::some_keys && next_stretch > first_stretch_;
  const Pattern pattern(pattern_);
  for (const Entry& entry : page.entries) {
    if (pauses && token_of(entry.key) >> kDroppedBits == next_stretch) continue;  // The next SCAN finds it.
    if (!wants_strings_ || !pattern.matches(entry.key)) continue;
    Writer{keys_}.bulk(entry.key);
    ++found_;
  }
  if (keys_.size() > kMaxGatheredBytes) {
    to.error("the keys have more than 64 MiB in all: use SCAN");
    return true;
  }
  if (wants_strings_ && !pauses && !cursor_.empty()) return false;
  if (goal_ == Goal::some_keys) {
    to.array(2);
    to.bulk(std::to_string(next_stretch));
  }
  to.array(found_);
  to.out += keys_;
  return true;
}

bool Walk::take(const Subtotals& part, Writer to) {
  for (const auto& [term, group] : part.totals.groups) found_ += group.count;
  cursor_ = part.cursor;
  if (cursor_.empty()) to.integer(static_cast<int64_t>(found_));
  return cursor_.empty();
}

}  // namespace gyre::redis
