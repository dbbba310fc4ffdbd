#include "storage/summaries.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace gyre {
namespace {

constexpr Token kSummaries = 1;  // In the local table.

}  // namespace

RecordView verified(RecordView record) {
  if (record.intact()) return record;
  const std::string name = user_key(record.key()).substr(0, 64);
  throw DamageError(
      fmt::format("the stored record '{}' is damaged: its checksum does not match", printable(name)));
}

Summaries::Summaries(Disk& disk, size_t piece_bytes) : pieces_(piece_bytes) {
  disk.scan(
      {position(TableId::local, kSummaries), position(TableId::local, kSummaries + 1)},
      [&](RecordView stored) {
        const std::string_view value = verified(stored).value();
        const auto field = [&](size_t index) {
          return load_big<uint64_t>(&value.at(index * sizeof(uint64_t)));
        };
        const auto leaf = load_big<LeafId>(user_key(stored.key()).data());
        leaves_[leaf].checkpointed = field(5);
        set_first_expiry(leaf, wall_time_of(field(4)));
        highest_ = std::max(highest_, stored.stamp());
        add(leaf_start(leaf), {field(0), field(1), field(2), field(3)});
        return true;
      },
      Direction::forward);
}

Record Summaries::to_record(LeafId leaf, LogPosition now, const Stamp& highest) const {
  const Summary* summary = find(leaf);
  if (summary == nullptr) return {};
  std::string key = position(TableId::local, kSummaries);
  append_big(key, uint16_t{sizeof leaf});
  append_big(key, leaf);
  const auto& [hash, entries, values, bytes] = summary->digest;
  std::string value;
  for (const uint64_t field : {hash, entries, values, bytes, micros_of(summary->first_expiry), now})
    append_big(value, field);
  return {key, RecordKind::value, highest, value};
}

void Summaries::replace(std::optional<RecordView> before, std::optional<RecordView> after) {
  const LeafId leaf = leaf_at((after ? after : before)->key());
  if (table_of(leaf) == TableId::local) return;
  Digest change = after ? Digest::of(*after) : Digest();
  if (before) change -= Digest::of(*before);
  add((after ? after : before)->key(), change);
  if (after && after->expires() != kNeverExpires)
    set_first_expiry(leaf, std::min(find(leaf)->first_expiry, after->expires()));
}

void Summaries::set_first_expiry(LeafId leaf, WallTime time) {
  expiring_leaves_ -= std::exchange(leaves_[leaf].first_expiry, time) != kNeverExpires ? 1 : 0;
  expiring_leaves_ += time != kNeverExpires ? 1 : 0;
}

void Summaries::add(std::string_view position, const Digest& change) {
  const LeafId leaf = leaf_at(position);
  const Digest digest = leaves_[leaf].digest += change;
  pieces_.follow(position, change, digest);
  if (digest.entries == 0) set_first_expiry(leaf, kNeverExpires);
  tables_[table_of(leaf)] += change;
  if (is_shared(table_of(leaf))) total_ += change;
}

std::optional<LeafId> Summaries::next(LeafId from,
                                      const std::function<bool(LeafId, const Summary&)>& test) const {
  for (auto leaf = leaves_.ids().lower_bound(from); leaf != leaves_.ids().end(); ++leaf) {
    if (const Summary& summary = *find(*leaf); summary.digest.entries != 0 && test(*leaf, summary))
      return *leaf;
  }
  return std::nullopt;
}

Digest Summaries::sum(LeafId first, LeafId end) const {
  Digest sum;
  for (auto leaf = leaves_.ids().lower_bound(first); leaf != leaves_.ids().end() && *leaf < end; ++leaf) {
    sum += find(*leaf)->digest;
  }
  return sum;
}

}  // namespace gyre
