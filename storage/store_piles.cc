// The filing of piled records, which brings the summaries and the indexes up to date with them.
#include <algorithm>

#include "storage/store.h"

namespace gyre {
namespace {

constexpr size_t kFiledEachBusyTick = 128;
constexpr size_t kFiledEachQuietTick = 16384;
constexpr size_t kFiledInAStep = 4096;
constexpr size_t kBufferBytesForEachPiled = 640;  // So about a third of small records are.
constexpr size_t kLookedUpAtOnce = 64;

}  // namespace

size_t Store::file_pile(LeafId leaf) {
  const std::vector<WriteBuffer::Filed> pile = buffer_.file_pile(leaf);
  std::vector<std::string_view> keys;
  std::vector<std::optional<std::string_view>> bodies;
  for (size_t done = 0; done < pile.size(); done += kLookedUpAtOnce) {
    const auto some = std::span(pile).subspan(done, std::min(kLookedUpAtOnce, pile.size() - done));
    keys.clear();
    for (const auto& [record, before] : some) {
      record.prefetch();
      if (before) before.prefetch();
    }
    for (const auto& [record, before] : some) {
      if (!before) keys.push_back(record.key());
    }
    bodies.resize(keys.size());
    disk_.find_each(keys, bodies);
    for (auto body = bodies.begin(); const auto& [record, before] : some) {
      const std::optional<RecordView> held = before ? unless_dropped(before) : stored(record.key(), *body++);
      summaries_.replace(held, record.view());
      change_entries(held, record.view());
    }
  }
  return pile.size();
}

bool Store::file_piles(const KeyRange& range, size_t most) {
  size_t filed = 0;
  for (auto leaf = buffer_.next_pile(leaf_at(range.begin)); leaf && *leaf <= leaf_at(range.end);
       leaf = buffer_.next_pile(*leaf)) {
    if (filed >= most) return false;
    filed += file_pile(*leaf);
  }
  return true;
}

// It also makes up for all that has come since it last fell short, so that no rate of writes can outrun it.
bool Store::file_some_piles(const KeyRange& range) {
  const size_t come = buffer_.piled() - std::min(buffer_.piled(), left_piled_.value_or(SIZE_MAX));
  const bool all = file_piles(range, kFiledInAStep + come);
  left_piled_ = all ? std::nullopt : std::optional(buffer_.piled());
  return all;
}

size_t Store::file_next_pile() {
  const LeafId leaf = buffer_.next_pile(filing_).value_or(*buffer_.next_pile(0));
  filing_ = leaf + WriteBuffer::kLeavesInPile;
  return file_pile(leaf);
}

void Store::file_for_tick(bool quiet) {
  for (size_t filed = 0; filed < (quiet ? kFiledEachQuietTick : kFiledEachBusyTick) && buffer_.piled() > 0;)
    filed += file_next_pile();
}

void Store::work_ahead() {
  const size_t most_piled = limits_.buffer_bytes / kBufferBytesForEachPiled;
  for (size_t filed = 0; filed < kFiledInAStep && buffer_.piled() > most_piled;) filed += file_next_pile();
}

}  // namespace gyre
