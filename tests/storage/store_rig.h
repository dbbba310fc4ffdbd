#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/store.h"

namespace gyre {

// A fixed run of writes, in a hashed table and a range table, with short and long keys, small and large
// values, overwrites and drops.
class Script {
 public:
  using Contents = std::map<std::string, std::string>;

  Script(size_t keys, size_t writes);

  const std::vector<std::string>& keys() const { return keys_; }
  const Record& write(size_t index) const { return writes_.at(index); }
  // The greatest number of writes, within these bounds, that leaves just these contents.
  std::optional<size_t> writes_behind(const Contents& contents, size_t least, size_t most) const;

 private:
  std::vector<std::string> keys_;
  std::vector<Record> writes_;
};

// A real store on a real file disk, which follows a script. Each piece of disk work ends before the next
// begins, so a run always makes the same system calls.
class StoreRig {
 public:
  StoreRig(const std::filesystem::path& directory, const Script& script);
  ~StoreRig();

  // How many writes it holds, if that is within these bounds and scans and finds agree. Writing goes on from
  // there.
  std::optional<size_t> holds(size_t least, size_t most);
  size_t written() const { return written_; }
  size_t acknowledged() const { return acknowledged_; }

  // These make one try at all the work that is due, and return the store's fault.
  Disk::Failure write(size_t count);
  Disk::Failure drain();
  // With writes and checkpoints between its steps.
  Disk::Failure compact();
  Disk::Failure retry();
  const Store::Compacting& compacting() const { return store_.compacting(); }

 private:
  class PatientDisk;

  Disk::Failure work_after(Duration pause);

  const Script& script_;
  std::unique_ptr<PatientDisk> disk_;
  Store store_;
  Instant now_{};
  size_t written_ = 0;
  size_t acknowledged_ = 0;
};

}  // namespace gyre
