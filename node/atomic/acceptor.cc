#include "node/atomic/acceptor.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr std::string_view kBallotsNote = "ballots";
constexpr size_t kSlots = 16384;
constexpr uint64_t kCeilingStride = Duration(5s).count();  // Ballots follow the clock.

}  // namespace

Acceptor::Acceptor(const Context& context, const Replica& replica) : context_(context), replica_(replica) {
  if (const auto note = context.store.find_note(kBallotsNote)) ceiling_ = parse_stamp(*note).value();
}

Acceptor::Slot* Acceptor::promise(PeerId from, Ticket ticket, std::string_view key, const Stamp& ballot) {
  if (!replica_.serves(ticket) || context_.store.backlogged()) {
    context_.post.send(from, Refused{ticket});
    return nullptr;
  }
  if (slots_.empty()) slots_.assign(kSlots, {ceiling_});
  Slot& slot = slots_[token_of(key) % kSlots];
  if (ballot < slot.promised) {
    context_.post.send(from, Promise{ticket, slot.promised});
    return nullptr;
  }
  slot.promised = ballot;
  if (ballot >= ceiling_) {
    ceiling_ = {ballot.epoch, ballot.time + kCeilingStride};
    context_.store.write_note(kBallotsNote, to_string(ceiling_));
    ceiling_saved_at_ = context_.store.written();
  }
  return &slot;
}

// The answer must show all that was accepted before the promise, and the store shows only what is synced.
void Acceptor::on(PeerId from, const Prepare& prepare) {
  const Slot* slot = promise(from, prepare.ticket, prepare.key, prepare.ballot);
  if (slot == nullptr) return;
  const LogPosition needed = std::max(slot->accepted_until, ceiling_saved_at_);
  if (context_.store.synced() >= needed) return tell(from, prepare);
  context_.waiters.add(needed, context_.now() + kDefaultTimeout, [this, from, prepare](bool synced) {
    if (synced && replica_.serves(prepare.ticket)) tell(from, prepare);
  });
}

void Acceptor::tell(PeerId to, const Prepare& prepare) const {
  context_.post.send(to, Promise{prepare.ticket, prepare.ballot, context_.store.copy_of(prepare.key),
                                 context_.store.copy_of(proposal_key(prepare.key))});
}

void Acceptor::on(PeerId from, Accept accept) {
  Slot* slot =
      promise(from, accept.ticket, subject_of_proposal(accept.proposal.key()), accept.proposal.stamp());
  if (slot == nullptr) return;
  context_.store.write(std::move(accept.proposal));
  slot->accepted_until = context_.store.written();
  context_.post.send_after_sync(from, Written{accept.ticket});
}

}  // namespace gyre
