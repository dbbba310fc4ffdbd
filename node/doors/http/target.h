// What a request names: a path, and the parameters of its query.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"

namespace gyre::http {

struct Target {
  std::optional<std::string_view> authority;  // If it is a whole URL, as one sends to a proxy.
  std::string_view path;
  std::string_view query;
};

Target split_target(std::string_view target);

// Undoes %XX. Throws std::invalid_argument, as does all that follows.
std::string percent_decoded(std::string_view text, bool plus_is_space = false);

class Parameters {
 public:
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  Parameters() = default;
  // Refuses a name that is not among `known`, so that a misspelt condition cannot pass for none.
  Parameters(Pairs pairs, const std::vector<std::string_view>& known);

  std::vector<std::string> all(std::string_view name) const;
  // The same, with each split at its commas.
  std::vector<std::string> list(std::string_view name) const;

  // These refuse a parameter that is given twice.
  std::optional<std::string> text(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::optional<Duration> duration(std::string_view name) const;
  std::optional<int64_t> integer(std::string_view name, int64_t least = INT64_MIN,
                                 int64_t most = INT64_MAX) const;

  // The first of `choices` is the default.
  template <typename T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> choices) const {
    const std::optional<std::string> given = text(name);
    std::string names;
    for (const auto& [spelling, value] : choices) {
      if (!given || given == spelling) return value;
      names.append(names.empty() ? "" : ", ").append(spelling);
    }
    refuse(name, "one of " + names);
  }

 private:
  [[noreturn]] void refuse(std::string_view name, std::string_view wanted) const;

  Pairs pairs_;
};

Parameters::Pairs split_query(std::string_view query);

}  // namespace gyre::http
