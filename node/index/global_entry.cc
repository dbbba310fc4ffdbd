#include "node/index/global_entry.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "document/document.h"
#include "document/indexing.h"

namespace gyre {
namespace {

constexpr size_t kVersionBytes = 28;

}  // namespace

std::string global_partition(TableId index, std::string_view term) { return stored_key(index, term); }

std::string global_position(std::string_view partition, std::string_view stored_key) {
  return std::string(partition) + text_term(without_table(stored_key));
}

std::string_view without_version(std::string_view entry_key) {
  return entry_key.substr(0, entry_key.size() - kVersionBytes);
}

std::string subject_of_global(TableId table, std::string_view position) {
  return table_prefix(table) + spelling(sort_part(position));
}

Stamp version_in(std::string_view entry_key) {
  const char* version = entry_key.data() + entry_key.size() - kVersionBytes;
  return {load_big<Epoch>(version), load_big<uint64_t>(version + 4), load_big<uint64_t>(version + 12),
          load_big<uint64_t>(version + 20)};
}

size_t bytes_of_subject(RecordView entry) { return load_big<uint32_t>(entry.value().data()); }

GlobalEntries::GlobalEntries(const Table& table, Record record, std::optional<TableId> only)
    : record_(std::move(record)) {
  if (!record_ || record_.view().kind() != RecordKind::value) return;
  Document document;
  std::vector<std::pair<TableId, size_t>> fields;
  for (const Index& index : table.indexes) {
    if (index.global && index.id == only.value_or(index.id))
      fields.emplace_back(index.id, document.watch(index.field));
  }
  if (fields.empty() || !document.read(record_.view().value())) return;
  for (const auto& [index, field] : fields) {
    if (is_ordered(index)) {
      for (Term& term : ranged_terms(document[field])) terms_.emplace_back(index, std::move(term));
    } else {
      for (const Term& value : document[field]) terms_.emplace_back(index, global_term(value));
    }
  }
  std::ranges::sort(terms_);
  terms_.erase(std::ranges::unique(terms_).begin(), terms_.end());
}

size_t GlobalEntries::bytes() const {
  return 2 * record_.bytes().size() + terms_.size() * sizeof terms_.front();
}

std::string GlobalEntries::key(size_t number) const {
  const auto& [index, term] = terms_[number];
  std::string key = global_position(global_partition(index, term), record_.key());
  const auto [epoch, time, origin, step] = record_.stamp();
  append_big(key, epoch);
  for (const uint64_t part : {time, origin, step}) append_big(key, part);
  return key;
}

Record GlobalEntries::entry(size_t number, Epoch epoch) const {
  std::string size;
  append_big(size, static_cast<uint32_t>(record_.bytes().size()));
  return {key(number), RecordKind::value, {epoch}, size};
}

Record retired(RecordView entry, Epoch now) {
  return {entry.key(),
          RecordKind::tombstone,
          {.epoch = entry.stamp().epoch, .step = 1},
          entry.value(),
          {.written = now}};
}

}  // namespace gyre
