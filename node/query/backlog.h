// The ranges that an aggregate has yet to add up. They are also its cursor, so it can pause with gaps.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ring/key.h"

namespace gyre {

class Backlog {
 public:
  struct Task {
    KeyRange range;
    bool by_rows = false;  // The replicas' digests have failed to settle it.
  };

  Backlog() = default;
  // All of `keys`, or what a cursor leaves of them. Throws std::invalid_argument.
  Backlog(const KeyRange& keys, std::string_view cursor);

  bool empty() const { return tasks_.empty(); }
  void add(KeyRange range, bool by_rows);
  Task take();
  // It starts with the table's id.
  std::string cursor() const;

 private:
  std::map<std::string, Task> tasks_;  // By where they begin.
};

}  // namespace gyre
