#include "tests/sim/checker.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

namespace gyre::sim {
namespace {

using Value = std::optional<std::string>;

class Search {
 public:
  explicit Search(const History& history) : history_(history) {}

  bool succeeds() const {
    std::set<Point> seen;
    std::vector<Point> open{{std::vector<bool>(history_.size()), std::nullopt}};
    while (!open.empty()) {
      const Point point = std::move(open.back());
      open.pop_back();
      if (horizon(point) == kNever) return true;
      for (const size_t index : choices(point)) {
        Point next{point.first, history_[index].value};
        next.first[index] = true;
        if (seen.insert(next).second) open.push_back(std::move(next));
      }
    }
    return false;
  }

 private:
  // Which operations have taken effect, and the value after them.
  using Point = std::pair<std::vector<bool>, Value>;

  // Whatever comes next must have been called before this.
  uint64_t horizon(const Point& point) const {
    uint64_t first_return = kNever;
    for (size_t index = 0; index < history_.size(); ++index) {
      if (!point.first[index]) first_return = std::min(first_return, history_[index].returned);
    }
    return first_return;
  }

  // The most promising comes last.
  std::vector<size_t> choices(const Point& point) const {
    const uint64_t limit = horizon(point);
    std::vector<size_t> writes;
    std::set<Value> unknown;  // Of several unknown writes of one value, the first serves as well as any.
    for (size_t index = 0; index < history_.size() && history_[index].called < limit; ++index) {
      const Operation& operation = history_[index];
      if (point.first[index]) continue;
      if (operation.kind == Operation::Kind::read) {
        if (operation.value == point.second) return {index};  // Putting it off can gain nothing.
      } else if (operation.returned != kNever || unknown.insert(operation.value).second) {
        writes.push_back(index);
      }
    }
    std::ranges::stable_sort(writes, std::greater(), [&](size_t index) { return history_[index].returned; });
    return writes;
  }

  const History& history_;
};

}  // namespace

bool is_linearizable(History history) {
  std::set<Value> read;
  for (const Operation& operation : history) {
    if (operation.kind == Operation::Kind::read) read.insert(operation.value);
  }
  // An unknown write that nobody saw may as well never have happened.
  std::erase_if(history,
                [&](const Operation& each) { return each.returned == kNever && !read.contains(each.value); });
  std::ranges::stable_sort(history, {}, &Operation::called);
  return Search(history).succeeds();
}

std::string to_string(const History& history) {
  std::string text;
  for (const Operation& operation : history) {
    text += fmt::format("  {:>6} to {:>6}  {} {}\n", operation.called,
                        operation.returned == kNever ? "?" : std::to_string(operation.returned),
                        operation.kind == Operation::Kind::read ? "read " : "write",
                        operation.value.value_or("-"));
  }
  return text;
}

}  // namespace gyre::sim
