#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "storage/disk.h"

namespace gyre::sim {

// What survives a crash.
struct Platter {
  std::map<LogPosition, std::vector<Record>> log;
  LogPosition log_end = 0;
  std::map<std::string, Record, std::less<>> map;
  bool full = false;  // All work then fails.
};

class MemoryDisk final : public Disk {
 public:
  // Decides how long each piece of work takes.
  using Later = std::function<void(std::function<void()>)>;
  MemoryDisk(Platter& platter, Later later) : platter_(platter), later_(std::move(later)) {}

  // Work that is under way or has failed may reach the platter, and a batch may be torn anywhere.
  void cut_power(Random& random);

  LogPosition replay(const std::function<void(LogPosition, std::span<const Record>)>& visit) override;
  void append(std::span<const Record> batch, Done done) override;
  void checkpoint(std::span<const Record> records, LogPosition needed_from, Done done) override;
  std::optional<std::string_view> find(std::string_view key) override;
  void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
            Direction direction) override;

 private:
  void begin(std::function<void()> work, Done done);
  void log(std::span<const Record> batch);

  Platter& platter_;
  Later later_;
  std::span<const Record> appending_;
  std::function<void()> checkpointing_;
};

}  // namespace gyre::sim
