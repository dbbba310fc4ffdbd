#include "node/data/hints.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"

namespace gyre {
namespace {

constexpr size_t kMaxHintBytes = 256 * kMiB;
constexpr Duration kHintAfter = 500ms;
constexpr Duration kDeliveryInterval = 1s;
constexpr size_t kHintsAtOnce = 1024;
constexpr size_t kBytesAtOnce = 4 * kMiB;

// The whole stored key is the user's key in the table of hints.
std::string hint_key(std::string_view key) { return stored_key(TableId::hints, key); }

Record with_key(std::string_view key, RecordView record) {
  return {key, record.kind(), record.stamp(), record.value(), {record.expires(), record.written()}};
}

bool has_replica_in_reach(const Context& context, std::string_view key) {
  return std::ranges::any_of(context.view.placement().replicas_at(key).current.peers,
                             [&](PeerId peer) { return context.gossip.reachable(peer); });
}

bool has_quorum_in_reach(const Context& context, std::string_view key) {
  return context.view.placement().replicas_at(key).has_quorum(
      [&](PeerId peer) { return context.gossip.reachable(peer); });
}

}  // namespace

Job Hints::hurried(Job job) const {
  const Duration patience = has_replica_in_reach(context_, job.key) ? kHintAfter : 0s;
  job.deadline = context_.now() + std::min(patience, (job.deadline - context_.now()) / 2);
  return job;
}

void Hints::stand_in(Result result, Instant deadline, Done done) {
  const bool failed = result.outcome == Outcome::unavailable || result.outcome == Outcome::unknown;
  const bool needed =
      failed || (result.outcome == Outcome::done && !has_quorum_in_reach(context_, result.record.key()));
  if (!needed || !result.record || context_.store.backlogged()) return done(std::move(result));
  if (context_.view.standing() == Identity::Standing::departing || held().bytes >= kMaxHintBytes) {
    if (!failed) return done(std::move(result));
    result.error +=
        fmt::format(" This peer cannot keep it for them: it is leaving, or already keeps {} of such writes.",
                    format_bytes(kMaxHintBytes));
    return done(std::move(result));
  }
  context_.store.write(with_key(hint_key(result.record.key()), result.record.view()));
  ++unsynced_;
  context_.after_sync(
      deadline, [this, result = std::move(result), done = std::move(done)](bool synced) mutable {
        --unsynced_;
        if (!synced && result.outcome != Outcome::done)
          return done(outcome_unknown("no replica answered, and this peer's disk did not sync in time."));
        done({.record = std::move(result.record), .path = std::move(result.path)});
      });
}

Record Hints::find(std::string_view key) const {
  const std::optional<RecordView> hint = context_.store.find(hint_key(key));
  return hint ? with_key(key, *hint) : Record();
}

std::vector<Record> Hints::all() const {
  std::vector<Record> hints;
  context_.store.scan(whole_table(TableId::hints), [&](RecordView hint) {
    hints.emplace_back(hint);
    return true;
  });
  return hints;
}

Digest Hints::held() const {
  const auto& tables = context_.store.summaries().tables();
  return tables.contains(TableId::hints) ? tables.at(TableId::hints) : Digest();
}

void Hints::tick() {
  if (held().entries == 0 || delivering_ > 0 || context_.store.synced() < dropped_) return;
  const KeyRange all = whole_table(TableId::hints);
  if (cursor_.empty() && context_.now() < next_pass_) return;
  if (cursor_.empty()) pass_has_newcomer_ = std::exchange(newcomer_, false);
  const std::string from = cursor_.empty() ? all.begin : std::exchange(cursor_, {});
  next_pass_ = context_.now() + kDeliveryInterval;

  size_t count = 0;
  size_t bytes = 0;
  context_.store.scan({from, all.end}, [&](RecordView hint) {
    deliver(hint);
    bytes += hint.body().size();
    if (++count == kHintsAtOnce || bytes >= kBytesAtOnce) cursor_ = position_after(hint.key());
    return cursor_.empty();
  });
}

void Hints::deliver(RecordView hint) {
  const auto drop = [this, copy = Record(hint)] {
    context_.store.drop(copy.view());
    dropped_ = context_.store.written();
  };
  const std::string key(user_key(hint.key()));
  if (!context_.view.has_table_of(key)) return drop();
  const bool for_good = has_quorum_in_reach(context_, key);
  if (!for_good && !pass_has_newcomer_) return;
  ++delivering_;
  coordinator_.spread(
      {key, for_good ? Consistency::quorum : Consistency::one, context_.now() + kDefaultTimeout},
      with_key(key, hint), [this, drop, for_good](Result&& result) {
        --delivering_;
        if (for_good && result.outcome == Outcome::done) drop();
      });
}

}  // namespace gyre
