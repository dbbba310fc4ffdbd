#include "node/cluster/agreement.h"

#include <algorithm>
#include <utility>

#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr std::string_view kVoteNote = "vote";
constexpr Duration kFirstAttempt = 250ms;
constexpr int kLongestAttemptFactor = 8;
constexpr Duration kAbandonedAfter = 2s;
constexpr Duration kTurnToFinish = 20ms;
// A forced founding skips ahead, to share no epoch with what the lost peers may have gone on to.
constexpr Epoch kFoundingLeap = 1000;

}  // namespace

Agreement::Agreement(const Context& context) : context_(context) {
  if (const auto note = context.store.find_note(kVoteNote)) {
    const std::optional<Vote> vote = decode_vote(*note);
    if (!vote) throw DamageError("the stored vote of this peer cannot be read");
    vote_ = *vote;
  }
}

void Agreement::epoch_changed() {
  if (vote_.epoch != context_.view.epoch()) vote_ = {context_.view.epoch()};
  attempt_.reset();
  attempts_ = 0;
  idle_at_ = {};
  await_proposer();
}

// The voters' patience ends at different times, and the first to act makes the others wait again.
void Agreement::await_proposer() {
  const auto voters = std::ssize(context_.view.state().layout.ring.holders);
  finish_at_ = context_.now() + kAbandonedAfter + context_.random.between(0s, kTurnToFinish * voters);
}

void Agreement::propose(ClusterState wish) {
  wish.epoch = context_.view.epoch() + (wish.cluster == context_.view.state().cluster ? 1 : kFoundingLeap);
  wish.drop_stale_blueprint();
  attempt(std::make_shared<const ClusterState>(std::move(wish)));
}

void Agreement::attempt(SharedState value) {
  const ClusterState& state = context_.view.state();
  const bool founding = value->cluster != state.cluster;
  round_ = std::max(round_, vote_.promised.round) + 1;
  std::vector<PeerId> voters = founding ? value->voters() : state.voters();
  attempt_ = Attempt{{round_, context_.random.next()}, std::move(value), founding, std::move(voters)};
  const Duration length = kFirstAttempt * std::min(++attempts_, kLongestAttemptFactor);
  idle_at_ = context_.now() + context_.random.between(length, 2 * length);
  canvass();
}

void Agreement::canvass() {
  attempt_->agreed.clear();
  values_sent_ += attempt_->accepting ? 1 : 0;
  const Propose proposal{vote_.epoch, attempt_->ballot,
                         attempt_->accepting ? encode_changes(context_.view.state(), *attempt_->value) : ""};
  for (const PeerId voter : attempt_->voters) context_.post.send(voter, proposal);
}

void Agreement::on(PeerId from, const Propose& proposal) {
  if (proposal.epoch != vote_.epoch) return;
  if (!proposal.value.empty() && !decode_changes(context_.view.state(), proposal.value)) return;
  if (proposal.ballot >= vote_.promised) {
    vote_.promised = proposal.ballot;
    if (!proposal.value.empty()) {
      vote_.accepted = proposal.ballot;
      vote_.value = proposal.value;
    }
    await_proposer();
    context_.store.write_note(kVoteNote, encode_note(vote_));
  }
  Vote answer = vote_;
  // Only a prepare of this ballot could need the value, and its proposer is past that.
  if (!proposal.value.empty() && proposal.ballot == vote_.promised) answer.value.clear();
  context_.post.send_after_sync(from, std::move(answer));
}

SharedState Agreement::on(PeerId from, const Vote& vote) {
  if (!attempt_ || vote.epoch != vote_.epoch || !contains(attempt_->voters, from)) return nullptr;
  Attempt& attempt = *attempt_;
  round_ = std::max(round_, vote.promised.round);
  if ((attempt.accepting ? vote.accepted : vote.promised) != attempt.ballot) return nullptr;

  if (!attempt.accepting && vote.accepted > attempt.highest_accepted) {
    SharedState value = decode_changes(context_.view.state(), vote.value);
    if (!value) return nullptr;
    if (!attempt.founding || value->cluster != context_.view.state().cluster) {
      attempt.highest_accepted = vote.accepted;
      attempt.value = std::move(value);
    }
  }
  attempt.agreed.insert(from);
  if (attempt.agreed.size() <
      (attempt.founding ? attempt.voters.size() : majority_of(attempt.voters.size()))) {
    return nullptr;
  }
  if (std::exchange(attempt.accepting, true)) return attempt.value;
  canvass();
  return nullptr;
}

void Agreement::tick() {
  if (busy()) return;
  attempt_.reset();
  if (vote_.value.empty() || context_.now() < finish_at_) return;
  SharedState value = decode_changes(context_.view.state(), vote_.value);
  if (!value) throw DamageError("the stored vote of this peer does not fit its state");
  attempt(std::move(value));
}

}  // namespace gyre
