#include "storage/files/commit_log.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace gyre {
namespace {

constexpr std::string_view kOpen = ".open";
constexpr std::string_view kClosed = ".closed";
// A new file has this name until its header is durable.
constexpr std::string_view kUnfinished = "next";

Path segment_path(const Path& directory, LogPosition start, std::string_view state) {
  return directory / fmt::format("{:020}{}", start, state);
}

// Where the segments in this state start, in order.
std::vector<LogPosition> list_segments(const Path& directory, std::string_view state) {
  std::vector<LogPosition> starts;
  for (const Path& path : list_directory(directory)) {
    const std::string name = path.filename();
    LogPosition start = 0;
    std::from_chars(name.data(), name.data() + name.size(), start);
    if (path == segment_path(directory, start, state)) starts.push_back(start);
  }
  std::ranges::sort(starts);
  return starts;
}

// It may be repeated after a failure.
void close_segment(const Path& directory, LogPosition start) {
  const Path open = segment_path(directory, start, kOpen);
  if (path_exists(open)) {
    rename_path(open, segment_path(directory, start, kClosed));
  } else {
    sync_directory(directory);
  }
}

// Visits the needed batches of one segment that start before `limit`, and returns where they end.
LogPosition replay_segment(SegmentReader& reader, LogPosition start, LogPosition limit,
                           LogPosition needed_from, const CommitLog::Visit& visit) {
  LogPosition position = start;
  while (position < limit) {
    const std::optional<std::vector<Record>> batch = reader.next();
    if (!batch) break;
    if (position >= needed_from) visit(position, *batch);
    position += logged_bytes(*batch);
  }
  return position;
}

}  // namespace

void CommitLog::create(const Path& directory) {
  SegmentWriter(directory / kUnfinished, 0, SegmentWriter::size_for({}))
      .rename(segment_path(directory, 0, kOpen));
}

CommitLog::CommitLog(Path directory, size_t segment_bytes, size_t spare_segments)
    : directory_(std::move(directory)), segment_bytes_(segment_bytes), spare_segments_(spare_segments) {
  // A killed process may have renamed a segment and not synced the name.
  sync_directory(directory_);
  find_segments();
}

CommitLog::~CommitLog() {
  if (writer_) attempt([&] { writer_->sync_confirmation(); });
}

void CommitLog::find_segments() {
  const std::vector<LogPosition> open = list_segments(directory_, kOpen);
  // A crash can fall between the beginning of one segment and the closing of the one before.
  for (size_t i = 0; i + 1 < open.size(); ++i) close_segment(directory_, open[i]);
  const std::vector<LogPosition> closed = list_segments(directory_, kClosed);

  if (!closed.empty() && (open.empty() || open.back() <= closed.back())) {
    fail_as_damaged(segment_path(directory_, closed.back(), kClosed),
                    "the segment after this one is missing");
  }
  if (open.empty()) fail_as_damaged(directory_, "every segment of the log is missing");
  open_start_ = open.back();
  for (size_t i = 0; i < closed.size(); ++i) {
    closed_.push_back({closed[i], i + 1 < closed.size() ? closed[i + 1] : open_start_});
  }
}

void CommitLog::replay(LogPosition needed_from, LogPosition synced_to, const Visit& visit) {
  const LogPosition oldest = closed_.empty() ? open_start_ : closed_.front().start;
  if (oldest > needed_from) {
    fail_as_damaged(segment_path(directory_, oldest, closed_.empty() ? kOpen : kClosed),
                    fmt::format("the log before this segment is missing, from position {}", needed_from));
  }
  for (const auto [start, end] : closed_) {
    if (end <= needed_from) continue;
    const Path path = segment_path(directory_, start, kClosed);
    SegmentReader reader(path, start);
    const LogPosition reached = replay_segment(reader, start, end, needed_from, visit);
    if (reached != end) {
      fail_as_damaged(path, fmt::format("its last batch is damaged, or {} is missing",
                                        segment_path(directory_, reached, kClosed).string()));
    }
  }
  const Path open = segment_path(directory_, open_start_, kOpen);
  SegmentReader reader(open, open_start_);
  end_ = replay_segment(reader, open_start_, std::numeric_limits<LogPosition>::max(), needed_from, visit);
  if (end_ < synced_to) {
    fail_as_damaged(open,
                    fmt::format("the log ends at position {}, but was synced up to {}", end(), synced_to));
  }
  reader.confirm();
  release(needed_from);
}

void CommitLog::append(std::span<const Record> batch) {
  if (batch.empty()) return;
  if (!writer_ || !writer_->fits(batch)) {
    prepare_segment(std::max(segment_bytes_, SegmentWriter::size_for(batch)));
  }
  if (incoming_) install_segment();
  writer_->append(batch);
  end_ += logged_bytes(batch);
}

void CommitLog::prepare_segment(size_t size) {
  if (!incoming_) incoming_ = take_spare();
  writer_.emplace(*incoming_, end_, size);
}

void CommitLog::install_segment() {
  const LogPosition start = end_;
  writer_->rename(segment_path(directory_, start, kOpen));
  // An open segment that held no batch had the same name, and has just been replaced.
  if (start != open_start_) {
    close_segment(directory_, open_start_);
    const std::scoped_lock lock(mutex_);
    closed_.push_back({std::exchange(open_start_, start), start});
  }
  incoming_.reset();
}

Path CommitLog::take_spare() {
  const std::scoped_lock lock(mutex_);
  if (spares_.empty()) return directory_ / kUnfinished;
  Path spare = std::move(spares_.back());
  spares_.pop_back();
  return spare;
}

void CommitLog::release(LogPosition needed_from) {
  // Checkpoints catch up with the log only when writes have paused, and an idle peer should be small.
  const size_t wanted = needed_from == end_ ? std::min<size_t>(spare_segments_, 1) : spare_segments_;
  {
    const std::scoped_lock lock(mutex_);
    for (; !closed_.empty() && closed_.front().end <= needed_from; closed_.pop_front()) {
      const auto [start, end] = closed_.front();
      const bool oversized = end - start > segment_bytes_;
      (oversized ? surplus_ : spares_).push_back(segment_path(directory_, start, kClosed));
    }
    for (; spares_.size() > wanted; spares_.pop_back()) surplus_.push_back(std::move(spares_.back()));
  }
  std::erase_if(surplus_, [](const Path& path) { return attempt([&] { remove_file(path); }); });
}

}  // namespace gyre
