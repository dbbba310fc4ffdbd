#include "node/view.h"

#include <algorithm>
#include <utility>

#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr std::string_view kIdentityNote = "identity";

Identity load(const Store& store, Random& random) {
  const auto note = store.find_note(kIdentityNote);
  if (!note) return {.id = PeerId{random.next()}};
  if (auto identity = decode_identity(*note)) return *identity;
  throw DamageError("the stored identity of this peer cannot be read");
}

}  // namespace

View::View(const Host& host, Store& store, Random& random)
    : host_(host), store_(store), began_(host.now()), identity_(load(store, random)) {
  if (identity_.state) placement_.emplace(state());
  ++identity_.boot;
  identity_.unvouched_since = identity_.unvouched_since.value_or(store.synced());
  life_ = {random.next(), *identity_.unvouched_since, *identity_.unvouched_since};
  save();
  booted_at_ = saved_at_;
}

Life View::life(LogPosition acknowledged) const {
  if (!vouched_for() || store_.synced() < vouched_at_) return life_;
  return {life_.nonce, life_.began_at, std::max({acknowledged, vouched_at_, saved() ? saved_at_ : 0})};
}

void View::vouch() {
  identity_.unvouched_since.reset();
  store_.write_note(kIdentityNote, encode_note(identity_));
  vouched_at_ = store_.written();
}

void View::install(SharedState state) {
  Placement placement(*state);
  if (placement != placement_) identity_.placed_in = state->epoch;
  if (placement_ && loses_siblings(placement)) identity_.tenure = state->epoch;
  if (identity_.state) chronicle_.record(*identity_.state, *state);
  identity_.state = std::move(state);
  placement_ = std::move(placement);
  if (const Member* own = identity_.state->find(self())) {
    identity_.standing =
        own->role == Role::leaving ? Identity::Standing::departing : Identity::Standing::admitted;
  }
  save();
}

bool View::loses_siblings(const Placement& next) const {
  if (std::ranges::count(state().tables, Conflicts::keep, &Table::conflicts) == 0) return false;
  const auto is_ours = [&](const Replicas& replicas) { return replicas.held_by(self()); };
  return std::ranges::any_of(placement_->spans_where(is_ours), [&](const Span& held) {
    return table_of(held.range.begin).conflicts == Conflicts::keep &&
           std::ranges::any_of(next.spans_in(held.range), [&](const Span& span) {
             return (span.salts.bits & held.salts.bits) != 0 && !span.held_by(self());
           });
  });
}

void View::save() {
  store_.write_note(kIdentityNote, encode_note(identity_));
  saved_at_ = store_.written();
}

}  // namespace gyre
