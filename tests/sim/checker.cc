#include "tests/sim/checker.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <boost/dynamic_bitset.hpp>
#include <fmt/core.h>

namespace gyre::sim {
namespace {

using Kind = Operation::Kind;
using Value = std::optional<std::string>;
using Bits = boost::dynamic_bitset<>;

class Search {
 public:
  explicit Search(const History& history) : history_(history), unknown_(history.size()) {
    for (size_t index = 0; index < history.size(); ++index)
      unknown_[index] = history[index].returned == kNever;
  }

  bool succeeds() {
    std::vector<Point> open{{Bits(history_.size()), std::nullopt}};
    while (!open.empty()) {
      const Point point = std::move(open.back());
      open.pop_back();
      if (horizon(point) == kNever) return true;
      for (Point& next : successors(point)) {
        if (is_new(next)) open.push_back(std::move(next));
      }
    }
    return false;
  }

 private:
  struct Point {
    Bits done;    // The operations that have taken effect,
    Value value;  // and the value after them.
  };

  // A point is no better than one that got as far, and used up only some of the same unknown operations.
  bool is_new(const Point& point) {
    std::vector<Bits>& rivals = seen_[{point.done - unknown_, point.value}];
    const Bits used = point.done & unknown_;
    if (std::ranges::any_of(rivals, [&](const Bits& rival) { return rival.is_subset_of(used); }))
      return false;
    rivals.push_back(used);
    return true;
  }

  // Whatever comes next must have been called before this.
  uint64_t horizon(const Point& point) const {
    uint64_t first_return = kNever;
    for (size_t index = 0; index < history_.size() && history_[index].called < first_return; ++index) {
      if (!point.done[index]) first_return = std::min(first_return, history_[index].returned);
    }
    return first_return;
  }

  // The most promising comes last.
  std::vector<Point> successors(const Point& point) const {
    const uint64_t limit = horizon(point);
    std::multimap<uint64_t, Point, std::greater<>> found;
    std::set<std::tuple<Kind, Value>> unknown;  // Of those that would do the same, a swap is used up first.
    for (size_t index = 0; index < history_.size() && history_[index].called < limit; ++index) {
      const Operation& operation = history_[index];
      const std::optional<Value> after =
          point.done[index] ? std::nullopt : outcome_of(operation, point.value);
      if (!after) continue;
      Point next{Bits(point.done).set(index), *after};
      // Putting off what changes nothing can gain nothing.
      if (operation.kind == Kind::read || operation.kind == Kind::failed_swap) return {std::move(next)};
      if (!unknown_[index] || unknown.emplace(operation.kind, *after).second)
        found.emplace(operation.returned, std::move(next));
    }
    std::vector<Point> points;
    for (auto& [returned, next] : found) points.push_back(std::move(next));
    return points;
  }

  const History& history_;
  Bits unknown_;
  std::map<std::pair<Bits, Value>, std::vector<Bits>> seen_;
};

// Values that nobody saw or asked for differ in nothing that matters, so they get one name.
void merge_unseen_values(History& history) {
  std::set<Value> seen{std::nullopt};
  for (const Operation& operation : history) {
    if (operation.kind == Kind::increment) return;
    seen.insert(operation.kind == Kind::read ? operation.value : operation.expected);
  }
  for (Operation& operation : history) {
    if (!seen.contains(operation.value)) operation.value = "(unseen)";
  }
}

}  // namespace

std::optional<Value> outcome_of(const Operation& operation, const Value& before) {
  const auto only_if = [](bool possible, const Value& after) {
    return possible ? std::optional<Value>(after) : std::nullopt;
  };
  switch (operation.kind) {
    case Kind::read:
      return only_if(before == operation.value, before);
    case Kind::swap:
      return only_if(before == operation.expected, operation.value);
    case Kind::failed_swap:
      return only_if(before != operation.expected, before);
    case Kind::increment: {
      const Value sum = std::to_string(std::stoll(before.value_or("0")) + 1);
      return only_if(!operation.value || operation.value == sum, sum);
    }
    case Kind::write:
      break;
  }
  return only_if(true, operation.value);
}

bool is_linearizable(History history) {
  merge_unseen_values(history);
  std::ranges::stable_sort(history, {}, &Operation::called);
  return Search(history).succeeds();
}

std::string to_string(const History& history) {
  static constexpr std::array kNames{"read", "write", "swap", "failed swap", "increment"};
  std::string text;
  for (const Operation& operation : history) {
    const bool conditional = operation.kind == Kind::swap || operation.kind == Kind::failed_swap;
    text += fmt::format("  {:>6} to {:>6}  {} {}{}\n", operation.called,
                        operation.returned == kNever ? "?" : std::to_string(operation.returned),
                        kNames.at(static_cast<size_t>(operation.kind)),
                        conditional ? operation.expected.value_or("-") + " for " : "",
                        operation.value.value_or("-"));
  }
  return text;
}

}  // namespace gyre::sim
