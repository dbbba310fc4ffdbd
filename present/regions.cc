#include "present/regions.h"

#include <vector>

#include <fmt/format.h>

#include "base/escape.h"
#include "base/text.h"
#include "present/overview.h"

namespace gyre {
namespace {

// A border may cut a term short, or have more behind it. Of a number that is cut short, nothing can be told.
Term term_in(std::string_view bytes) {
  if (const size_t size = term_size(bytes)) return Term(bytes.substr(0, size));
  return !bytes.empty() && tag_of(bytes) == Tag::text ? text_term(unescaped(bytes.substr(1))) : Term();
}

Term key_at(std::string_view position, bool in_index) {
  const std::string key = user_key(position);
  if (!in_index) return text_term(key);
  const Term value = term_in(key);
  return value.empty() ? text_term(key) : value;
}

std::optional<Border> border_at(std::string_view position, bool in_index) {
  if (position <= whole_table(table_at(position)).begin) return std::nullopt;
  // What follows all the records of a key is no key's position. The next key that there can be stands for it.
  if (const std::string_view escaped = without_table(position);
      !in_index && sort_part(position).empty() && escaped.ends_with(prefix_end(kEndOfEscaped)))
    return Border{text_term(unescaped(escaped.substr(0, escaped.size() - kEndOfEscaped.size())) + '\0')};
  return Border{key_at(position, in_index), in_index ? Term() : term_in(sort_part(position))};
}

std::string quoted_term(std::string_view term) {
  return tag_of(term) == Tag::text ? fmt::format("'{}'", printable(spelling(term))) : spelling(term);
}

std::string words_for(const Border& border, std::string_view at_it, std::string_view just_past_it) {
  if (!border.sort.empty())
    return fmt::format("{} {} at {}", at_it, quoted_term(border.key), quoted_term(border.sort));
  std::string key = spelling(border.key);
  if (!key.ends_with('\0')) return fmt::format("{} {}", at_it, quoted_term(border.key));
  key.pop_back();
  return fmt::format("{} {}", just_past_it, quoted_term(text_term(key)));
}

}  // namespace

Region region_of(const ClusterState& state, const KeyRange& range) {
  const TableId id = table_at(range.begin);
  Region region{.table = state.find(id)->name};
  for (const Table& table : state.tables) {
    if (const Index* index = table.find(id)) region = {.table = table.name, .index = index->name};
  }
  const bool in_index = !region.index.empty();
  if (range == records_of(id, user_key(range.begin))) {
    region.kind = Region::Kind::key;
    region.key = key_at(range.begin, in_index);
  } else if (is_ordered(id)) {
    region.kind = Region::Kind::range;
    region.from = border_at(range.begin, in_index);
    if (table_at(range.end) == id) region.to = border_at(range.end, in_index);
  } else {
    region.kind = Region::Kind::tokens;
    region.first = first_token(range);
    region.last = last_token(range);
  }
  return region;
}

Region region_of(const Plan& plan, const Plan::Visit& visit) {
  const bool in_index = plan.access == Plan::Access::global_index;
  if (!is_ordered(table_at(visit.begin)))
    return {.kind = Region::Kind::key, .key = key_at(visit.begin, in_index)};
  return {.kind = Region::Kind::range, .from = border_at(visit.begin, in_index)};
}

std::string label_of(const Region& region) {
  if (region.kind == Region::Kind::key) return quoted_term(region.key);
  if (region.kind == Region::Kind::tokens) return "arc " + format_token(region.first);
  std::vector<std::string> ends{region.from ? words_for(*region.from, "from", "after") : "from the start"};
  if (region.to) ends.push_back(words_for(*region.to, "before", "through"));
  return fmt::to_string(fmt::join(ends, ", "));
}

std::string owner_of(const Region& region) {
  return region.index.empty() ? region.table : region.table + '/' + region.index;
}

}  // namespace gyre
