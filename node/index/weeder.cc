#include "node/index/weeder.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kBytesWeededEachTick = 64 * kKiB;
constexpr Duration kWeedingInterval = 24h;

}  // namespace

void Weeder::tick() {
  if (judging_ > 0 || context_.store.backlogged()) return;
  if (left_.empty()) return begin_pass();
  auto& [table, rest] = left_.back();
  if (context_.view.has_table_of(rest.begin)) {
    context_.store.scan_some(rest, kBytesWeededEachTick,
                             [&, table = table](RecordView entry) { judge(table, entry); });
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

void Weeder::judge(TableId table, RecordView entry) {
  const Epoch made = entry.stamp().epoch;
  const bool old = made < weeded_to_;
  if (!entry.live() || !(daily_ || (old && made >= weeded_from_)) || !context_.leads(entry.key())) return;
  std::string subject = subject_of_global(table, without_version(entry.key()));
  const auto needs = [this, table](const Record& version, std::string_view entry_key) {
    return version.stamp() == version_in(entry_key) &&
           GlobalEntries(*context_.view.state().find(table), version, &Index::global).has(entry_key);
  };
  if (needs(context_.store.copy_of(subject), entry.key())) return;

  ++judging_;
  coordinator_.read(
      {std::move(subject), Consistency::quorum, context_.now() + kDefaultTimeout},
      [this, needs, made, old, key = std::string(entry.key())](Result&& found) {
        --judging_;
        if (found.outcome != Outcome::done || !context_.view.has_table_of(key) || needs(found.record, key))
          return;
        if (found.record.stamp() < version_in(key) && !old) return;
        ++judging_;
        coordinator_.spread({key, Consistency::quorum, context_.now() + kDefaultTimeout},
                            retired(key, made, context_.view.epoch()), [this](Result&&) { --judging_; });
      });
}

}  // namespace gyre
