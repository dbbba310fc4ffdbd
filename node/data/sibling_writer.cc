#include "node/data/sibling_writer.h"

#include <utility>

namespace gyre {

void SiblingWriter::start(Job job, Unstamped draft, std::optional<VersionVector> replaced, Done done) {
  const size_t bytes = sizeof(Change) + draft.value.size();
  bytes_ += bytes;
  Done counted = [this, bytes, done = std::move(done)](Result&& result) {
    bytes_ -= bytes;
    done(std::move(result));
  };
  const auto change =
      std::make_shared<Change>(std::move(job), std::move(draft), std::move(replaced), std::move(counted));
  const bool loose = change->job.consistency == Consistency::one;
  coordinator_.read(loose ? hints_.hurried(change->job) : change->job, [this, change, loose](Result&& found) {
    if (found.outcome == Outcome::bad_request) return change->done(std::move(found));
    if (found.outcome != Outcome::done && !loose) return change->done(not_applied(found.error));
    add(change,
        merge(merge(found.record, context_.store.copy_of(change->job.key)), hints_.find(change->job.key)));
  });
}

void SiblingWriter::add(const std::shared_ptr<Change>& change, const Record& found) {
  const std::string& key = change->job.key;
  const bool deletes = change->draft.kind == RecordKind::tombstone;
  const bool holds =
      context_.view.placement().replicas_at(key).held_by(context_.self()) && !context_.store.backlogged();
  Siblings before = Siblings::of(found);
  before.drop_expired(context_.clock.now());

  Siblings write{
      change->replaced.value_or(deletes ? before.known : VersionVector()), {}, context_.view.epoch()};
  if (!deletes) {
    const uint64_t actor =
        holds ? static_cast<uint64_t>(context_.self()) + context_.view.tenure() : context_.random.next();
    write.values[{actor, context_.post.next_id()}] = {change->draft.value, change->draft.expires};
  }
  if (!has_room(key, before, write)) {
    return change->done(
        {Outcome::bad_request,
         fmt::format("not applied: a key has at most {} siblings, of {} bytes (8 MiB) together, and this one "
                     "has {}, of {}. Get it, merge them, and put the result with the get's --context.",
                     kMaxSiblings, kMaxValueBytes, before.values.size(), before.bytes())});
  }
  if (!holds) {
    change->alone = merge({}, write.to_record(key));
    return spread(change);
  }

  context_.store.write(write.to_record(key));
  Load& load = unsynced_[key];
  load = {load.siblings + 1, load.bytes + write.bytes()};
  context_.after_sync(change->job.deadline, [this, change, bytes = write.bytes()](bool synced) {
    Load& left = unsynced_.at(change->job.key);
    left = {left.siblings - 1, left.bytes - bytes};
    if (left.siblings == 0) unsynced_.erase(change->job.key);
    synced ? spread(change) : change->done(outcome_unknown("the coordinator's disk did not sync in time."));
  });
}

// Past the limits, a write must make things no worse. So one that resolves siblings always has room.
bool SiblingWriter::has_room(const std::string& key, const Siblings& before, const Siblings& write) const {
  Siblings after = before;
  after.join(write);
  const Load coming = unsynced_.contains(key) ? unsynced_.at(key) : Load();
  return (after.values.size() + coming.siblings <= kMaxSiblings ||
          after.values.size() <= before.values.size()) &&
         (after.bytes() + coming.bytes <= kMaxValueBytes || after.bytes() <= before.bytes() ||
          (after.values.size() == 1 && !before.values.empty()));
}

// The copy is read anew in each epoch, since an older one could bring back siblings that have been purged.
void SiblingWriter::spread(const std::shared_ptr<Change>& change) {
  const Job& job = change->job;
  if (!context_.view.has_table_of(job.key)) return change->done(table_was_dropped());
  Record record = change->alone ? change->alone : context_.store.copy_of(job.key);
  if (!record || (change->alone && record.view().written() < context_.view.state().purge.fence)) {
    return change->done(outcome_unknown("the cluster changed before enough replicas had answered."));
  }
  const bool loose = job.consistency == Consistency::one;
  coordinator_.spread(loose ? hints_.hurried(job) : job, std::move(record),
                      [this, change, loose, epoch = context_.view.epoch()](Result&& result) {
                        if (result.outcome == Outcome::unknown && epoch != context_.view.epoch())
                          return spread(change);
                        if (!loose) return change->done(std::move(result));
                        hints_.stand_in(std::move(result), change->job.deadline, change->done);
                      });
}

}  // namespace gyre
