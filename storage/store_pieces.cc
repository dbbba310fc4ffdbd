// What the store can say of a range from the summaries of its pieces, reading only those at its ends, and the
// cutting that keeps pieces small.
#include <algorithm>
#include <memory>
#include <utility>

#include "storage/store.h"

namespace gyre {
namespace {

constexpr size_t kPiecesSaltedAtOnce = 16;  // Of the least size.
constexpr size_t kBordersReviewedEachSlice = 256;

// The shortest position that parts two keys.
std::string_view border_between(std::string_view low, std::string_view high) {
  return high.substr(0, static_cast<size_t>(std::ranges::mismatch(low, high).in2 - high.begin()) + 1);
}

// Deals things that come in order, each to the part that its middle falls in.
class Portioner {
 public:
  Portioner(const KeyRange& range, uint64_t bytes, size_t parts)
      : bytes_(bytes), parts_(parts), dealt_{range} {}

  void deal(std::string_view begin, uint64_t bytes) {
    const uint64_t part = (2 * passed_ + bytes) * parts_ / (2 * bytes_);
    if (passed_ > 0 && part != part_)
      dealt_.push_back({std::string(begin), std::exchange(dealt_.back().end, begin)});
    part_ = part;
    passed_ += bytes;
  }
  const std::vector<KeyRange>& dealt() const { return dealt_; }

