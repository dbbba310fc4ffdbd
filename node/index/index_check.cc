#include "node/index/index_check.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kEntriesReadAtOnce = 2048;

}  // namespace

IndexCheck::IndexCheck(const Context& context, Terms terms) : context_(context), terms_(std::move(terms)) {
  for (const HeldIndex& index : context.store.indexes()) {
    if (!index.built || (index.global && terms_.coordinator == nullptr)) continue;
    left_.push_back({index, whole_table(index.table)});
    if (!index.global) left_.push_back({index, whole_table(entry_table(index.id))});
  }
}

void IndexCheck::step() {
  if (left_.empty() || reading_ > 0 || !context_.store.has_room()) return;
  auto& [index, rest] = left_.back();
  const Index* current = context_.view.state().find(index.table, index.id);
  if (current == nullptr || current->since != index.since) {
    rest = {};
  } else if (index.global) {
    check_global(index, rest);
  } else if (table_at(rest.begin) == index.table) {
    check_records(index, rest);
  } else {
    check_entries(index, rest);
  }
  if (rest.empty()) left_.pop_back();
}

void IndexCheck::check_records(const HeldIndex& index, KeyRange& rest) {
  Store& store = context_.store;
  store.scan_entries_due(index, rest, terms_.bytes_each_step,
                         [&](RecordView record, const std::string& entry) {
                           if (store.find(entry)) return;
                           terms_.missing(index.id, record.key());
                           if (terms_.mend) store.add_entry(entry);
                         });
}

void IndexCheck::check_entries(const HeldIndex& index, KeyRange& rest) {
  Store& store = context_.store;
  Indexer indexer;
  indexer.add(index);
  std::vector<std::string> litter;
  size_t parsed = 0;
  const auto check = [&](RecordView entry) {
    const std::string subject = subject_of_entry(index.table, entry.key());
    const std::optional<RecordView> record = store.find(subject);
    parsed += record ? record->body().size() : 0;
    if (!std::ranges::binary_search(indexer.entries_of(record), entry.key(), std::less<>()))
      litter.emplace_back(entry.key());
  };
  store.scan_some(rest, terms_.bytes_each_step / 4, check, [&] { return parsed >= terms_.bytes_each_step; });
  for (const std::string& entry : litter) store.erase_entry(entry);
}

void IndexCheck::check_global(const HeldIndex& index, KeyRange& rest) {
  const auto check = [&](RecordView held) {
    if (!context_.leads(held.key())) return;
    const Record record(held);
    const GlobalEntries entries(context_.view.table_of(held.key()), record, index.id);
    for (size_t number = 0; number < entries.size(); ++number) {
      read(entries.key(number), [this, record, entry = entries.key(number)](const Record& found) {
        if (!found || !found.view().live()) suspect(record, entry);
      });
    }
  };
  context_.store.scan_some(rest, terms_.bytes_each_step, check,
                           [this] { return reading_ >= kEntriesReadAtOnce; });
}

// The entry may be gone because its version has just been replaced.
void IndexCheck::suspect(const Record& record, const std::string& entry) {
  read(std::string(record.key()), [this, record, entry](const Record& newest) {
    if (newest.stamp() != record.stamp() || !context_.view.has_table_of(entry)) return;
    terms_.missing(table_at(entry), record.key());
    if (terms_.mend)
      terms_.coordinator->poster().post(
          record, context_.now() + kDefaultTimeout, [](Result&&) {}, table_at(entry));
  });
}

void IndexCheck::read(std::string key, std::function<void(const Record&)> then) {
  ++reading_;
  terms_.coordinator->read({std::move(key), Consistency::quorum, context_.now() + kDefaultTimeout},
                           [this, alive = std::weak_ptr(alive_), then = std::move(then)](Result&& found) {
                             if (alive.expired()) return;
                             --reading_;
                             if (found.outcome == Outcome::done) then(found.record);
                             if (found.outcome == Outcome::unavailable) failure_ = std::move(found.error);
                           });
}

}  // namespace gyre
