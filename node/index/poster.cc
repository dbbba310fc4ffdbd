#include "node/index/poster.h"

#include <algorithm>
#include <utility>

#include "node/data/coordinator.h"

namespace gyre {
namespace {

constexpr size_t kEntriesAtOnce = 512;

}  // namespace

bool Poster::may_lack_entries(const Record& record) const {
  return has_entries(record) &&
         std::ranges::any_of(context_.view.table_of(record.key()).indexes, [&](const Index& index) {
           return index.global && record.view().written() < index.since;
         });
}

void Poster::post(Record record, Instant deadline, Done done, std::optional<TableId> only) {
  const Table& table = context_.view.table_of(record.key());
  begin({{table, std::move(record), only}, false, context_.view.epoch(), deadline, std::move(done)});
}

void Poster::retire(Record replaced, const Stamp& by) {
  if (!replaced || replaced.stamp() >= by || !context_.view.has_table_of(replaced.key()) ||
      !has_entries(replaced))
    return;
  const Table& table = context_.view.table_of(replaced.key());
  begin({{table, std::move(replaced)},
         true,
         context_.view.epoch(),
         context_.now() + kDefaultTimeout,
         [](Result&&) {}});
}

void Poster::begin(Posting posting) {
  if (posting.entries.size() == 0) return posting.done({});
  bytes_ += posting.entries.bytes();
  go_on(std::make_shared<Posting>(std::move(posting)));
}

void Poster::go_on(const std::shared_ptr<Posting>& posting) {
  auto& [entries, retires, epoch, deadline, done, begun, under_way, result] = *posting;
  if (epoch != context_.view.epoch()) result = {Outcome::unavailable, "the cluster changed. Try again."};
  for (; result.outcome == Outcome::done && begun < entries.size() && under_way < kEntriesAtOnce; ++begun) {
    Record entry = entries.entry(begun, epoch);
    if (retires) entry = retired(entry.view(), epoch);
    Job job{std::string(entry.key()), Consistency::quorum, deadline};
    ++under_way;
    coordinator_.spread(std::move(job), std::move(entry), [this, posting](Result&& stored) {
      --posting->under_way;
      if (stored.outcome != Outcome::done)
        posting->result = {Outcome::unavailable, "a global index could not be written: " + stored.cause()};
      go_on(posting);
    });
  }
  if (under_way > 0) return;
  bytes_ -= entries.bytes();
  done(std::move(result));
}

}  // namespace gyre
