#include "storage/disk.h"

#include "base/text.h"

namespace gyre {

RecordView verified(RecordView record) {
  if (record.intact()) return record;
  const std::string name = user_key(record.key()).substr(0, 64);
  throw DamageError(
      fmt::format("the stored record '{}' is damaged: its checksum does not match", printable(name)));
}

void throw_mismatch() {
  throw DamageError("the stored records are damaged: they do not match their digests");
}

}  // namespace gyre
