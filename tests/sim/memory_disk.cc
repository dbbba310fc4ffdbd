#include "tests/sim/memory_disk.h"

#include <algorithm>
#include <ranges>

#include "base/assert.h"

namespace gyre::sim {

void MemoryDisk::cut_power(Random& random) {
  if (random.chance(0.5))
    log(appending_.first(std::min(appending_.size(), random.below(2 * appending_.size() + 1))));
  if (checkpointing_ && random.chance(0.3)) checkpointing_();
}

LogPosition MemoryDisk::replay(const std::function<void(LogPosition, std::span<const Record>)>& visit) {
  for (const auto& [start, batch] : platter_.log) visit(start, batch);
  return platter_.log_end;
}

void MemoryDisk::begin(std::function<void()> work, Done done) {
  later_([this, work = std::move(work), done = std::move(done)] {
    if (platter_.full) return done("the simulated disk: No space left on device");
    work();
    done({});
  });
}

void MemoryDisk::log(std::span<const Record> batch) {
  if (batch.empty()) return;
  platter_.log[platter_.log_end].assign(batch.begin(), batch.end());
  for (const Record& record : batch) platter_.log_end += record.bytes().size();
}

void MemoryDisk::append(std::span<const Record> batch, Done done) {
  GYRE_ASSERT(appending_.empty() || appending_.data() == batch.data());
  appending_ = batch;
  begin([this] { log(std::exchange(appending_, {})); }, std::move(done));
}

void MemoryDisk::checkpoint(std::span<const Record> records, LogPosition needed_from, Done done) {
  GYRE_ASSERT(std::ranges::is_sorted(records, {}, &Record::key));
  GYRE_ASSERT(needed_from == platter_.log_end || platter_.log.contains(needed_from));
  checkpointing_ = [this, records, needed_from] {
    for (const Record& record : records) {
      platter_.map.erase(std::string(record.key()));
      if (record.view().kind() != RecordKind::dropped) platter_.map.emplace(record.key(), record);
    }
    platter_.log.erase(platter_.log.begin(), platter_.log.lower_bound(needed_from));
  };
  begin([this] { std::exchange(checkpointing_, nullptr)(); }, std::move(done));
}

std::optional<std::string_view> MemoryDisk::find(std::string_view key) {
  const auto found = platter_.map.find(key);
  return found == platter_.map.end() ? std::nullopt : std::optional(found->second.view().body());
}

void MemoryDisk::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
                      Direction direction) {
  if (range.empty()) return;
  const std::ranges::subrange entries(platter_.map.lower_bound(range.begin),
                                      platter_.map.lower_bound(range.end));
  const auto goes_on = [&](const auto& entry) { return visit(entry.second.view()); };
  std::ignore = direction == Direction::forward ? std::ranges::all_of(entries, goes_on)
                                                : std::ranges::all_of(entries | std::views::reverse, goes_on);
}

}  // namespace gyre::sim