 private:
  uint64_t bytes_;
  size_t parts_;
  std::vector<KeyRange> dealt_;
  uint64_t passed_ = 0;
  uint64_t part_ = 0;
};

}  // namespace

Summary Store::read_summary(const KeyRange& range, DigestsBySalt* by_salt) {
  Summary summary;
  if (range.empty()) return summary;
  scan(range, [&](RecordView record) {
    summary.add(record);
    if (by_salt != nullptr) by_salt->add(record.key(), Digest::of(record));
    return true;
  });
  return summary;
}

// It ends at `limit` if it is given one, or else at the usual size, and short of the last record. What is cut
// off matches its digest by making, so any damage shows in the rest.
void Store::cut_front_off(const KeyRange& piece, std::optional<std::string_view> limit) {
  Piece front{{piece.begin, std::string(limit.value_or(piece.end))}};
  auto by_salt = summaries_.follows_salts() ? std::make_unique<DigestsBySalt>() : nullptr;
  file_pile(leaf_at(piece.begin));
  const uint64_t entries = summaries_.at(piece.begin).summary.digest.entries;
  const Digest& so_far = front.summary.digest;
  std::string last;
  scan(KeyRange(front.range), [&](RecordView record) {
    if (!limit && so_far.entries > 0 &&
        (so_far.bytes >= summaries_.piece_bytes() || so_far.entries + 1 >= entries)) {
      front.range.end = border_between(last, record.key());
      return false;
    }
    front.summary.add(record);
    if (by_salt) by_salt->add(record.key(), Digest::of(record));
    last = record.key();
    return true;
  });
  if (front.range == piece) throw_mismatch();
  summaries_.cut(front, std::move(by_salt));
}

Piece Store::piece_at(std::string_view position) {
  file_pile(leaf_at(position));
  while (true) {
    Piece piece = summaries_.at(position);
    if (!summaries_.is_oversized(piece.summary.digest)) return piece;
    cut_front_off(piece.range);
  }
}

void Store::cut_oversized(const KeyRange& range) {
  file_piles(range);
  const auto is_oversized = [&](std::string_view, const Summary& summary) {
    return summaries_.is_oversized(summary.digest);
  };
  for (KeyRange rest = range; const std::optional<Piece> piece = summaries_.first(rest, is_oversized);) {
    cut_front_off(piece->range);
    rest.begin = std::max(rest.begin, piece->range.begin);
  }
}

// The sweep joins only the pieces that are written to. One with nothing buffered is just what the map holds,
// so its summary can go into any checkpoint.
void Store::gather_joined_pieces() {
  for (size_t reviewed = 0; reviewed < kBordersReviewedEachSlice; ++reviewed) {
    const std::optional<std::string> border = summaries_.next_border_to_review();
    if (!border) return;
    file_pile(leaf_at(*border));
    const KeyRange before = summaries_.at(*border).range;
    const Piece piece = summaries_.join_around(*border);
    if (piece.range != before && buffer_.first_run(piece.range, Direction::forward).empty())
      stored_.put(piece, synced_, ceiling_.highest());
  }
}

void Store::keep_border(std::string_view position) {
  const KeyRange leaf = leaf_range(leaf_at(position));
  if (position <= leaf.begin || summaries_.keep(position)) return;
  if (const Piece piece = summaries_.at(position);
      piece.range == leaf && !summaries_.is_large(piece.summary.digest))
    return;
  if (const Piece piece = piece_at(position); piece.range.begin != position)
    cut_front_off(piece.range, position);
  summaries_.keep(position);
}

void Store::review_expiry(std::string_view position) {
  summaries_.set_first_expiry(position, read_summary(piece_at(position).range).first_expiry);
}

Store::Cover Store::cover(const KeyRange& range) {
  file_piles(range);
  const KeyRange all{within_its_leaf(range.begin), within_its_leaf(range.end)};
  if (all.empty()) return {};
  const KeyRange first = piece_at(all.begin).range;
  const std::string begin = first.begin == all.begin ? all.begin : std::min(first.end, all.end);
  const std::string end = std::max(begin, piece_at(all.end).range.begin);
  return {{all.begin, begin}, {begin, end}, {end, all.end}};
}

Digest Store::digest(const KeyRange& range) {
  const auto [front, whole, back] = cover(range);
  Digest sum = summaries_.sum(whole);
  for (const KeyRange& edge : {front, back}) sum += read_summary(edge).digest;
  return sum;
}

// Writes cannot outrun this. Whatever is cut off a piece meanwhile gets its digests by salt with the cut, so
// the number of pieces that are left to read does not grow.
std::optional<Digest> Store::digest(const Scope& scope) {
  if (!file_some_piles(scope.range)) return std::nullopt;
  if (scope.salts.all()) return digest(scope.range);
  cut_oversized(scope.range);
  auto [front, rest, back] = cover(scope.range);
  std::optional<Digest> sum = Digest();
  uint64_t read = 0;
  const auto is_to_read = [&](std::string_view begin, const Summary&) {
    const DigestsBySalt* known = summaries_.use_salts(begin);
    if (known == nullptr && read < kPiecesSaltedAtOnce * limits_.piece_bytes) return true;
    if (known == nullptr) sum.reset();
    if (sum) *sum += known->of(scope.salts);
    return false;
  };
  while (const std::optional<Piece> unknown = summaries_.first(rest, is_to_read)) {
    const KeyRange& piece = unknown->range;
    auto by_salt = std::make_unique<DigestsBySalt>();
    read += read_summary(piece, by_salt.get()).digest.bytes;
    summaries_.follow_salts(piece.begin, std::move(by_salt));
    rest.begin = piece.begin;
  }
  if (!sum) return sum;
  DigestsBySalt of_edges;
  for (const KeyRange& edge : {front, back}) read_summary(edge, &of_edges);
  return *sum += of_edges.of(scope.salts);
}

std::string Store::reach(const KeyRange& range, size_t bytes) {
  const auto by_summaries = [&] {
    uint64_t sum = 0;
    const auto beyond = summaries_.first(range, [&](std::string_view, const Summary& summary) {
      return std::exchange(sum, sum + summary.digest.bytes) > 0 && sum > bytes;
    });
    return beyond ? beyond->range.begin : range.end;
  };
  cut_oversized({range.begin, by_summaries()});
  return by_summaries();
}

void Store::scrub(KeyRange& rest, size_t bytes) {
  if (rest.empty()) return;
  std::string end = reach(rest, bytes);
  const KeyRange pieces{piece_at(rest.begin).range.begin, end};
  const Digest found = read_summary(pieces).digest;
  if (found != digest(pieces)) throw_mismatch();
  rest.begin = std::move(end);
}

std::vector<KeyRange> Store::split(const KeyRange& range, size_t parts) {
  cut_oversized(range);
  uint64_t bytes = 0;
  summaries_.first(range, [&](std::string_view, const Summary& summary) {
    bytes += summary.digest.bytes;
    return false;
  });
  Portioner of_pieces(range, bytes, parts);
  summaries_.first(range, [&](std::string_view begin, const Summary& summary) {
    of_pieces.deal(begin, summary.digest.bytes);
    return false;
  });
  if (of_pieces.dealt().size() > 1) return of_pieces.dealt();

  Portioner of_records(range, digest(range).bytes, parts);
  scan(range, [&](RecordView record) {
    of_records.deal(record.key(), record.size());
    return true;
  });
  return of_records.dealt();
}

std::optional<std::string> Store::median(const KeyRange& range) {
  cut_oversized(range);
  const auto [front, whole, back] = cover(range);
  const uint64_t in_front = read_summary(front).digest.bytes;
  const uint64_t half = (in_front + summaries_.sum(whole).bytes + read_summary(back).digest.bytes) / 2;
  KeyRange rest = range;
  uint64_t passed = 0;
  if (in_front <= half) {
    passed = in_front;
    const auto middle = summaries_.first(whole, [&](std::string_view, const Summary& summary) {
      if (passed + summary.digest.bytes > half) return true;
      passed += summary.digest.bytes;
      return false;
    });
    rest.begin = middle ? middle->range.begin : back.begin;
  }
  std::optional<std::string> key;
  scan(intersection(rest, range), [&](RecordView record) {
    if (passed > 0 && passed + record.size() > half) key = record.key();
    passed += record.size();
    return !key;
  });
  return key;
}

}  // namespace gyre
