#include "node/index/index_check.h"

#include <algorithm>
#include <utility>

namespace gyre {

IndexCheck::IndexCheck(const Context& context, Terms terms)
    : context_(context), shared_(std::make_shared<Shared>(std::move(terms))) {
  for (const HeldIndex& index : context.store.indexes()) {
    if (!index.built || (index.global && shared_->terms.coordinator == nullptr)) continue;
    left_.push_back({index, whole_table(index.table)});
    if (!index.global) left_.push_back({index, whole_table(entry_table(index.id))});
  }
}

void IndexCheck::step() {
  if (left_.empty() || shared_->reading > 0 || !context_.store.has_room()) return;
  auto& [index, rest] = left_.back();
  const Table* table = context_.view.state().find(index.table);
  const Index* current = table != nullptr ? table->find(index.id) : nullptr;
  if (current == nullptr || current->since != index.since) {
    rest = {};
  } else {
    table_at(rest.begin) == index.table ? check_records(index, rest) : check_entries(index, rest);
  }
  if (rest.empty()) left_.pop_back();
}

void IndexCheck::check_records(const HeldIndex& index, KeyRange& rest) {
  Store& store = context_.store;
  Indexer indexer;
  indexer.add(index);
  store.scan_some(rest, shared_->terms.bytes_each_step, [&](RecordView record) {
    if (index.global) return context_.leads(record.key()) ? check_global(index, Record(record)) : void();
    for (const std::string& entry : indexer.entries_of(record)) {
      if (store.find(entry)) continue;
      shared_->terms.missing(index, record.key());
      if (shared_->terms.mend) store.add_entry(entry);
    }
  });
}

void IndexCheck::check_entries(const HeldIndex& index, KeyRange& rest) {
  Store& store = context_.store;
  Indexer indexer;
  indexer.add(index);
  std::vector<std::string> litter;
  store.scan_some(rest, shared_->terms.bytes_each_step / 4, [&](RecordView entry) {
    if (!std::ranges::binary_search(
            indexer.entries_of(store.find(subject_of_entry(index.table, entry.key()))), entry.key(),
            std::less<>()))
      litter.emplace_back(entry.key());
  });
  for (const std::string& entry : litter) store.erase_entry(entry);
}

// An entry may be gone because its version has just been replaced, so the record is read after it.
void IndexCheck::check_global(const HeldIndex& index, const Record& record) {
  const GlobalEntries entries(context_.view.table_of(record.key()), record,
                              [&](const Index& each) { return each.id == index.id; });
  const auto read = [&context = context_, weak = std::weak_ptr(shared_)](
                        std::string key, std::function<void(const Terms&, const Record&)> then) {
    const std::shared_ptr<Shared> shared = weak.lock();
    ++shared->reading;
    shared->terms.coordinator->read({std::move(key), Consistency::quorum, context.now() + kDefaultTimeout},
                                    [weak, then = std::move(then)](Result&& found) {
                                      const std::shared_ptr<Shared> alive = weak.lock();
                                      if (!alive) return;
                                      --alive->reading;
                                      if (found.outcome == Outcome::done) then(alive->terms, found.record);
                                    });
  };
  for (size_t number = 0; number < entries.size(); ++number) {
    read(entries.key(number), [&context = context_, read, index, record, entry = entries.entry(number, 0)](
                                  const Terms&, const Record& found) {
      if (found && found.view().live()) return;
      read(std::string(record.key()),
           [&context, index, record, entry](const Terms& terms, const Record& newest) {
             if (newest.stamp() != record.stamp() || !context.view.has_table_of(entry.key())) return;
             terms.missing(index, record.key());
             if (!terms.mend) return;
             terms.coordinator->spread(
                 {std::string(entry.key()), Consistency::quorum, context.now() + kDefaultTimeout},
                 Record(entry.key(), RecordKind::value, {context.view.epoch()}, entry.view().value()),
                 [](Result&&) {});
           });
    });
  }
}

}  // namespace gyre
