// From the buffer into the disk's map, a slice at a time. A slice is made of whole pieces.
#include <algorithm>

#include "storage/store.h"

namespace gyre {
namespace {

constexpr size_t kSliceBytes = 8 * kMiB;
constexpr size_t kBytesInALeanPage = 2 * kKiB;
constexpr size_t kRecordsForAPage = 4;  // More would make the gathering hold up requests.

}  // namespace

bool Store::hasten_checkpoint(LogPosition through) {
  hastened_ = std::max(hastened_.value_or(0), through);
  return needed_from_ > through || buffer_.bytes() == 0;
}

bool Store::checkpoint_is_due() const {
  const std::optional<LogPosition> oldest = buffer_.oldest();
  return oldest && (draining_ || oldest <= hastened_ || buffer_.bytes() >= limits_.buffer_bytes / 8 * 7 ||
                    synced_ - *oldest >= limits_.log_bytes);
}

void Store::gather_slice() {
  slice_.emplace();
  gather_joined_pieces();
  uint64_t read = 0;
  while (slice_->pages < limits_.slice_records &&
         slice_->records.size() < kRecordsForAPage * limits_.slice_records &&
         slice_->bytes + read < kSliceBytes) {
    const std::optional<LeafId> leaf = buffer_.next_for(*slice_);
    if (!leaf) break;
    if (file_pile(*leaf) > 0) continue;
    const std::string next = buffer_.next_in(*leaf);
    if (const TableId table = table_of(*leaf); table == TableId::local || table >= TableId::entries) {
      slice_->pages += buffer_.add_to(*slice_, {next, leaf_start(*leaf + 1)}, synced_,
                                      limits_.slice_records - slice_->pages);
    } else {
      read += gather_piece(next);
    }
  }
  needed_after_slice_ = buffer_.oldest().value_or(synced_);
  stored_.forget_emptied(needed_after_slice_, [this](LeafId leaf) {
    file_pile(leaf);
    return buffer_.has_untaken(leaf);
  });

  const std::vector<Record> summaries = stored_.take_records();
  std::vector<Record>& records = slice_->records;
  const auto after_notes = std::ranges::partition_point(
      records, [](const Record& record) { return table_at(record.key()) == TableId::local; });
  records.insert(after_notes, summaries.begin(), summaries.end());
}

// The slice gets all the changes to the piece, so its summary as it is now matches what the map will hold.
// Returns how many bytes that took reading.
uint64_t Store::gather_piece(std::string_view key) {
  const Piece piece = summaries_.join_around(piece_at(key).range.begin);
  const size_t records = buffer_.add_to(*slice_, piece.range, synced_);
  slice_->pages += std::min<uint64_t>(records, 1 + piece.summary.digest.bytes / kBytesInALeanPage);
  return stored_.put(piece, synced_, ceiling_.highest());
}

void Store::checkpoint() {
  checkpoint_.under_way = true;
  disk_.checkpoint(slice_->records, needed_after_slice_, [this](const Disk::Failure& failure) {
    if (!checkpoint_.end(failure)) return;
    buffer_.release(*slice_);
    needed_from_ = needed_after_slice_;
    slice_.reset();
  });
}

}  // namespace gyre
