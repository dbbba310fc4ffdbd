#include "node/upkeep/sweeper.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr Duration kPassInterval = 1s;
constexpr size_t kBytesSweptEachTick = kMiB;
constexpr size_t kBytesSweptAtOnce = 64 * kKiB;
constexpr size_t kExpiriesAtOnce = 512;
constexpr Duration kScrubInterval = 24h;
constexpr size_t kBytesScrubbedEachTick = 512 * kKiB;
constexpr size_t kIndexBytesScrubbedEachTick = 64 * kKiB;

}  // namespace

void Sweeper::tick() {
  scrub_some();
  if (context_.store.backlogged() || context_.store.synced() < written_) return;
  if (walk_.done() && expiring_ == 0 && context_.now() >= next_pass_) {
    const Epoch horizon = context_.view.state().purge.horizon;
    purging_ = std::exchange(swept_horizon_, horizon) != horizon;
    pass_time_ = context_.clock.agreed() ? context_.clock.now() : WallTime::min();
    pass_began_ = context_.now();
    next_pass_ = pass_began_ + kPassInterval;
    const Summaries& summaries = context_.store.summaries();
    const auto is_litter = [&](const auto& table) {
      return is_shared(table.first) && was_dropped(table.first) && table.second.entries > 0;
    };
    if (purging_ || summaries.anything_expires() || std::ranges::any_of(summaries.tables(), is_litter))
      walk_.begin();
  }
  sweep_some();
  if (walk_.done()) swept_as_of_ = pass_began_;
}

void Sweeper::scrub_some() {
  if (context_.now() >= next_scrub_) {
    next_scrub_ = context_.now() + kScrubInterval;
    if (unscrubbed_.empty()) unscrubbed_ = Store::kept_keys();
    const auto warn = [this](TableId, std::string_view key) {
      context_.host.log(Severity::warning,
                        fmt::format("an index of the table '{}' lacked the key '{}', and is mended",
                                    context_.view.table_of(key).name, printable(user_key(key))));
    };
    index_check_.emplace(context_, IndexCheck::Terms{kIndexBytesScrubbedEachTick, true, nullptr, warn});
  }
  context_.store.scrub(unscrubbed_, kBytesScrubbedEachTick);
  if (unscrubbed_.empty()) index_check_->step();
}

void Sweeper::sweep_some() {
  const auto test = [this](TableId table, const Summary& summary) { return has_work(table, summary); };
  Store& store = context_.store;
  const LogPosition before = store.written();
  for (size_t bytes = 0; !walk_.done() && bytes < kBytesSweptEachTick && expiring_ < kExpiriesAtOnce;) {
    const auto [cost, left] =
        walk_.step(kBytesSweptAtOnce, test, [this](RecordView record) { sweep(record); });
    bytes += cost;
    if (left && left->summary.first_expiry <= pass_time_) store.review_expiry(left->range.begin);
  }
  if (store.written() != before) written_ = store.written();
}

bool Sweeper::was_dropped(TableId table) const { return context_.view.state().find(table) == nullptr; }

bool Sweeper::has_work(TableId table, const Summary& summary) const {
  return summary.first_expiry <= pass_time_ || (purging_ && summary.digest.remains() > 0) ||
         was_dropped(table);
}

void Sweeper::sweep(RecordView record) {
  if (was_dropped(table_at(record.key())) || context_.view.is_purged(record)) {
    context_.store.drop(record);
  } else if (record.expires() <= pass_time_) {
    expire(record);
  }
}

void Sweeper::expire(RecordView record) {
  if (!contains(context_.view.placement().replicas_at(record.key()).current.peers, context_.self())) return;

  if (record.kind() == RecordKind::siblings) {
    Siblings siblings = Siblings::of(record);
    siblings.drop_expired(pass_time_);
    siblings.written = context_.view.epoch();
    context_.store.write(siblings.to_record(record.key()));
  } else if (context_.leads(record.key())) {
    ++expiring_;
    transactor_.start({std::string(record.key()), Consistency::quorum, context_.now() + kDefaultTimeout},
                      {Get{}}, [this](Reply&&) { --expiring_; });
  }
}

}  // namespace gyre
