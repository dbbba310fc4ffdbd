// Writes a backup's records into one table, with many in flight.
//
// A record whose write may not have arrived is tried again. A value's put is safe to repeat. A sibling's is
// not, as it would stand beside itself, so there the key is read first, and gets only what it lacks.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cli/backup/commands.h"
#include "cli/backup/patient_client.h"
#include "cli/backup/record_file.h"
#include "cli/backup/schema.h"

namespace gyre::cli::backup {

// The records that were not written, by cause.
struct Omissions {
  uint64_t expired = 0;
  uint64_t kept = 0;     // The table had the key already.
  uint64_t refused = 0;  // Past a limit, as a key is that gathered siblings on both sides of a partition.
  std::string first_refusal;
  uint64_t short_of_siblings = 0;  // Of those kept: they have some of the backup's siblings, and no others.
};

class Loader {
 public:
  // What expires by `now` is left out.
  Loader(PatientClient& cluster, const Schema& table, Existing existing, WallTime now, Omissions& omissions);

  // Both throw a Failure if the cluster stays unavailable, or the table goes.
  void add(SavedRecord record);
  // Returns once all that were added have been dealt with.
  void settle();

 private:
  struct Task {
    SavedRecord record;
    bool repeated = false;
    bool was_absent = false;  // This run has seen the key without a value.
    bool settled = false;     // One of this try's replies has decided what becomes of it.
  };
  using SharedTask = std::shared_ptr<Task>;
  // The puts that follow the reading of a key.
  struct Planned {
    SharedTask task;
    std::vector<SavedRecord::Value> values;
    std::string replaced;  // The context of the siblings that must go.
  };

  void start(const SharedTask& task);
  void look_up(const SharedTask& task);
  void put(const SharedTask& task, const SavedRecord::Value& value, std::string context = {});
  void plan_siblings(const SharedTask& task, const Entry& found);
  void note_failure(const SharedTask& task, Reply reply);
  std::vector<Planned> carry_out_plans();
  void flush();
  Request request_for(const Task& task, Action action) const;

  PatientClient& cluster_;
  const Schema& table_;
  Existing existing_;
  WallTime now_;
  Omissions& omissions_;
  Patience patience_;

  std::vector<Planned> planned_;
  size_t unflushed_bytes_ = 0;
  std::vector<SharedTask> to_repeat_;
  Reply last_failure_;
  bool newly_refused_ = false;
  Client client_;
};

}  // namespace gyre::cli::backup
