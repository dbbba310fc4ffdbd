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

// The note is kept as a record, for the sake of its checksum.
Identity DataDirectory::former() const {
  if (!path_exists(path_ / "former")) return {};
  const File file(path_ / "former", File::Mode::read);
  std::string bytes;
  file.read(0, file.size(), bytes);
  const std::optional<Record> note = Record::parse(bytes);
  return note ? decode_identity(note->view().value()).value_or(Identity()) : Identity();
}

void DataDirectory::remember(PeerId id, const SharedState& state) {
  const Record note(stored_key(TableId::local, "former"), RecordKind::value, {},
                    encode_note(Identity{.id = id, .state = state}));
  File file(path_ / "former.new", File::Mode::create);
  file.resize(0);
  file.write(0, note.bytes());
  file.sync();
  file.rename(path_ / "former");
}

Path DataDirectory::set_store_aside() {
  Path aside = path_ / ("set-aside-" + to_string(former().id));
  while (path_exists(aside)) aside += "+";
  rename_path(store(), aside);
  return aside;
}

}  // namespace gyre
