// Compares this peer's records with their indexes, a little at a time. An entry that is missing is a fault.
// One that is left over is not, as a crash may leave some, and it is just erased.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "node/data/coordinator.h"

namespace gyre {

class IndexCheck {
 public:
  struct Terms {
    size_t bytes_each_step;
    bool mend;
    // Null to leave global indexes out. Each of their entries is checked by the first living replica of its
    // record.
    Coordinator* coordinator;
    std::function<void(TableId index, std::string_view stored_key)> missing;
  };

  IndexCheck(const Context& context, Terms terms);
  IndexCheck(const IndexCheck&) = delete;
  IndexCheck& operator=(const IndexCheck&) = delete;

  void step();
  bool done() const { return left_.empty() && reading_ == 0; }
  // Why some entry could not be read, if any could not.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  struct Stretch {
    HeldIndex index;
    KeyRange rest;  // Of records, or of local entries.
  };

  void check_records(const HeldIndex& index, KeyRange& rest);
  void check_entries(const HeldIndex& index, KeyRange& rest);
  void check_global(const HeldIndex& index, KeyRange& rest);
  void suspect(const Record& record, const std::string& entry);
  void read(std::string key, std::function<void(const Record&)> then);

  const Context& context_;
  Terms terms_;
  std::vector<Stretch> left_;
  size_t reading_ = 0;
  std::optional<std::string> failure_;
  std::shared_ptr<const bool> alive_ = std::make_shared<bool>();  // A read may outlast the check.
};

}  // namespace gyre
