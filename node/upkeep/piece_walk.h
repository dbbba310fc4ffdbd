// One pass over the pieces whose summaries show that they have work, a little at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "storage/store.h"

namespace gyre {

class PieceWalk {
 public:
  using HasWork = std::function<bool(TableId, const Summary&)>;

  explicit PieceWalk(Store& store) : store_(store) {}

  void begin() {
    ahead_ = shared_keys();
    unread_ = {};
  }
  bool done() const { return ahead_.empty() && unread_.empty(); }

  struct Step {
    size_t bytes = 0;               // What it cost.
    std::optional<Piece> finished;  // As it was found.
  };

  // Looks for a piece with work, and visits some of it. Either costs at most about so many bytes.
  Step step(size_t bytes, const HasWork& has_work, const std::function<void(RecordView)>& visit) {
    Step step{unread_.empty() ? seek(bytes, has_work) : 0};
    if (!piece_) return step;
    store_.scan_some(unread_, bytes, [&](RecordView record) {
      step.bytes += record.size();
      visit(record);
    });
    if (unread_.empty()) step.finished = piece_;
    return step;
  }

 private:
  static constexpr size_t kBytesForEachSummary = 64;

  size_t seek(size_t bytes, const HasWork& has_work) {
    size_t spent = 0;
    bool found = false;
    const std::optional<Piece> last =
        store_.summaries().first(ahead_, [&](std::string_view begin, const Summary& summary) {
          spent += kBytesForEachSummary;
          found = has_work(table_at(begin), summary);
          return found || spent >= bytes;
        });
    piece_ = found ? last : std::nullopt;
    if (piece_) unread_ = intersection(piece_->range, ahead_);
    ahead_.begin = last ? last->range.end : ahead_.end;
    return spent;
  }

  Store& store_;
  KeyRange ahead_;
  std::optional<Piece> piece_;
  KeyRange unread_;  // Of that piece.
};

}  // namespace gyre
