#include "storage/summaries.h"

#include <iterator>
#include <utility>

namespace gyre {

Piece Summaries::piece_of(Map::const_iterator held) const {
  return {{held->first, end_of_stretch(pieces_, held)}, held->second.summary};
}

Piece Summaries::at(std::string_view position) const {
  const auto held = stretch_at(pieces_, position);
  return held != pieces_.end() ? piece_of(held) : Piece{leaf_range(leaf_at(position))};
}

std::optional<Piece> Summaries::first(const KeyRange& range, const Test& test) const {
  if (range.empty()) return std::nullopt;
  auto held = stretch_at(pieces_, range.begin);
  if (held == pieces_.end()) held = pieces_.lower_bound(range.begin);
  for (; held != pieces_.end() && held->first < range.end; ++held) {
    const Summary& summary = held->second.summary;
    if (summary.digest.entries != 0 && test(held->first, summary)) return piece_of(held);
  }
  return std::nullopt;
}

Digest Summaries::sum(const KeyRange& range) const {
  Digest sum;
  for (auto held = pieces_.lower_bound(range.begin); held != pieces_.end() && held->first < range.end; ++held)
    sum += held->second.summary.digest;
  return sum;
}

Summaries::Map::iterator Summaries::hold(std::string_view position) {
  if (recent_ != pieces_.end() && leaf_at(recent_->first) == leaf_at(position) &&
      recent_->first <= position) {
    if (const auto next = std::next(recent_); next == pieces_.end() || position < next->first) return recent_;
  }
  recent_ = stretch_at(pieces_, position);
  return recent_ != pieces_.end() ? recent_ : insert(leaf_start(leaf_at(position)), {});
}

Summaries::Map::iterator Summaries::insert(std::string_view begin, Held held) {
  return recent_ = pieces_.emplace(begin, std::move(held)).first;
}

void Summaries::restore(std::string_view begin, const Summary& summary) {
  const auto piece = insert(begin, {});
  set_first_expiry(piece->second.summary, summary.first_expiry);
  add(piece, summary.digest);
}

void Summaries::replace(std::optional<RecordView> before, std::optional<RecordView> after) {
  const std::string_view key = (after ? after : before)->key();
  if (table_at(key) == TableId::local) return;
  Digest change = after ? Digest::of(*after) : Digest();
  if (before) change -= Digest::of(*before);
  const auto piece = hold(key);
  Held& held = piece->second;
  if (held.by_salt) held.by_salt->add(key, change);
  if (after && after->expires() < held.summary.first_expiry) set_first_expiry(held.summary, after->expires());
  add(piece, change);
}

void Summaries::add(Map::iterator piece, const Digest& change) {
  Summary& summary = piece->second.summary;
  const bool was_large = is_large(summary.digest);
  summary.digest += change;
  if (!was_large && is_large(summary.digest)) grown_.insert(piece->first);
  if (summary.digest.entries == 0) set_first_expiry(summary, kNeverExpires);
  const TableId table = table_at(piece->first);
  tables_[table] += change;
  if (is_shared(table)) total_ += change;
  bytes_ += change.bytes;
  keep_pieces_few();
}

// Neighbours that cannot be joined have over half the usual size each.
void Summaries::keep_pieces_few() {
  const uint64_t weight = bytes_ + salted_bytes_ * (sizeof(DigestsBySalt) / kBytesForEachPiece);
  for (; 2 * weight > piece_bytes_ * most_pieces_; piece_bytes_ *= 2) reviewed_to_.emplace();
}

std::optional<std::string> Summaries::next_border_to_review() {
  if (!reviewed_to_) return std::nullopt;
  auto next = pieces_.upper_bound(*reviewed_to_);
  while (next != pieces_.end() && next->first == leaf_start(leaf_at(next->first))) ++next;
  return reviewed_to_ = next != pieces_.end() ? std::optional(next->first) : std::nullopt;
}

void Summaries::set_first_expiry(std::string_view position, WallTime time) {
  if (const auto held = stretch_at(pieces_, position); held != pieces_.end())
    set_first_expiry(held->second.summary, time);
}

void Summaries::set_first_expiry(Summary& summary, WallTime time) {
  expiring_pieces_ -= std::exchange(summary.first_expiry, time) != kNeverExpires ? 1 : 0;
  expiring_pieces_ += time != kNeverExpires ? 1 : 0;
}

void Summaries::forget(LeafId leaf) {
  recent_ = pieces_.erase(pieces_.lower_bound(leaf_start(leaf)), pieces_.lower_bound(leaf_start(leaf + 1)));
  if (tables_[table_of(leaf)].entries == 0) tables_.erase(table_of(leaf));
}

std::optional<Piece> Summaries::next_large() {
  for (; !grown_.empty(); grown_.erase(grown_.begin())) {
    if (Piece piece = at(*grown_.begin()); is_large(piece.summary.digest)) return piece;
  }
  return std::nullopt;
}

void Summaries::cut(const Piece& front, std::unique_ptr<DigestsBySalt> by_salt) {
  Held& held = hold(front.range.begin)->second;
  Held rest{.by_salt = std::move(held.by_salt), .salts_used = held.salts_used};
  if (rest.by_salt) *rest.by_salt -= *by_salt;
  rest.summary.digest = std::exchange(held.summary.digest, front.summary.digest);
  rest.summary.digest -= front.summary.digest;
  if (rest.summary.digest.entries != 0) set_first_expiry(rest.summary, held.summary.first_expiry);
  set_first_expiry(held.summary, front.summary.first_expiry);
  held.by_salt = std::move(by_salt);
  if (is_large(rest.summary.digest)) grown_.insert(front.range.end);
  insert(front.range.end, std::move(rest));
}

bool Summaries::keep(std::string_view border) {
  const auto held = pieces_.find(border);
  if (held != pieces_.end()) held->second.kept_until = releases_ + 2;
  return held != pieces_.end();
}

Piece Summaries::join_around(std::string_view position) {
  const auto piece = join_to_previous(hold(position));
  if (const auto next = std::next(piece); next != pieces_.end() && leaf_at(next->first) == leaf_at(position))
    join_to_previous(next);
  return piece_of(hold(position));
}

// Returns the piece that has its records now.
Summaries::Map::iterator Summaries::join_to_previous(Map::iterator piece) {
  Held& back = piece->second;
  if (releases_ < back.kept_until || piece->first == leaf_start(leaf_at(piece->first))) return piece;
  Held& front = std::prev(piece)->second;
  Digest both = front.summary.digest;
  both += back.summary.digest;
  const bool one_is_empty = front.summary.digest.entries == 0 || back.summary.digest.entries == 0;
  if (one_is_empty ? is_large(both) : both.bytes > piece_bytes_) return piece;

  if (front.summary.digest.entries == 0) {
    front.by_salt = std::move(back.by_salt);
  } else if (front.by_salt && back.by_salt) {
    *front.by_salt += *back.by_salt;
  } else if (!one_is_empty) {
    front.by_salt.reset();
  }
  front.salts_used = front.salts_used || back.salts_used;
  front.summary.digest = both;
  set_first_expiry(front.summary, std::min(front.summary.first_expiry, back.summary.first_expiry));
  set_first_expiry(back.summary, kNeverExpires);
  return recent_ = std::prev(pieces_.erase(piece));
}

const DigestsBySalt* Summaries::use_salts(std::string_view position) {
  Held& held = hold(position)->second;
  held.salts_used = true;
  return held.by_salt.get();
}

void Summaries::follow_salts(std::string_view position, std::unique_ptr<DigestsBySalt> by_salt) {
  follows_salts_ = true;
  hold(position)->second.by_salt = std::move(by_salt);
}

void Summaries::forget_unused_salts() {
  salted_bytes_ = 0;
  if (!std::exchange(follows_salts_, false)) return;
  for (auto& [begin, held] : pieces_) {
    if (!std::exchange(held.salts_used, false)) held.by_salt.reset();
    follows_salts_ = follows_salts_ || held.by_salt;
    salted_bytes_ += held.by_salt ? held.summary.digest.bytes : 0;
  }
  keep_pieces_few();
}

}  // namespace gyre
