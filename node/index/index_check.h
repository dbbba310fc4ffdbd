// Compares this peer's records with their indexes, a little at a time. An entry that is missing is a fault.
// One that is left over is not, as a crash may leave some, and it is just erased.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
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
    std::function<void(const HeldIndex&, std::string_view stored_key)> missing;
  };

  IndexCheck(const Context& context, Terms terms);

  void step();
  bool done() const { return left_.empty() && shared_->reading == 0; }

 private:
  struct Stretch {
    HeldIndex index;
    KeyRange rest;  // Of records, or of local entries.
  };
  // What a read may need after the check has been given up.
  struct Shared {
    Terms terms;
    size_t reading = 0;
  };

  void check_records(const HeldIndex& index, KeyRange& rest);
  void check_entries(const HeldIndex& index, KeyRange& rest);
  void check_global(const HeldIndex& index, const Record& record);

  const Context& context_;
  std::shared_ptr<Shared> shared_;
  std::vector<Stretch> left_;
};

}  // namespace gyre
