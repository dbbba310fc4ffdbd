#include "node/view.h"

#include <utility>

#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr std::string_view kNote = "identity";

Identity load(const Store& store, Random& random) {
  const auto note = store.find_note(kNote);
  if (!note) return {.id = PeerId{random.next()}};
  if (auto identity = decode_identity(*note)) return *identity;
  throw StorageError("the stored identity of this peer cannot be read");
}

}  // namespace

View::View(Store& store, Random& random) : store_(store), identity_(load(store, random)) {
  if (identity_.state) placement_.emplace(state());
  ++identity_.boot;
  save();
  booted_at_ = saved_at_;
}

void View::install(SharedState state) {
  identity_.state = std::move(state);
  placement_.emplace(*identity_.state);
  if (const Member* own = identity_.state->find(self())) {
    identity_.standing =
        own->role == Role::leaving ? Identity::Standing::departing : Identity::Standing::admitted;
  }
  save();
}

void View::save() {
  store_.write_note(kNote, encode_note(identity_));
  saved_at_ = store_.written();
}

}  // namespace gyre
