#include "storage/record.h"

#include <new>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes.h"
#include "ring/key.h"

namespace gyre {
namespace {

constexpr size_t kFlagsOffset = 4;
constexpr size_t kEpochOffset = 5;
constexpr size_t kTimeOffset = 9;
constexpr size_t kOriginOffset = 17;
constexpr size_t kStepOffset = 25;

// The other bits are free to announce further optional fields.
constexpr uint8_t kKindMask = 0x07;
constexpr uint8_t kHasStep = 0x08;
constexpr uint8_t kHasWritten = 0x10;
constexpr uint8_t kHasExpiry = 0x20;
constexpr uint8_t kKnownFlags = kKindMask | kHasStep | kHasWritten | kHasExpiry;

uint8_t flags_of(std::string_view body) { return static_cast<uint8_t>(body[kFlagsOffset]); }

size_t written_offset(uint8_t flags) {
  return kStepOffset + ((flags & kHasStep) != 0 ? sizeof(uint64_t) : 0);
}
size_t expiry_offset(uint8_t flags) {
  return written_offset(flags) + ((flags & kHasWritten) != 0 ? sizeof(Epoch) : 0);
}
size_t value_offset(uint8_t flags) {
  return expiry_offset(flags) + ((flags & kHasExpiry) != 0 ? sizeof(uint64_t) : 0);
}

uint32_t checksum(std::string_view key, std::string_view body) {
  const std::string_view covered = body.substr(kFlagsOffset);
  return static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()) ^
                               XXH3_64bits(covered.data(), covered.size()));
}

}  // namespace

bool RecordView::intact() const {
  if (key_.size() < kShortestStoredKey || body_.size() < kStepOffset) return false;
  const uint8_t flags = flags_of(body_);
  return (flags & ~kKnownFlags) == 0 && kind() <= RecordKind::proposal &&
         body_.size() >= value_offset(flags) && load_big<uint32_t>(body_.data()) == checksum(key_, body_);
}

bool RecordView::bears(const Stamp& stamp) const {
  return body_.size() >= kStepOffset && body_.size() >= written_offset(flags_of(body_)) &&
         this->stamp() == stamp;
}

RecordKind RecordView::kind() const { return static_cast<RecordKind>(flags_of(body_) & kKindMask); }

Stamp RecordView::stamp() const {
  const char* body = body_.data();
  return {load_big<Epoch>(body + kEpochOffset), load_big<uint64_t>(body + kTimeOffset),
          load_big<uint64_t>(body + kOriginOffset),
          (flags_of(body_) & kHasStep) != 0 ? load_big<uint64_t>(body + kStepOffset) : 0};
}

std::string_view RecordView::value() const { return body_.substr(value_offset(flags_of(body_))); }

WallTime RecordView::expires() const {
  const uint8_t flags = flags_of(body_);
  if ((flags & kHasExpiry) == 0) return kNeverExpires;
  return wall_time_of(load_big<uint64_t>(body_.data() + expiry_offset(flags)));
}

Epoch RecordView::written() const {
  const uint8_t flags = flags_of(body_);
  return load_big<Epoch>(body_.data() + ((flags & kHasWritten) != 0 ? written_offset(flags) : kEpochOffset));
}

bool RecordView::live() const {
  // Siblings begin with their number.
  return kind() == RecordKind::value ||
         (kind() == RecordKind::siblings && load_big<uint32_t>(value().data()) != 0);
}

uint64_t RecordView::hash() const {
  return XXH3_64bits_withSeed(body_.data(), value_offset(flags_of(body_)),
                              XXH3_64bits(key_.data(), key_.size()));
}

Record::Record(std::string_view key, RecordKind kind, const Stamp& stamp, std::string_view value,
               const Lifetime& lifetime) {
  const uint8_t flags = static_cast<uint8_t>(kind) | (stamp.step != 0 ? kHasStep : 0) |
                        (lifetime.written > stamp.epoch ? kHasWritten : 0) |
                        (lifetime.expires != kNeverExpires ? kHasExpiry : 0);
  const size_t body_bytes = value_offset(flags) + value.size();
  char* body = allocate(key, body_bytes);
  store_big(body + kFlagsOffset, flags);
  store_big(body + kEpochOffset, stamp.epoch);
  store_big(body + kTimeOffset, stamp.time);
  store_big(body + kOriginOffset, stamp.origin);
  if ((flags & kHasStep) != 0) store_big(body + kStepOffset, stamp.step);
  if ((flags & kHasWritten) != 0) store_big(body + written_offset(flags), lifetime.written);
  if ((flags & kHasExpiry) != 0) store_big(body + expiry_offset(flags), micros_of(lifetime.expires));
  value.copy(body + value_offset(flags), value.size());
  store_big(body, checksum(key, {body, body_bytes}));
}

Record::Record(RecordView view) {
  view.body().copy(allocate(view.key(), view.body().size()), view.body().size());
}

std::optional<Record> Record::parse(std::string_view bytes) {
  if (bytes.size() < kKeyLengthBytes || bytes.size() < kKeyLengthBytes + load_big<uint16_t>(bytes.data())) {
    return std::nullopt;
  }
  const RecordView view = split(bytes);
  if (!view.intact()) return std::nullopt;
  return Record(view);
}

char* Record::allocate(std::string_view key, size_t body_bytes) {
  const size_t size = kKeyLengthBytes + key.size() + body_bytes;
  block_ = new (::operator new(sizeof(Block) + size)) Block{1, static_cast<uint32_t>(size)};
  char* bytes = reinterpret_cast<char*>(block_ + 1);
  store_big(bytes, static_cast<uint16_t>(key.size()));
  key.copy(bytes + kKeyLengthBytes, key.size());
  return bytes + kKeyLengthBytes + key.size();
}

}  // namespace gyre
