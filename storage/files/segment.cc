#include "storage/files/segment.h"

#include <algorithm>
#include <limits>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <xxhash.h>

#include "base/assert.h"
#include "base/bytes.h"

namespace gyre {
namespace {

constexpr std::string_view kMagic = "gyre-log";
constexpr uint32_t kLogFormat = 1;

namespace header {
constexpr size_t kFormatOffset = 8;
constexpr size_t kSizeOffset = 12;
constexpr size_t kStartOffset = 16;
constexpr size_t kSaltOffset = 24;
constexpr size_t kChecksumOffset = 32;
constexpr size_t kBytes = 40;
}  // namespace header

// What precedes the records of a batch. Its mark is the salt and the offset.
namespace frame {
constexpr size_t kMarkOffset = 8;
constexpr size_t kMarkBytes = 12;
constexpr size_t kLengthOffset = 20;
constexpr size_t kBytes = 24;
}  // namespace frame

constexpr size_t kRecordLengthBytes = 4;

// Files are allocated and read in steps of this size, and no larger buffer is kept between appends.
constexpr size_t kStepBytes = kMiB;
// From this size on, writing zeros ahead of a batch costs more than it saves.
constexpr size_t kLargeBatchBytes = 128 * kKiB;

uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

// Its first byte is never zero, which keeps a search for it quick where the file is unused.
uint64_t draw_salt() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(uint64_t{1} << 56)(entropy);
}

size_t framed_bytes(std::span<const Record> batch) {
  return frame::kBytes + batch.size() * kRecordLengthBytes + logged_bytes(batch);
}

// With room for the confirmation.
size_t needed_bytes(std::span<const Record> batch) { return framed_bytes(batch) + frame::kBytes; }

std::string mark(uint64_t salt, size_t batch_offset) {
  std::string bytes;
  append_big(bytes, salt);
  append_big(bytes, static_cast<uint32_t>(batch_offset));
  return bytes;
}

// The batch before `offset` is durable with or without it.
void write_confirmation(File& file, uint64_t salt, size_t offset) {
  attempt([&] { file.write(offset + frame::kMarkOffset, mark(salt, offset)); });
}

bool is_mark(const char* bytes, uint64_t salt, size_t batch_offset) {
  return load_big<uint64_t>(bytes) == salt && load_big<uint32_t>(bytes + sizeof(salt)) == batch_offset;
}

std::optional<std::vector<Record>> parse_records(std::string_view bytes) {
  std::vector<Record> records;
  while (!bytes.empty()) {
    if (bytes.size() < kRecordLengthBytes) return std::nullopt;
    const size_t length = load_big<uint32_t>(&bytes.front());
    bytes.remove_prefix(kRecordLengthBytes);
    if (bytes.size() < length) return std::nullopt;
    std::optional<Record> record = Record::parse(bytes.substr(0, length));
    if (!record) return std::nullopt;
    records.push_back(std::move(*record));
    bytes.remove_prefix(length);
  }
  return records;
}

}  // namespace

uint64_t logged_bytes(std::span<const Record> batch) {
  uint64_t bytes = 0;
  for (const Record& record : batch) bytes += record.bytes().size();
  return bytes;
}

size_t SegmentWriter::size_for(std::span<const Record> batch) { return header::kBytes + needed_bytes(batch); }

SegmentWriter::SegmentWriter(const Path& path, LogPosition start, size_t size)
    : file_(path, File::Mode::create), size_(size), salt_(draw_salt()), offset_(header::kBytes) {
  GYRE_ASSERT(size >= header::kBytes && size <= std::numeric_limits<uint32_t>::max());
  buffer_ = kMagic;
  append_big(buffer_, kLogFormat);
  append_big(buffer_, static_cast<uint32_t>(size));
  append_big(buffer_, start);
  append_big(buffer_, salt_);
  append_big(buffer_, checksum(buffer_));
  file_.resize(size);
  file_.write(0, buffer_);
  file_.sync();
  allocated_ = file_.first_hole();
}

bool SegmentWriter::fits(std::span<const Record> batch) const {
  return needed_bytes(batch) <= size_ - offset_;
}

void SegmentWriter::append(std::span<const Record> batch) {
  const size_t bytes = framed_bytes(batch);
  GYRE_ASSERT(fits(batch));
  buffer_.assign(frame::kMarkOffset, '\0');
  buffer_.reserve(bytes);
  buffer_ += mark(salt_, offset_);
  append_big(buffer_, static_cast<uint32_t>(bytes - frame::kBytes));
  for (const Record& record : batch) {
    append_big(buffer_, static_cast<uint32_t>(record.bytes().size()));
    buffer_ += record.bytes();
  }
  store_big(buffer_.data(), checksum(std::string_view(buffer_).substr(frame::kMarkOffset)));

  if (bytes < kLargeBatchBytes && offset_ + bytes > allocated_) allocate_beyond(offset_ + bytes);
  file_.write(offset_, buffer_);
  file_.sync();
  offset_ += bytes;
  write_confirmation(file_, salt_, offset_);
  if (bytes > kStepBytes) std::string().swap(buffer_);
}

