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
};

class MemoryDisk final : public Disk {
 public:
  // `later` decides how long each piece of work takes.
  MemoryDisk(Platter& platter, std::function<void(Done)> later)
      : platter_(platter), later_(std::move(later)) {}

  // Work under way either reaches the platter or does not.
  void cut_power(Random& random);

  LogPosition replay(const std::function<void(LogPosition, std::span<const Record>)>& visit) override;
  void append(std::span<const Record> batch, Done done) override;
  void checkpoint(std::span<const Record> records, LogPosition needed_from, Done done) override;
  std::optional<std::string_view> find(std::string_view key) override;
  void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit) override;

 private:
  void begin(std::function<void()>& slot, std::function<void()> work, Done done);

  Platter& platter_;
  std::function<void(Done)> later_;
  std::function<void()> appending_;
  std::function<void()> checkpointing_;
};

}  // namespace gyre::sim
