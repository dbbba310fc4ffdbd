// One table's records in a backup. Integers are big-endian.
//
//     file     block...
//     block    length (4) | checksum (8) | record...
//     record   key | sort key | number of values (4) | { expires (8) | value }...
//
// A key, a sort key and a value each follow their length (4). A checksum (XXH3) is seeded with the one before
// it, so the last vouches for the whole file, while each block can be checked before any of it is used.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "storage/files/file.h"
#include "wire/request.h"

namespace gyre::cli::backup {

struct SavedRecord {
  struct Value {
    std::string bytes;
    WallTime expires = kNeverExpires;

    bool operator==(const Value&) const = default;
  };

  std::string key;
  std::string sort;           // As a request spells it. Empty if the table has none.
  std::vector<Value> values;  // One, or its siblings.
};

// What the manifest knows a file by.
struct Fingerprint {
  uint64_t records = 0;
  uint64_t bytes = 0;
  uint64_t checksum = 0;

  bool operator==(const Fingerprint&) const = default;
};

// Both this and the reader hold one block at a time, and throw StorageError.
class RecordWriter {
 public:
  explicit RecordWriter(const Path& path) : file_(path, File::Mode::create) {}

  void add(const Entry& entry);
  // The file is then synced.
  Fingerprint finish();

 private:
  void write_block();

  File file_;
  std::string block_;
  Fingerprint so_far_;
};

// A fault may show only at the end of the file, after every record has been visited.
void read_record_file(const Path& path, const Fingerprint& expected,
                      const std::function<void(SavedRecord&&)>& visit);

}  // namespace gyre::cli::backup
