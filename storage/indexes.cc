#include "storage/indexes.h"

#include <algorithm>

#include "base/bytes.h"
#include "document/indexing.h"
#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr size_t kFixedBytes = 16;

}  // namespace

//     { id (4) | table (4) | since (4) | global (1) | built (1) | length of the field (2) | field }...
std::string encode_indexes(const std::vector<HeldIndex>& indexes) {
  std::string note;
  for (const HeldIndex& index : indexes) {
    note += table_prefix(index.id) + table_prefix(index.table);
    append_big(note, index.since);
    for (const bool flag : {index.global, index.built}) note.push_back(flag ? 1 : 0);
    append_big(note, static_cast<uint16_t>(index.field.size()));
    note += index.field;
  }
  return note;
}

std::vector<HeldIndex> decode_indexes(std::string_view note) {
  std::vector<HeldIndex> indexes;
  for (; !note.empty(); note.remove_prefix(kFixedBytes + indexes.back().field.size())) {
    indexes.push_back({table_at(note), table_at(note.substr(4)),
                       std::string(note.substr(kFixedBytes, load_big<uint16_t>(&note[14]))), note[12] != 0,
                       load_big<Epoch>(&note[8]), note[13] != 0});
  }
  return indexes;
}

TableId entry_table(TableId index) {
  return TableId{static_cast<uint32_t>(TableId::entries) + static_cast<uint32_t>(index)};
}

std::string entry_prefix(TableId index) { return table_prefix(entry_table(index)); }

std::string subject_of_entry(TableId table, std::string_view entry) {
  return table_prefix(table).append(after_shortened(without_table(entry)));
}

size_t Indexer::most_bytes_for(RecordView record) const {
  constexpr size_t kBytesAroundEntry = 96;
  const size_t entries = std::min(record.body().size() / 2, kMaxIndexedValues + 1);
  return indexes_.size() * (record.body().size() + entries * (record.key().size() + kBytesAroundEntry));
}

std::vector<std::string> Indexer::entries_of(std::optional<RecordView> record) {
  std::vector<std::string> entries;
  if (!record) return entries;
  const std::string_view subject = without_table(record->key());
  for (const std::string_view value : values_of(*record)) {
    document_.read(value);
    for (const auto& [prefix, field] : indexes_) {
      for (const Term& term : local_terms(document_[field])) {
        std::string& entry = entries.emplace_back();
        entry.reserve(prefix.size() + term.size() + subject.size());
        entry.append(prefix).append(term).append(subject);
      }
    }
  }
  std::ranges::sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  return entries;
}

}  // namespace gyre
