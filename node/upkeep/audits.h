// `gyre repair` and `gyre verify`, for this peer's copies: it scrubs them, and then compares them with their
// indexes and with each neighbour's. A version that is missing here may only be on its way, so `verify`
// counts it as a difference only if it is still missing a moment later.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "node/index/index_check.h"
#include "node/sync/tour.h"

namespace gyre {

class Audits {
 public:
  Audits(const Context& context, Syncs& syncs, Coordinator& coordinator)
      : context_(context), syncs_(syncs), coordinator_(coordinator) {}

  Reply answer(const Audit& audit);
  void tick();

 private:
  struct Suspect {
    Instant judge_at;
    Record record;
  };
  struct Run {
    Instant asked_at;
    KeyRange unscrubbed = Store::kept_keys();
    std::optional<Tour> tour;
    std::optional<IndexCheck> index_check;
    std::deque<Suspect> suspects;
    size_t suspect_bytes = 0;
    Findings findings;
  };

  void suspect(Run& run, const Record& record);
  void judge_oldest(Run& run);
  void judge(Run& run, const Record& record) const;
  void note_difference(Run& run, std::string_view key, TableId index) const;

  const Context& context_;
  Syncs& syncs_;
  Coordinator& coordinator_;
  std::map<uint64_t, Run> runs_;
};

}  // namespace gyre
