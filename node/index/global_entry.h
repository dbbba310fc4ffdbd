// An entry of a global index is a record of the index's own table, whose partition key is a term:
//
//     sort key   the record's stored key, without its table, as a text's term | the record's stamp (28)
//     value      the record's size (4), in a tombstone too
//
// Each version of a record has its own entries. So an entry is made once and retired once, and no two writes
// ever contend for one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/term.h"
#include "ring/cluster_state.h"
#include "storage/record.h"

namespace gyre {

std::string global_partition(TableId index, std::string_view term);
// What the entries of all the record's versions start with.
std::string global_position(std::string_view partition, std::string_view stored_key);

// These take an entry apart.
std::string_view without_version(std::string_view entry_key);
std::string subject_of_global(TableId table, std::string_view position);
Stamp version_in(std::string_view entry_key);
size_t bytes_of_subject(RecordView entry);

// The entries that one record has. They are made as they are asked for, since an array may have very many.
class GlobalEntries {
 public:
  // In all the table's global indexes, or `only` in one.
  GlobalEntries(const Table& table, Record record, std::optional<TableId> only = {});

  size_t size() const { return terms_.size(); }
  size_t bytes() const;
  std::string key(size_t number) const;

  // The stamp is only the epoch, so all who make an entry at one time make the same record.
  Record entry(size_t number, Epoch epoch) const;

 private:
  Record record_;
  std::vector<std::pair<TableId, Term>> terms_;
};

// The tombstone, written in the epoch `now`, for that entry or any earlier making of it.
Record retired(RecordView entry, Epoch now);

}  // namespace gyre
