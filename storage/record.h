// One version of one key. It has the same bytes in memory, on the wire and in the log:
//
//     length of the key (2) | stored key | body
//     body: checksum (4) | flags (1) | epoch (4) | time (8) | origin (8) | [step (8)] |
//           [written (4)] | [expires (8)] | value
//
// LMDB maps the stored key to the body. The checksum covers the key and the rest of the body, is made
// once by the writer, and travels with the record from then on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "base/bytes.h"
#include "base/fetch_ahead.h"
#include "base/time.h"
#include "storage/stamp.h"

namespace gyre {

enum class RecordKind : uint8_t {
  value = 0,
  tombstone = 1,  // The key was deleted. This spreads like a value.
  dropped = 2,    // This peer forgets its copy, if that has this stamp. It goes into the log and no further.
  siblings = 3,   // Values that did not see each other; see siblings.h.
  proposal = 4,   // What a key's Paxos acceptor has accepted. The stamp is the ballot.
};

// What only some records have.
struct Lifetime {
  WallTime expires = kNeverExpires;
  Epoch written = 0;  // Only if it is later than the stamp's epoch.
};

// Borrows its bytes. Only the first two calls may be made before they are known to be intact.
class RecordView {
 public:
  RecordView(std::string_view key, std::string_view body) : key_(key), body_(body) {}

  bool intact() const;
  bool bears(const Stamp& stamp) const;

  std::string_view key() const { return key_; }
  std::string_view body() const { return body_; }
  size_t size() const { return key_.size() + body_.size(); }
  RecordKind kind() const;
  Stamp stamp() const;
  std::string_view value() const;
  // For siblings, when the first of them does.
  WallTime expires() const;
  Epoch written() const;
  // Whether it holds any value. All other records are there only until a purge.
  bool live() const;
  // Identifies this version of this key in digests.
  uint64_t hash() const;

 private:
  std::string_view key_;
  std::string_view body_;
};

// Immutable and shared, in one allocation. Any thread may read it, but copies are counted without a lock,
// so all copies of one record are made and destroyed on one thread.
class Record {
 public:
  Record() = default;  // No record.
  Record(std::string_view key, RecordKind kind, const Stamp& stamp, std::string_view value = {},
         const Lifetime& lifetime = {});
  explicit Record(RecordView view);
  // Nothing, unless `bytes` is exactly one intact record.
  static std::optional<Record> parse(std::string_view bytes);

  Record(const Record& other) noexcept : block_(other.block_) {
    if (block_ != nullptr) ++block_->owners;
  }
  Record(Record&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Record& operator=(Record other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Record() {
    if (block_ != nullptr && --block_->owners == 0) ::operator delete(block_);
  }

  explicit operator bool() const { return block_ != nullptr; }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(block_ + 1), block_->size}; }
  RecordView view() const { return split(bytes()); }
  std::string_view key() const { return view().key(); }
  // The zero stamp for no record.
  Stamp stamp() const { return block_ != nullptr ? view().stamp() : Stamp{}; }

  bool is_copy_of(const Record& other) const { return block_ == other.block_; }
  // Of its first bytes.
  void prefetch() const { fetch_ahead(block_, kFirstBytes); }
  // Enough to copy it, and as a rule to read its key.
  void prefetch_head() const { fetch_ahead(block_, kHeadBytes); }

 private:
  static constexpr size_t kKeyLengthBytes = 2;
  static constexpr size_t kHeadBytes = 48;
  static constexpr size_t kFirstBytes = 160;

  struct Block {
    uint32_t owners;
    uint32_t size;
  };

  static RecordView split(std::string_view bytes) {
    const char* key = bytes.begin() + kKeyLengthBytes;
    const char* body = key + load_big<uint16_t>(bytes.begin());
    return {{key, body}, {body, bytes.end()}};
  }
  // Lays out the key, and returns where the body goes.
  char* allocate(std::string_view key, size_t body_bytes);

  Block* block_ = nullptr;
};

}  // namespace gyre
