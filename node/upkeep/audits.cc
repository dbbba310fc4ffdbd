#include "node/upkeep/audits.h"

#include "base/text.h"
#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr size_t kRunsAtOnce = 4;
constexpr Duration kForgetAfter = 10s;
constexpr Duration kTimeToArrive = 1s;
constexpr size_t kMaxSuspectBytes = 16 * kMiB;
constexpr size_t kBytesAuditedEachTick = 8 * kMiB;
constexpr size_t kIndexBytesAuditedEachTick = kMiB;
constexpr size_t kExamples = 10;

}  // namespace

Reply Audits::answer(const Audit& audit) {
  if (audit.repair && context_.store.stalled()) {
    return Reply::failure(Outcome::unavailable,
                          "it cannot write to its disk: " + printable(*context_.store.fault()));
  }
  if (!runs_.contains(audit.id)) {
    const auto running =
        std::ranges::count_if(runs_, [](const auto& entry) { return !entry.second.findings.done; });
    if (static_cast<size_t>(running) >= kRunsAtOnce) {
      return Reply::failure(Outcome::unavailable,
                            "too many repairs and verifications are running. Try again later");
    }
    Run& run = runs_[audit.id];
    const auto look = [this, &run, audit](const Record& record) {
      audit.repair ? judge(run, record) : suspect(run, record);
    };
    run.tour.emplace(context_, syncs_, RangeSync::Sink{look, audit.repair});
    const auto missing = [this, &run](TableId index, std::string_view key) {
      note_difference(run, key, index);
    };
    run.index_check.emplace(
        context_, IndexCheck::Terms{kIndexBytesAuditedEachTick, audit.repair, &coordinator_, missing});
  }
  Run& run = runs_[audit.id];
  run.asked_at = context_.now();
  if (const auto& failure = run.index_check->failure())
    return Reply::failure(Outcome::unavailable, "it cannot check a global index: " + *failure);
  context_.store.digest(shared_keys());  // Brings the totals up to date.
  run.findings.records = context_.users_records();
  run.findings.progress = run.tour->progress();
  run.findings.unreachable = context_.names_of(run.tour->missed());
  return {.result = run.findings};
}

void Audits::tick() {
  std::erase_if(runs_,
                [&](const auto& entry) { return context_.now() >= entry.second.asked_at + kForgetAfter; });
  for (auto& [id, run] : runs_) {
    if (run.findings.done) continue;
    context_.store.scrub(run.unscrubbed, kBytesAuditedEachTick);
    if (!run.unscrubbed.empty()) continue;
    run.tour->advance();
    run.index_check->step();
    while (!run.suspects.empty() && context_.now() >= run.suspects.front().judge_at) judge_oldest(run);
    run.findings.done = run.tour->done() && run.index_check->done() && run.suspects.empty();
  }
}

void Audits::suspect(Run& run, const Record& record) {
  run.suspect_bytes += record.bytes().size();
  run.suspects.push_back({context_.now() + kTimeToArrive, record});
  while (run.suspect_bytes > kMaxSuspectBytes && run.suspects.size() > 1) judge_oldest(run);
}

void Audits::judge_oldest(Run& run) {
  judge(run, run.suspects.front().record);
  run.suspect_bytes -= run.suspects.front().record.bytes().size();
  run.suspects.pop_front();
}

void Audits::judge(Run& run, const Record& record) const {
  const Table* table = context_.view.state().find(table_at(record.key()));
  if (table == nullptr || context_.view.is_purged(record.view()) ||
      !context_.view.placement().replicas_at(record.key()).held_by(context_.self())) {
    return;
  }
  const Record own = context_.store.copy_of(record.key());
  if (own && merge(own, record).stamp() == own.stamp()) return;
  const auto owner = std::ranges::find_if(context_.view.state().tables,
                                          [&](const Table& each) { return each.find(table->id) != nullptr; });
  table->hidden()
      ? note_difference(run, subject_of_global(owner->id, without_version(record.key())), table->id)
      : note_difference(run, record.key(), {});
}

void Audits::note_difference(Run& run, std::string_view key, TableId index) const {
  ++run.findings.differences;
  if (run.findings.examples.size() == kExamples) return;
  const Table& table = context_.view.table_of(key);
  run.findings.examples.push_back(
      {table.name, user_key(key), table.find(index) != nullptr ? table.find(index)->name : ""});
}

}  // namespace gyre