// A sync that must also record new blocks takes twice as long, so one sync pays for many that follow.
// It takes real zeros: the first write to a block from fallocate changes metadata too.
void SegmentWriter::allocate_beyond(size_t offset) {
  static const std::string zeros(64 * kKiB, '\0');
  allocated_ = std::min(size_, (offset / kStepBytes + 1) * kStepBytes);
  for (; offset < allocated_; offset += zeros.size()) {
    file_.write(offset, std::string_view(zeros).substr(0, allocated_ - offset));
  }
}

SegmentReader::SegmentReader(const Path& path, LogPosition start)
    : file_(path, File::Mode::write), size_(file_.size()), offset_(header::kBytes) {
  const std::string_view bytes = read(0, header::kBytes);
  if (!bytes.starts_with(kMagic)) fail_as_damaged(path, "is not a segment of a commit log");
  if (load_big<uint64_t>(&bytes[header::kChecksumOffset]) !=
      checksum(bytes.substr(0, header::kChecksumOffset))) {
    fail_as_damaged(path, "has a damaged header");
  }
  expect_format(path, load_big<uint32_t>(&bytes[header::kFormatOffset]), kLogFormat);
  if (load_big<uint64_t>(&bytes[header::kStartOffset]) != start)
    fail_as_damaged(path, "holds another part of the log");
  const size_t whole_size = load_big<uint32_t>(&bytes[header::kSizeOffset]);
  if (size_ < whole_size)
    fail_as_damaged(path, fmt::format("is truncated: it has {} of {} bytes", size_, whole_size));
  salt_ = load_big<uint64_t>(&bytes[header::kSaltOffset]);
}

std::optional<std::vector<Record>> SegmentReader::next() {
  const std::optional<std::string_view> batch = intact_batch();
  if (!batch) {
    if (later_mark_exists()) fail_at_batch();
    return std::nullopt;
  }
  std::optional<std::vector<Record>> records = parse_records(batch->substr(frame::kBytes));
  if (!records) fail_at_batch();
  last_offset_ = std::exchange(offset_, offset_ + batch->size());
  return records;
}

void SegmentReader::confirm() {
  if (!last_offset_ || is_mark(&read(offset_, frame::kBytes)[frame::kMarkOffset], salt_, offset_)) return;
  file_.write(*last_offset_, read(*last_offset_, offset_ - *last_offset_));
  file_.sync();
  write_confirmation(file_, salt_, offset_);
}

std::string_view SegmentReader::read(size_t offset, size_t bytes) {
  if (offset < window_offset_ || offset + bytes > window_offset_ + window_.size()) {
    file_.read(offset, std::max(bytes, std::min(kStepBytes, size_ - offset)), window_);
    window_offset_ = offset;
  }
  return std::string_view(window_).substr(offset - window_offset_, bytes);
}

std::optional<std::string_view> SegmentReader::intact_batch() {
  if (size_ - offset_ < frame::kBytes) return std::nullopt;
  const std::string_view head = read(offset_, frame::kBytes);
  const size_t bytes = frame::kBytes + load_big<uint32_t>(&head[frame::kLengthOffset]);
  if (!is_mark(&head[frame::kMarkOffset], salt_, offset_) || bytes > size_ - offset_) return std::nullopt;
  const std::string_view batch = read(offset_, bytes);
  if (load_big<uint64_t>(&batch.front()) != checksum(batch.substr(frame::kMarkOffset))) return std::nullopt;
  return batch;
}

// The bad batch's length cannot be trusted, so this looks for a mark anywhere in the rest of the file.
bool SegmentReader::later_mark_exists() {
  std::string salt;
  append_big(salt, salt_);
  for (size_t from = offset_ + frame::kBytes; from + frame::kMarkBytes <= size_;) {
    const std::string_view bytes = read(from, std::min(kStepBytes, size_ - from));
    const size_t places = bytes.size() - frame::kMarkBytes + 1;
    for (size_t at = bytes.find(salt); at < places; at = bytes.find(salt, at + 1)) {
      if (is_mark(&bytes[at], salt_, from + at - frame::kMarkOffset)) return true;
    }
    from += places;
  }
  return false;
}

void SegmentReader::fail_at_batch() const {
  fail_as_damaged(file_.path(), fmt::format("the batch at byte {} is damaged", offset_));
}

}  // namespace gyre
