// The indexes that a store knows of, and the entries that its records have in the local ones:
//
//     id of the index + 2^31 (4) | shortened term | the record's stored key, without its table
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/document.h"
#include "ring/key.h"
#include "storage/record.h"

namespace gyre {

struct HeldIndex {
  TableId id{};
  TableId table{};
  std::string field;
  bool global = false;
  Epoch since = 0;
  bool built = false;  // Every record here has its entries, for good.

  bool operator==(const HeldIndex&) const = default;
};

std::string encode_indexes(const std::vector<HeldIndex>& indexes);
std::vector<HeldIndex> decode_indexes(std::string_view note);

TableId entry_table(TableId index);
inline KeyRange all_entries() { return {table_prefix(TableId::entries), "\xfe"}; }
// What all entries of that local index start with.
std::string entry_prefix(TableId index);
// The stored key that an entry names.
std::string subject_of_entry(TableId table, std::string_view entry);

// Finds the entries of one table's records.
class Indexer {
 public:
  void add(const HeldIndex& index) {
    indexes_.push_back({entry_prefix(index.id), document_.watch(index.field)});
  }
  // A quick bound on the memory that its entries take.
  size_t most_bytes_for(RecordView record) const;
  // Sorted. Siblings have the entries of all their values.
  std::vector<std::string> entries_of(std::optional<RecordView> record);

 private:
  struct Watched {
    std::string prefix;
    size_t field;
  };

  Document document_;
  std::vector<Watched> indexes_;
};

}  // namespace gyre
