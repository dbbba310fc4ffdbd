// Writes the entries of global indexes. A version's entries are on a quorum before the version is sent to any
// replica, so whatever a get can return, a query finds. They are retired once a newer version is on a quorum.
// That may be missed, and a write may fail after its entries, so some are left over for the Weeder.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "node/data/job.h"
#include "node/index/global_entry.h"

namespace gyre {

class Coordinator;

class Poster {
 public:
  Poster(const Context& context, Coordinator& coordinator) : context_(context), coordinator_(coordinator) {}

  bool has_entries(const Record& record) const {
    return record && record.view().kind() == RecordKind::value &&
           context_.view.table_of(record.key()).has_global_index();
  }
  // For one that a replica holds: whether it is older than an index, so that only a build gives it entries.
  bool may_lack_entries(const Record& record) const;

  // It fails as soon as the epoch changes. With an index's id, it writes only that one's.
  void post(Record record, Instant deadline, Done done, std::optional<TableId> only = {});
  void retire(Record replaced, const Stamp& by);

  size_t bytes_in_flight() const { return bytes_; }

 private:
  struct Posting {
    GlobalEntries entries;
    bool retires = false;
    Epoch epoch = 0;
    Instant deadline;
    Done done;
    size_t begun = 0;
    size_t under_way = 0;
    Result result;
  };

  void begin(Posting posting);
  void go_on(const std::shared_ptr<Posting>& posting);

  const Context& context_;
  Coordinator& coordinator_;
  size_t bytes_ = 0;
};

}  // namespace gyre
