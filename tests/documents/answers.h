#pragma once

#include <algorithm>
#include <string>

#include "tests/process/harness.h"

namespace gyre::test {

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Words in_order(Words words) {
  std::ranges::sort(words);
  return words;
}

// One member of each line, or several with bars between them.
inline Words column(const std::string& lines, const Words& pointers) {
  Words values;
  for (const std::string& line : lines_of(lines)) {
    std::string& value = values.emplace_back();
    for (const std::string& pointer : pointers) value += field(line, pointer) + '|';
    value.pop_back();
  }
  return values;
}

// Empty at the end.
inline std::string cursor_in(const Ran& ran) {
  constexpr std::string_view kOption = "--cursor ";
  const size_t at = ran.err.find(kOption);
  return at == std::string::npos ? "" : lines_of(ran.err.substr(at + kOption.size())).front();
}

// All that a scan or a query prints, with each page asked of another peer.
inline std::string page_by_page(Cluster& cluster, const Words& command, size_t limit,
                                std::string cursor = "") {
  std::string all;
  for (size_t page = 0;; ++page) {
    const Words paging =
        Words{"--limit", std::to_string(limit)} + (cursor.empty() ? Words{} : Words{"--cursor", cursor});
    const Ran ran = cluster.running()[page % cluster.running().size()]->run(command + paging);
    REQUIRE_MESSAGE(ran.code == 0, ran.err);
    all += ran.out;
    cursor = cursor_in(ran);
    if (cursor.empty()) return all;
    REQUIRE(lines_of(ran.out).size() == limit);
  }
}

}  // namespace gyre::test
