#include "tests/storage/store_rig.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "base/random.h"
#include "storage/files/file_disk.h"

namespace gyre {
namespace {

const FileDiskOptions kOptions{.segment_bytes = 8 * kKiB,
                               .spare_segments = 2,
                               .map_bytes = 64 * kMiB,
                               .compaction_step_bytes = 4 * kKiB,
                               .spare_bytes = 0};
constexpr StoreLimits kLimits{.log_bytes = 20 * kKiB, .slice_records = 24, .piece_bytes = 400};

}  // namespace

Script::Script(size_t keys, size_t writes) {
  Random random(1);
  for (size_t i = 0; i < keys; ++i) {
    // Those of the range table share a leaf.
    keys_.push_back(stored_key(i % 3 == 0 ? TableId::standard : TableId::ordered,
                               fmt::format("{:{}}", i, i % 8 == 0 ? 600 : 8)));
  }
  for (uint64_t time = 1; writes_.size() < writes; ++time) {
    const std::string& key = random.pick(keys_);
    const std::string value(random.below(random.chance(0.08) ? 9000 : 400), static_cast<char>(time));
    writes_.emplace_back(key, RecordKind::value, Stamp{.time = time}, value);
    if (const Record earlier = random.pick(writes_); random.chance(0.2)) {
      writes_.emplace_back(earlier.key(), RecordKind::dropped, earlier.stamp());
    }
  }
}

std::optional<size_t> Script::writes_behind(const Contents& contents, size_t least, size_t most) const {
  const auto same = [](const auto& expected, const auto& found) {
    return expected.first == found.first && expected.second.body() == found.second;
  };
  std::map<std::string_view, RecordView> held;
  std::optional<size_t> match;
  for (size_t count = 0;; ++count) {
    if (count >= least && std::ranges::equal(held, contents, same)) match = count;
    if (count >= most) return match;
    const RecordView record = write(count).view();
    if (record.kind() != RecordKind::dropped) {
      held.insert_or_assign(record.key(), record);
    } else if (held.contains(record.key()) && held.at(record.key()).stamp() == record.stamp()) {
      held.erase(record.key());
    }
  }
}

// Returns from starting some work only when its `done` is ready to run.
class StoreRig::PatientDisk final : public Disk, Disk::Compactable {
 public:
  explicit PatientDisk(const std::filesystem::path& directory)
      : disk_(open_file_disk(directory, [this](Task task) { post(std::move(task)); }, kOptions)) {}

  // Returns whether there were any.
  bool run_tasks() {
    const std::vector<Task> tasks = std::exchange(ready_, {});
    for (const Task& task : tasks) task();
    return !tasks.empty();
  }

  LogPosition replay(const std::function<void(LogPosition, std::span<const Record>)>& visit) override {
    return disk_->replay(visit);
  }
  void append(std::span<const Record> batch, Done done) override {
    disk_->append(batch, std::move(done));
    await_task();
  }
  void checkpoint(std::span<const Record> records, LogPosition needed_from, Done done) override {
    disk_->checkpoint(records, needed_from, std::move(done));
    await_task();
  }
  std::optional<std::string_view> find(std::string_view key) override { return disk_->find(key); }
  void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
            Direction direction) override {
    disk_->scan(range, visit, direction);
  }
  Disk::Compactable* compactable() override { return this; }
  void step(uint64_t least_bytes, Stepped done) override {
    disk_->compactable()->step(least_bytes, std::move(done));
    await_task();
  }
  void abandon(Done done) override {
    disk_->compactable()->abandon(std::move(done));
    await_task();
  }

 private:
  using Task = std::function<void()>;

  void post(Task task) {
    const std::scoped_lock lock(mutex_);
    posted_ = std::move(task);
    changed_.notify_one();
  }

  void await_task() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return posted_ != nullptr; });
    ready_.push_back(std::exchange(posted_, nullptr));
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Task posted_;
  std::vector<Task> ready_;
  std::unique_ptr<Disk> disk_;
};

StoreRig::StoreRig(const std::filesystem::path& directory, const Script& script)
    : script_(script), disk_(std::make_unique<PatientDisk>(directory)), store_(*disk_, kLimits) {}

StoreRig::~StoreRig() = default;

std::optional<size_t> StoreRig::holds(size_t least, size_t most) {
  Script::Contents found;
  for (const std::string& key : script_.keys()) {
    if (const std::optional<RecordView> record = store_.find(key)) found.emplace(key, record->body());
  }
  Script::Contents scanned;
  store_.scan(shared_keys(),
              [&](RecordView record) { return scanned.emplace(record.key(), record.body()).second; });
  if (found != scanned || store_.total().entries != found.size()) return std::nullopt;

  const std::optional<size_t> count = script_.writes_behind(found, least, most);
  if (count && written_ == 0) written_ = acknowledged_ = *count;
  return count;
}

Disk::Failure StoreRig::write(size_t count) {
  for (; count > 0; --count) store_.write(script_.write(written_++));
  return work_after({});
}

Disk::Failure StoreRig::drain() {
  store_.tick(now_);
  return work_after(1min);
}

Disk::Failure StoreRig::compact() {
  store_.begin_compaction();
  for (bool idle = false; store_.compacting().running && !store_.fault(); idle = !idle) {
    if (!idle) store_.write(script_.write(written_++));
    store_.hasten_checkpoint(store_.written());
    store_.flush();
    disk_->run_tasks();
    if (store_.synced() == store_.written()) acknowledged_ = written_;
  }
  return work_after({});
}

Disk::Failure StoreRig::retry() { return work_after(250ms); }

Disk::Failure StoreRig::work_after(Duration pause) {
  store_.tick(now_ += pause);
  do {
    if (store_.synced() == store_.written()) acknowledged_ = written_;
    store_.flush();
  } while (disk_->run_tasks());
  return store_.fault();
}

}  // namespace gyre
