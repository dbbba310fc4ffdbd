#include "cli/backup/record_file.h"

#include <utility>

#include <fmt/core.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "present/overview.h"
#include "wire/framing.h"

namespace gyre::cli::backup {
namespace {

constexpr size_t kHeaderBytes = sizeof(uint32_t) + sizeof(uint64_t);
constexpr size_t kBlockBytes = 256 * kKiB;  // A block ends with the record that reaches this.
constexpr size_t kMaxBlockBytes = kBlockBytes + kMaxFrameBytes;

uint64_t checksum_of(std::string_view block, uint64_t previous) {
  return XXH3_64bits_withSeed(block.data(), block.size(), previous);
}

void append_sized(std::string& block, std::string_view bytes) {
  append_big(block, static_cast<uint32_t>(bytes.size()));
  block += bytes;
}

class BlockReader {
 public:
  BlockReader(const Path& path, std::string_view block) : path_(path), rest_(block) {}

  bool has_more() const { return !rest_.empty(); }

  SavedRecord record() {
    SavedRecord record{sized(), sized()};
    for (auto values = number<uint32_t>(); values > 0; --values) {
      const WallTime expires = wall_time_of(number<uint64_t>());
      record.values.push_back({sized(), expires});
    }
    return record;
  }

 private:
  std::string_view take(size_t bytes) {
    if (bytes > rest_.size()) fail_as_damaged(path_, "is damaged: a record runs past the end of its block");
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }
  template <class T>
  T number() {
    return load_big<T>(take(sizeof(T)).data());
  }
  std::string sized() { return std::string(take(number<uint32_t>())); }

  const Path& path_;
  std::string_view rest_;
};

}  // namespace

void RecordWriter::add(const Entry& entry) {
  append_sized(block_, entry.key);
  append_sized(block_, entry.sort.empty() ? "" : spelling(entry.sort));
  const std::span<const std::string> values = values_of(entry);
  append_big(block_, static_cast<uint32_t>(values.size()));
  for (size_t index = 0; index < values.size(); ++index) {
    append_big(block_, micros_of(entry.siblings.empty() ? entry.expires : entry.sibling_expiries.at(index)));
    append_sized(block_, values[index]);
  }
  ++so_far_.records;
  if (block_.size() >= kBlockBytes) write_block();
}

void RecordWriter::write_block() {
  so_far_.checksum = checksum_of(block_, so_far_.checksum);
  std::string header;
  append_big(header, static_cast<uint32_t>(block_.size()));
  append_big(header, so_far_.checksum);
  file_.write(so_far_.bytes, block_.insert(0, header));
  so_far_.bytes += block_.size();
  block_.clear();
}

Fingerprint RecordWriter::finish() {
  if (!block_.empty()) write_block();
  file_.sync();
  return so_far_;
}

void read_record_file(const Path& path, const Fingerprint& expected,
                      const std::function<void(SavedRecord&&)>& visit) {
  const File file(path, File::Mode::read);
  if (const uint64_t size = file.size(); size != expected.bytes) {
    fail_as_damaged(path, fmt::format("is {}: it has {} bytes, and had {}",
                                      size < expected.bytes ? "truncated" : "damaged", format_count(size),
                                      format_count(expected.bytes)));
  }
  Fingerprint seen;
  for (std::string bytes; seen.bytes < expected.bytes;) {
    const auto require = [&](bool sound) {
      if (sound) return;
      fail_as_damaged(
          path, fmt::format("is damaged: the block at byte {} fails its checksum", format_count(seen.bytes)));
    };
    file.read(seen.bytes, kHeaderBytes, bytes);
    const size_t length = load_big<uint32_t>(bytes.data());
    const auto checksum = load_big<uint64_t>(bytes.data() + sizeof(uint32_t));
    require(length <= kMaxBlockBytes && seen.bytes + kHeaderBytes + length <= expected.bytes);
    file.read(seen.bytes + kHeaderBytes, length, bytes);
    require(checksum_of(bytes, seen.checksum) == checksum);

    for (BlockReader block(path, bytes); block.has_more(); ++seen.records) visit(block.record());
    seen.bytes += kHeaderBytes + length;
    seen.checksum = checksum;
  }
  if (seen != expected) fail_as_damaged(path, "belongs to another table or another backup");
}

}  // namespace gyre::cli::backup
