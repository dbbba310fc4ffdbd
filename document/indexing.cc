#include "document/indexing.h"

#include <algorithm>

namespace gyre {

std::string_view after_shortened(std::string_view bytes) {
  const size_t size = term_size(shortened(bytes));
  return bytes.substr(size != 0 ? size : shortened(bytes).size());
}

std::vector<Term> local_terms(const std::vector<Term>& values) {
  if (values.empty()) return {term_of(Tag::lacking)};
  if (values.size() > kMaxIndexedValues) return {term_of(Tag::crowded)};
  return ranged_terms(values);
}

std::vector<Term> ranged_terms(const std::vector<Term>& values) {
  std::vector<Term> terms;
  terms.reserve(values.size());
  for (const Term& value : values) terms.emplace_back(shortened(value));
  if (values.size() > 1) terms.push_back(term_of(Tag::several));
  return terms;
}

Term global_term(std::string_view value) {
  const std::optional<Term> literal =
      tag_of(value) == Tag::text ? literal_term(spelling(value)) : std::nullopt;
  return Term(shortened(literal ? *literal : value));
}

Band::Band(std::string_view field, std::span<const Where> conditions, bool ranged)
    : ranges_{{term_of(Tag::lacking), prefix_end(term_of(Tag::text))}}, ranged_(ranged) {
  size_t count = 0;
  for (const Where& where : conditions) {
    if (where.field != field) continue;
    if (where.test == Where::Test::equal) {
      ranges_ = where.ranges();
      return;
    }
    ranges_ = intersection(ranges_, where.ranges());
    ++count;
  }
  may_be_met_apart_ = count > 1;
}

TermRanges Band::lookups() const {
  // It may be empty.
  TermRanges lookups{{term_of(ranged_ ? Tag::several : Tag::crowded),
                      prefix_end(term_of(may_be_met_apart_ ? Tag::several : Tag::crowded))}};
  for (const KeyRange& range : ranges_) {
    KeyRange wide{Term(shortened(range.begin)),
                  range.end.size() > kIndexedTermBytes ? prefix_end(shortened(range.end)) : range.end};
    if (wide.begin > lookups.back().end) {
      lookups.push_back(std::move(wide));
    } else {
      lookups.back() = {std::min(wide.begin, lookups.back().begin), std::max(wide.end, lookups.back().end)};
    }
  }
  return lookups;
}

Term Band::place(const std::vector<Term>& values) const {
  if (values.empty() || (!ranged_ && values.size() > kMaxIndexedValues)) return local_terms(values).front();
  const Term* lowest = nullptr;
  for (const Term& value : values) {
    if (covers(ranges_, value) && (lowest == nullptr || value < *lowest)) lowest = &value;
  }
  return lowest != nullptr ? Term(shortened(*lowest)) : term_of(Tag::several);
}

}  // namespace gyre
