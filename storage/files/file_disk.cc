#include "storage/files/file_disk.h"

#include <string_view>
#include <utility>

#include "base/assert.h"
#include "storage/files/commit_log.h"
#include "storage/files/file.h"
#include "storage/files/pacer.h"
#include "storage/files/record_map.h"
#include "storage/files/worker.h"

namespace gyre {
namespace {

constexpr std::string_view kLog = "log";
constexpr std::string_view kUnfinishedLog = "log.new";

// The unfinished log comes first, and its renaming last. While it is there, whatever lies beside it has
// never held a record and can be made anew. At any other time, a missing part is a loss.
void create_files(const Path& directory, const FileDiskOptions& options) {
  const Path unfinished = directory / kUnfinishedLog;
  if (RecordMap::exists_in(directory) && !path_exists(unfinished))
    fail_as_damaged(directory / kLog, "is missing");
  make_directory(unfinished);
  // An earlier attempt may have made the directories and failed to sync their names.
  sync_directory(directory / "..");
  sync_directory(directory);
  CommitLog::create(unfinished);
  RecordMap::create(directory, options.map_bytes);
  rename_path(unfinished, directory / kLog);
}

// Files come and go meanwhile.
uint64_t bytes_below(const Path& directory) {
  uint64_t sum = 0;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(directory, error), end; entry != end;
       entry.increment(error)) {
    if (const uint64_t bytes = entry->file_size(error); !error) sum += bytes;
  }
  return sum;
}

Instant steady_now() { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

class FileDisk final : public Disk, Disk::Compactable {
 public:
  FileDisk(const Path& directory, PostToCore post, const FileDiskOptions& options)
      : directory_(directory),
        options_(options),
        map_(directory, options.map_bytes),
        log_(directory / kLog, options.segment_bytes, options.spare_segments),
        appender_("gyre-log", post),
        checkpointer_("gyre-checkpoint", std::move(post)) {}

  LogPosition replay(const CommitLog::Visit& visit) override {
    const LogMarks marks = map_.marks();
    log_.replay(marks.needed_from, marks.synced_to, visit);
    return log_.end();
  }

  bool wants_batch(size_t records) override {
    const Duration patience = options_.wake_in ? pacer_.patience(records, steady_now()) : 0s;
    if (patience > 0s && !std::exchange(alarm_is_set_, true)) options_.wake_in(patience);
    return patience == 0s;
  }

  void append(std::span<const Record> batch, Done done) override {
    alarm_is_set_ = false;
    appender_.start(
        [this, batch] { log_.append(batch); },
        [this, records = batch.size(), began = steady_now(), done = std::move(done)](const Failure& failure) {
          pacer_.synced(records, began, steady_now());
          done(failure);
        });
  }

  void checkpoint(std::span<const Record> records, LogPosition needed_from, Done done) override {
    const LogMarks marks{.needed_from = needed_from, .synced_to = log_.end()};
    GYRE_ASSERT(marks.needed_from <= marks.synced_to);
    checkpointer_.start(
        [this, records, marks] {
          map_.write(records, marks);
          log_.release(marks.needed_from);
        },
        [this, done = std::move(done)](const Failure& failure) {
          if (!failure) map_.refresh();
          done(failure);
        });
  }

  std::optional<std::string_view> find(std::string_view key) override { return map_.find(key); }

  void find_each(std::span<const std::string_view> keys,
                 std::span<std::optional<std::string_view>> bodies) override {
    map_.find_each(keys, bodies);
  }

  void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
            Direction direction) override {
    map_.scan(range, visit, direction);
  }

  uint64_t file_bytes() const override { return bytes_below(directory_); }

  Disk::Compactable* compactable() override { return this; }

  void step(uint64_t least_bytes, Stepped done) override {
    const CompactionTerms terms{least_bytes, options_.spare_bytes, options_.compaction_step_bytes};
    checkpointer_.start([this, terms] { progress_ = map_.compact_some(terms); },
                        [this, done = std::move(done)](const Failure& failure) {
                          if (!failure) map_.refresh();
                          done(failure, progress_);
                        });
  }

  void abandon(Done done) override {
    checkpointer_.start([this] { map_.abandon_copy(); }, std::move(done));
  }

 private:
  Path directory_;
  FileDiskOptions options_;
  std::optional<double> progress_;  // From the checkpointer's job to its `done`.
  Pacer pacer_;
  bool alarm_is_set_ = false;
  RecordMap map_;
  CommitLog log_;
  // Last, so that their jobs end before what they use is destroyed.
  Worker appender_;
  Worker checkpointer_;
};

}  // namespace

std::unique_ptr<Disk> open_file_disk(const Path& directory, PostToCore post, const FileDiskOptions& options) {
  if (!path_exists(directory / kLog)) create_files(directory, options);
  // A killed process may have finished the files and not synced the last name.
  sync_directory(directory);
  return std::make_unique<FileDisk>(directory, std::move(post), options);
}

}  // namespace gyre
