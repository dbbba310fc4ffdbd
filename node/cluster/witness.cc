#include "node/cluster/witness.h"

#include <algorithm>
#include <ranges>

namespace gyre {
namespace {

constexpr std::string_view kWitnessNote = "witnessed";
// A large cluster has news of some peer at each save, and should not write all of them for that.
constexpr std::string_view kLatelyNote = "witnessed lately";
constexpr size_t kMostLately = 64;
constexpr Duration kCountRestForEachMember = 1ms;
constexpr size_t kEntryBytes = 3 * sizeof(uint64_t);
constexpr Duration kSaveInterval = 200ms;
constexpr Duration kTimeToObject = 300ms;

}  // namespace

Witness::Witness(const Context& context, View& view)
    : context_(context), view_(view), cleared_(!view.shared_state()) {
  load(kWitnessNote);
  load(kLatelyNote);
}

void Witness::load(std::string_view name) {
  for (std::string_view note = context_.store.find_note(name).value_or(""); note.size() >= kEntryBytes;
       note.remove_prefix(kEntryBytes)) {
    const auto field = [&](size_t index) { return load_big<uint64_t>(&note[index * sizeof(uint64_t)]); };
    seen_[PeerId{field(0)}] = {.nonce = field(1), .reached = field(2)};
    if (name == kLatelyNote) lately_.insert(PeerId{field(0)});
  }
}

// A late frame from an earlier life looks just the same. The accusation names that life, and so does no harm.
bool Witness::admits(const Envelope& envelope) {
  if (envelope.from == context_.self() || context_.gossip.health(envelope.from) == nullptr) return true;
  Life& seen = seen_[envelope.from];
  const Life& life = envelope.life;
  if (life.nonce != seen.nonce && life.began_at < seen.reached) {
    context_.post.send(envelope.from, Disowned{life.nonce});
    return false;
  }
  if (life.nonce != seen.nonce || life.reached > seen.reached) {
    seen = life;
    lately_.insert(envelope.from);
    unsaved_ = true;
  }
  return true;
}

void Witness::advance() {
  if (cleared_ || !view_.booted()) return;
  if (!began_) began_ = context_.now();  // Its questions could not leave before.
  const auto is_heard_or_gone = [&](const Member& member) {
    const Health& health = *context_.gossip.health(member.id);
    return member.id == context_.self() || health.answered != 0 || !health.direct;
  };
  cleared_ = context_.now() >= *began_ + kTimeToObject ||
             std::ranges::all_of(view_.state().members, is_heard_or_gone);
}

void Witness::tick() {
  if (!view_.vouched_for() && cleared_ && context_.now() >= next_count_) vouch_if_heard();
  if (unsaved_ && context_.now() >= next_save_ && !context_.store.backlogged()) save();
}

void Witness::vouch_if_heard() {
  const std::vector<Member>& members = view_.state().members;
  next_count_ = context_.now() + kCountRestForEachMember * std::ssize(members);
  const auto answered = std::ranges::count_if(members, [&](const Member& member) {
    return member.id == context_.self() || context_.gossip.health(member.id)->answered != 0;
  });
  if (static_cast<size_t>(answered) >= majority_of(members.size())) view_.vouch();
}

void Witness::save() {
  unsaved_ = false;
  next_save_ = context_.now() + kSaveInterval;
  const auto write = [&](std::string_view name, const auto& peers) {
    std::string note;
    for (const PeerId peer : peers) {
      const Life& life = seen_.at(peer);
      for (const uint64_t field : {static_cast<uint64_t>(peer), life.nonce, life.reached})
        append_big(note, field);
    }
    context_.store.write_note(name, note);
  };
  if (lately_.size() > kMostLately) {
    lately_.clear();
    erase_if(seen_, [&](const auto& entry) { return view_.state().find(entry.first) == nullptr; });
    write(kWitnessNote, std::views::keys(seen_));
  }
  write(kLatelyNote, lately_);
}

}  // namespace gyre
