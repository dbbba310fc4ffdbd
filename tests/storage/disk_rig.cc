#include "tests/storage/disk_rig.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include <unistd.h>

namespace gyre {
namespace {

DiskRig::Logged logged(LogPosition position, std::span<const Record> batch) {
  DiskRig::Logged result{position};
  for (const Record& record : batch) result.records.emplace_back(record.bytes());
  return result;
}

}  // namespace

Record numbered(uint64_t number, size_t bytes) {
  const std::string key = stored_key(TableId{}, fmt::format("{:08}", number));
  const size_t overhead = Record(key, RecordKind::value, {}).bytes().size();
  return {key, RecordKind::value, {.time = number}, std::string(bytes - overhead, 'v')};
}

Path scratch_parent() {
  return access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
}

std::string read_file(const Path& path) {
  std::string bytes(file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void write_file(const Path& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

void overwrite(const Path& path, size_t offset, std::string_view bytes) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(offset)) << bytes;
}

void flip_byte(const Path& path, size_t offset) {
  overwrite(path, offset, std::string(1, static_cast<char>(~read_file(path).at(offset))));
}

DiskRig::DiskRig(size_t segment_bytes)
    : options{.segment_bytes = segment_bytes,
              .spare_segments = 3,
              .map_bytes = 256 * kMiB,
              .compaction_step_bytes = 16 * kKiB,
              .spare_bytes = 0} {
  reopen();
}

std::vector<Path> DiskRig::segments() const {
  std::vector<Path> paths(std::filesystem::directory_iterator(directory_ / "log"), {});
  std::ranges::sort(paths);
  return paths;
}

DiskRig::Log DiskRig::reopen() {
  close();
  const auto post = [this](std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  };
  disk_ = open_file_disk(directory_, post, options);
  Log replayed;
  end_ = disk_->replay([&](LogPosition position, std::span<const Record> batch) {
    replayed.push_back(logged(position, batch));
  });
  return replayed;
}

std::string DiskRig::refusal() {
  try {
    reopen();
    return {};
  } catch (const DamageError& error) {
    close();
    return error.what();
  }
}

std::string DiskRig::obstacle() {
  try {
    refusal();
    return {};
  } catch (const StorageError& error) {
    close();
    return error.what();
  }
}

Disk::Failure DiskRig::append(const Batch& batch) {
  start_append(batch);
  run_task();
  return failure_;
}

Disk::Failure DiskRig::checkpoint(const Batch& records, LogPosition needed_from) {
  start_checkpoint(records, needed_from);
  run_task();
  return failure_;
}

bool DiskRig::compact_some(Disk::Failure& failure, uint64_t least_bytes) {
  bool ended = false;
  disk_->compactable()->step(least_bytes, [&](const Disk::Failure& result, std::optional<double> progress) {
    failure = result;
    ended = failure || !progress;
  });
  run_task();
  return ended;
}

void DiskRig::start_append(const Batch& batch) {
  disk_->append(batch, [this, batch](const Disk::Failure& failure) {
    failure_ = failure;
    if (failure) return;
    needed_.push_back(logged(end_, batch));
    for (const Record& record : batch) end_ += record.bytes().size();
  });
}

void DiskRig::start_checkpoint(const Batch& records, LogPosition needed_from) {
  disk_->checkpoint(records, needed_from, [this, needed_from](const Disk::Failure& failure) {
    failure_ = failure;
    if (failure) return;
    std::erase_if(needed_, [&](const Logged& batch) { return batch.position < needed_from; });
  });
}

void DiskRig::await_task() {
  std::unique_lock lock(mutex_);
  posted_.wait(lock, [this] { return !tasks_.empty(); });
}

void DiskRig::run_task() {
  await_task();
  std::unique_lock lock(mutex_);
  const std::function<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  lock.unlock();
  task();
}

}  // namespace gyre
