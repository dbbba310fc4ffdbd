// One pass over the pieces whose summaries show that they have work, a little at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "storage/store.h"

namespace gyre {

class PieceWalk {
 public:
  explicit PieceWalk(Store& store) : store_(store) {}

  void begin() {
    ahead_ = shared_keys();
    unread_ = {};
  }
  bool done() const { return ahead_.empty() && unread_.empty(); }

  // Visits at most about so many bytes of one piece. If that was the last of it, returns it as it was found.
  std::optional<Piece> step(size_t bytes, const std::function<bool(TableId, const Summary&)>& has_work,
                            const std::function<void(RecordView)>& visit) {
    if (unread_.empty()) {
      piece_ = store_.summaries().first(ahead_, [&](std::string_view begin, const Summary& summary) {
        return has_work(table_at(begin), summary);
      });
      if (piece_) unread_ = intersection(piece_->range, ahead_);
      ahead_.begin = piece_ ? piece_->range.end : ahead_.end;
    }
    if (piece_) store_.scan_some(unread_, bytes, visit);
    return unread_.empty() ? piece_ : std::nullopt;
  }

 private:
  Store& store_;
  KeyRange ahead_;
  std::optional<Piece> piece_;
  KeyRange unread_;  // Of that piece.
};

}  // namespace gyre
