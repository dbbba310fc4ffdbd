#include "cli/formats/seen_keys.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <span>

#include <xxhash.h>

#include "base/assert.h"
#include "base/bytes.h"
#include "base/scratch_directory.h"
#include "storage/files/file.h"

namespace gyre::cli {
namespace {

constexpr size_t kFilterWords = 4 * kMiB / sizeof(uint64_t);
// A bucket fills a page. They are at most half full on average, so one in 10^14 would overflow.
constexpr size_t kMarksInBucket = 170;

size_t filter_word(uint64_t hash) { return (hash >> 24) % kFilterWords; }

uint64_t filter_bits(uint64_t hash) {
  uint64_t bits = 0;
  for (const int shift : {0, 6, 12, 18}) bits |= uint64_t{1} << (hash >> shift & 63);
  return bits;
}

}  // namespace

struct SeenKeys::Mark {
  uint64_t place;
  uint64_t check;
  uint64_t line;
};

struct alignas(16) SeenKeys::Bucket {
  uint64_t count;
  std::array<Mark, kMarksInBucket> marks;

  std::span<const Mark> filled() const { return std::span(marks).first(count); }
  void add(const Mark& mark) {
    GYRE_ASSERT(count < marks.size());
    marks[count++] = mark;
  }
};

SeenKeys::SeenKeys(size_t most_in_memory) : most_in_memory_(most_in_memory), seed_(std::random_device()()) {}
SeenKeys::~SeenKeys() = default;

std::optional<uint64_t> SeenKeys::add(std::string_view key, uint64_t line) {
  const XXH128_hash_t wide = XXH3_128bits_withSeed(key.data(), key.size(), seed_);
  const Hash hash(wide.low64, wide.high64);
  if (const auto first_line = find_in_file(hash)) return first_line;
  if (const auto [first, is_new] = latest_.try_emplace(hash, line); !is_new) return first->second;
  if (latest_.size() >= most_in_memory_) spill();
  return std::nullopt;
}

std::optional<uint64_t> SeenKeys::find_in_file(Hash hash) {
  if (!file_ || (filter_bits(hash.second) & ~filter_[filter_word(hash.second)]) != 0) return std::nullopt;
  const Bucket bucket = load(hash.first % buckets_);
  for (const Mark& mark : bucket.filled()) {
    if (Hash(mark.place, mark.check) == hash) return mark.line;
  }
  return std::nullopt;
}

void SeenKeys::spill() {
  if (!file_) {
    // Its name is gone at once, so nothing is left behind however the process ends.
    file_ = std::make_unique<File>(ScratchDirectory().path() / "keys", File::Mode::create);
    store(0, {});
    filter_.resize(kFilterWords);
  }
  in_file_ += latest_.size();
  while (in_file_ > buckets_ * kMarksInBucket / 2) double_buckets();

  std::vector<Mark> marks;
  marks.reserve(latest_.size());
  for (const auto& [hash, line] : latest_) {
    marks.push_back({hash.first, hash.second, line});
    filter_[filter_word(hash.second)] |= filter_bits(hash.second);
  }
  latest_.clear();
  const auto index_of = [mask = buckets_ - 1](const Mark& mark) { return mark.place & mask; };
  std::ranges::sort(marks, {}, index_of);
  for (auto mark = marks.begin(); mark != marks.end();) {
    const uint64_t index = index_of(*mark);
    Bucket bucket = load(index);
    while (mark != marks.end() && index_of(*mark) == index) bucket.add(*mark++);
    store(index, bucket);
  }
}

void SeenKeys::double_buckets() {
  for (uint64_t index = 0; index < buckets_; ++index) {
    const Bucket whole = load(index);
    Bucket low{};
    Bucket high{};
    for (const Mark& mark : whole.filled()) ((mark.place & buckets_) == 0 ? low : high).add(mark);
    store(index, low);
    store(index + buckets_, high);
  }
  buckets_ *= 2;
}

SeenKeys::Bucket SeenKeys::load(uint64_t index) const {
  std::string bytes;
  file_->read(index * sizeof(Bucket), sizeof(Bucket), bytes);
  Bucket bucket{};
  std::memcpy(&bucket, bytes.data(), sizeof bucket);
  return bucket;
}

void SeenKeys::store(uint64_t index, const Bucket& bucket) {
  file_->write(index * sizeof bucket, {reinterpret_cast<const char*>(&bucket), sizeof bucket});
}

}  // namespace gyre::cli
