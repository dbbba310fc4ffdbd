// Retires the entries of global indexes that no version needs. They do no harm but for the space, and a get
// each time that a query meets them.
//
// An entry can go once a newer version is on a quorum. One that is ahead of its record may belong to a write
// that is still under way, until the purge's horizon has passed it. So each entry is looked at when that
// happens, and all of them daily, by the first of its replicas that is alive.
#pragma once

#include <cstddef>

#include "node/data/coordinator.h"

namespace gyre {

class Weeder {
 public:
  Weeder(const Context& context, Coordinator& coordinator) : context_(context), coordinator_(coordinator) {}

  void tick();

 private:
  void begin_pass();
  size_t judge(TableId table, RecordView entry);

  const Context& context_;
  Coordinator& coordinator_;
  std::vector<std::pair<TableId, KeyRange>> left_;  // Entries, with the table of their records.
  Epoch weeded_from_ = 0;
  Epoch weeded_to_ = 0;
  bool daily_ = false;
  size_t judging_ = 0;

  Instant next_daily_pass_{};
};

}  // namespace gyre
