#include "node/server/data_directory.h"

#include <utility>

#include "wire/peer_codec.h"

namespace gyre {
namespace {

Path made(Path directory) {
  make_directory(directory);
  return directory;
}

}  // namespace

DataDirectory::DataDirectory(Path path)
    : path_(made(std::move(path))), lock_(path_ / "lock", File::Mode::create) {
  if (!lock_.try_lock()) fail(path_, "is in use by another peer. Give each peer its own --data directory");
}

SharedState DataDirectory::former_state() const {
  if (!path_exists(path_ / "former")) return nullptr;
  const File file(path_ / "former", File::Mode::read);
  std::string note;
  file.read(0, file.size(), note);
  const std::optional<Identity> former = decode_identity(note);
  if (!former) fail(file.path(), "is damaged. Delete it, and start the peer with --join");
  return former->state;
}

// The state is saved first. With neither it nor a store, the next start would found a cluster of its own.
Path DataDirectory::retire(PeerId id, Ending ending, const SharedState& last) {
  File file(path_ / "former.new", File::Mode::create);
  file.resize(0);
  file.write(0, encode_note(Identity{.id = id, .state = last}));
  file.sync();
  file.rename(path_ / "former");

  Path aside = path_ / ("set-aside-" + to_string(id));
  rename_path(store(), aside);
  if (ending == Ending::cast_out) return aside;
  std::filesystem::remove_all(aside);
  return {};
}

}  // namespace gyre
