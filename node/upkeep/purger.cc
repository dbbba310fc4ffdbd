#include "node/upkeep/purger.h"

#include "node/cluster/advice.h"
#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr size_t kBytesSearchedEachTick = 2 * kMiB;
constexpr size_t kBytesSearchedAtOnce = 64 * kKiB;
constexpr size_t kProposalsAtOnce = 256;
constexpr Duration kRetryAfter = 1s;

}  // namespace

void Purger::tick() {
  const Purge& purge = context_.view.state().purge;
  if (!purge.running || purge.rounds.back() == finished_) return tour_.reset();
  if (!context_.view.saved() || concluding_ > 0) return;
  if (round_ != purge.rounds.back()) {
    round_ = purge.rounds.back();
    begin();
  }
  tour_->advance();
  conclude_some();
  if (!tour_->done() || !walk_.done() || concluding_ > 0) return;

  if (failed_ || !tour_->missed().empty()) {
    if (context_.now() >= retry_at_ && dead_members(context_).empty()) begin();
  } else if (hints_.count() == 0 && !handover_.has_strays()) {
    finished_ = round_;
  }
}

void Purger::begin() {
  tour_.emplace(context_, syncs_);
  walk_.begin();
  failed_ = false;
  retry_at_ = context_.now() + kRetryAfter;
}

void Purger::conclude_some() {
  const auto has_remains = [&](TableId table, const Summary& summary) {
    return summary.digest.remains() > 0 && context_.view.state().find(table) != nullptr;
  };
  for (size_t bytes = 0; !walk_.done() && bytes < kBytesSearchedEachTick && concluding_ < kProposalsAtOnce;) {
    const PieceWalk::Step step = walk_.step(kBytesSearchedAtOnce, has_remains, [&](RecordView record) {
      if (record.kind() != RecordKind::proposal || !context_.view.has_table_of(record.key()) ||
          !is_half_done(record))
        return;
      ++concluding_;
      const Job job{std::string(subject_of_proposal(record.key())), Consistency::quorum,
                    context_.now() + kDefaultTimeout};
      transactor_.conclude(job, [this](Reply&& reply) {
        --concluding_;
        failed_ = failed_ || reply.outcome == Outcome::unavailable;
      });
    });
    bytes += step.bytes;
  }
}

// A proposal can be left as it is if its result is here, or if a newer version is that will outlast it.
bool Purger::is_half_done(RecordView proposal) const {
  if (context_.view.is_purged(proposal)) return false;
  const Record result = decode_proposal(proposal.value()).value().version;
  const std::optional<RecordView> held = context_.store.find(subject_of_proposal(proposal.key()));
  if (!held) return result && !context_.view.is_purged(result.view());
  return held->stamp() != result.stamp() &&
         (held->stamp() < result.stamp() || held->stamp().epoch < proposal.stamp().epoch);
}

}  // namespace gyre
