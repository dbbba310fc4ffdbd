#include "node/index/weeder.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kBytesWeededEachTick = 64 * kKiB;
constexpr size_t kRecordBytesEachTick = kMiB;
constexpr Duration kWeedingInterval = 24h;

}  // namespace

void Weeder::tick() {
  if (judging_ > 0 || context_.store.backlogged()) return;
  if (left_.empty()) return begin_pass();
  auto& [table, rest] = left_.back();
  if (context_.view.has_table_of(rest.begin)) {
    size_t read = 0;
    context_.store.scan_some(
        rest, kBytesWeededEachTick, [&, table = table](RecordView entry) { read += judge(table, entry); },
        [&] { return read >= kRecordBytesEachTick; });
  } else {
    rest = {};
  }
  if (rest.empty()) left_.pop_back();
}

void Weeder::begin_pass() {
  const ClusterState& state = context_.view.state();
  daily_ = context_.now() >= next_daily_pass_;
  if (daily_) next_daily_pass_ = context_.now() + kWeedingInterval;
  weeded_from_ = std::exchange(weeded_to_, state.purge.horizon);
  if (!daily_ && weeded_from_ == weeded_to_) return;
  for (const Table& table : state.tables) {
    for (const Index& index : table.indexes) {
      if (index.global) left_.emplace_back(table.id, whole_table(index.id));
    }
  }
}

// Returns how much it read of the entry's record.
size_t Weeder::judge(TableId table, RecordView entry) {
  const Epoch made = entry.stamp().epoch;
  const bool old = made < weeded_to_;
  const bool due = daily_ || (old && made >= weeded_from_);
  if (!entry.live() || !due || !context_.leads(entry.key())) return 0;
  const std::string subject = subject_of_global(table, without_version(entry.key()));
  const Stamp version = version_in(entry.key());
  if (const auto own = context_.store.find(subject); own && own->stamp() == version)
    return bytes_of_subject(entry);

  const auto job_for = [this](std::string_view key) {
    ++judging_;
    return Job{std::string(key), Consistency::quorum, context_.now() + kDefaultTimeout};
  };
  coordinator_.read(job_for(subject), [this, job_for, version, old, copy = Record(entry)](Result&& found) {
    --judging_;
    const bool dead = found.record.stamp() > version || (found.record.stamp() < version && old);
    if (found.outcome != Outcome::done || !dead || !context_.view.has_table_of(copy.key())) return;
    coordinator_.spread(job_for(copy.key()), retired(copy.view(), context_.view.epoch()),
                        [this](Result&&) { --judging_; });
  });
  return bytes_of_subject(entry);
}

}  // namespace gyre
