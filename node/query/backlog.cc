#include "node/query/backlog.h"

#include <stdexcept>
#include <utility>

#include "document/term.h"

namespace gyre {
namespace {

constexpr size_t kMaxTasksInCursor = 65536;

void expect(bool sound) {
  if (!sound) throw std::invalid_argument("the cursor does not come from this aggregate");
}

std::string_view take_term(std::string_view& cursor) {
  const std::string_view term = cursor.substr(0, term_size(cursor));
  expect(!term.empty());
  cursor.remove_prefix(term.size());
  return term;
}

}  // namespace

Backlog::Backlog(const KeyRange& keys, std::string_view cursor) {
  if (cursor.empty()) {
    add(keys, false);
    return;
  }
  const TableId table = table_at(keys.begin);
  expect(cursor.starts_with(table_prefix(table)));
  std::string reached = keys.begin;
  for (cursor = without_table(cursor); !cursor.empty();) {
    KeyRange range{spelling(take_term(cursor)), spelling(take_term(cursor))};
    expect(range.begin >= reached && !range.empty() && range.end <= keys.end &&
           table_at(range.begin) == table && tasks_.size() < kMaxTasksInCursor);
    reached = range.end;
    add(std::move(range), tag_of(take_term(cursor)) == Tag::yes);
  }
  expect(!empty());
}

void Backlog::add(KeyRange range, bool by_rows) {
  if (range.empty()) return;
  std::string begin = range.begin;
  tasks_.emplace(std::move(begin), Task{std::move(range), by_rows});
}

Backlog::Task Backlog::take() { return std::move(tasks_.extract(tasks_.begin()).mapped()); }

std::string Backlog::cursor() const {
  std::string cursor = table_prefix(table_at(tasks_.begin()->first));
  for (const auto& [begin, task] : tasks_)
    cursor += text_term(begin) + text_term(task.range.end) + term_of(task.by_rows ? Tag::yes : Tag::no);
  return cursor;
}

}  // namespace gyre
