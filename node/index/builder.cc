#include "node/index/builder.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kBytesIndexedEachTick = kMiB;
constexpr size_t kBytesPostedAtOnce = 512 * kKiB;
constexpr size_t kEntriesClearedEachTick = 8192;

bool is_suspended(const ClusterState& state, const Index& index) {
  return index.global && !index.ready && state.move;
}

}  // namespace

bool withholds(const Context& context, const Table& table) {
  return std::ranges::any_of(table.indexes, [&](const Index& index) {
    return index.global && !is_suspended(context.view.state(), index) && !context.store.has_built(index);
  });
}

void Builder::epoch_changed() {
  std::vector<HeldIndex> wanted;
  for (const Table& table : context_.view.state().tables) {
    for (const Index& index : table.indexes) {
      HeldIndex held{index.id, table.id, index.field, index.global, index.since, true};
      held.built = std::ranges::find(wanted_, held) != wanted_.end();
      wanted.push_back(std::move(held));
    }
  }
  if (wanted == wanted_) return;
  wanted_ = std::move(wanted);
  context_.store.keep_indexes(wanted_);
  std::erase_if(builds_, [&](const auto& build) {
    return std::ranges::none_of(
        wanted_, [&](const HeldIndex& index) { return std::pair(index.id, index.since) == build.first; });
  });
  clearing_ = entry_prefix(TableId::local);
}

void Builder::tick() {
  Store& store = context_.store;
  if (!context_.view.saved() || store.indexes() != wanted_ || !store.has_room()) return;
  clear_some();
  for (HeldIndex& index : wanted_) {
    if (index.built ||
        is_suspended(context_.view.state(), *context_.view.state().find(index.table, index.id)))
      continue;
    std::shared_ptr<Build>& build = builds_[{index.id, index.since}];
    if (!build) build = std::make_shared<Build>(whole_table(index.table));
    index.built = index.global ? post_some(index, build) : index_some(index, *build);
    if (index.built) return store.keep_indexes(wanted_);
  }
}

// Entries are not logged, so those of a build are safe only once a checkpoint has them.
bool Builder::index_some(const HeldIndex& index, Build& build) {
  Store& store = context_.store;
  store.scan_entries_due(index, build.rest, kBytesIndexedEachTick,
                         [&](RecordView, const std::string& entry) { store.add_entry(entry); });
  if (!build.rest.empty()) return false;
  build.read_by = build.read_by.value_or(store.synced());
  return store.hasten_checkpoint(*build.read_by);
}

bool Builder::post_some(const HeldIndex& index, const std::shared_ptr<Build>& build) {
  if (build->posting > 0) return false;
  if (std::exchange(build->failed, false)) build->rest.begin = build->posted_to;
  if (build->rest.empty()) return true;
  build->posted_to = build->rest.begin;
  context_.store.scan_some(build->rest, kBytesPostedAtOnce, [&](RecordView record) {
    ++build->posting;
    const auto posted = [build](Result&& result) {
      --build->posting;
      build->failed = build->failed || result.outcome != Outcome::done;
    };
    poster_.post(Record(record), context_.now() + kDefaultTimeout * 6, posted, index.id);
  });
  return false;
}

// The entries of indexes that are gone.
void Builder::clear_some() {
  if (!clearing_) return;
  std::vector<std::string> litter;
  std::optional<std::string> next;
  context_.store.scan({*clearing_, all_entries().end}, [&](RecordView entry) {
    const auto is_its = [&](const HeldIndex& index) {
      return entry_table(index.id) == table_at(entry.key());
    };
    if (std::ranges::any_of(wanted_, is_its)) {
      next = whole_table(table_at(entry.key())).end;
    } else if (litter.size() == kEntriesClearedEachTick) {
      next = entry.key();
    } else {
      litter.emplace_back(entry.key());
    }
    return !next;
  });
  for (const std::string& entry : litter) context_.store.erase_entry(entry);
  clearing_ = std::move(next);
}

std::vector<Report::Build> Builder::builds() const {
  std::vector<Report::Build> unfinished;
  for (const HeldIndex& index : wanted_) {
    if (context_.store.has_built({.id = index.id, .since = index.since})) continue;
    const auto build = builds_.find({index.id, index.since});
    const double left = build == builds_.end() ? 1
                        : build->second->rest.empty()
                            ? 0
                            : 1 - context_.view.placement().share_before(build->second->rest.begin);
    unfinished.push_back({index.id, std::min(1 - left, 0.99)});
  }
  return unfinished;
}

}  // namespace gyre
