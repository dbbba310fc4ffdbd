// Reads see the buffer laid over the disk's map.
#include "storage/store.h"

namespace gyre {

std::optional<RecordView> Store::find(std::string_view key) const {
  if (const Record* buffered = buffer_.find(key)) {
    const RecordView record = buffered->view();
    return record.kind() == RecordKind::dropped ? std::nullopt : std::optional(record);
  }
  const std::optional<std::string_view> body = disk_.find(key);
  return body ? std::optional(verified({key, *body})) : std::nullopt;
}

Record Store::copy_of(std::string_view key) const {
  if (const Record* buffered = buffer_.find(key))
    return buffered->view().kind() == RecordKind::dropped ? Record() : *buffered;
  const std::optional<RecordView> held = find(key);
  return held ? Record(*held) : Record();
}

void Store::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit, Direction direction) {
  const bool forward = direction == Direction::forward;
  const auto reaches = [&](const auto& place, const auto& other) {
    return forward ? place >= other : place <= other;
  };
  // Only as many piles are filed as the scan reaches.
  const auto first_run = [&](const KeyRange& rest) {
    while (true) {
      std::vector<RecordView> run = buffer_.first_run(rest, direction);
      const std::optional<LeafId> piled = buffer_.next_pile(leaf_at(near_end(rest, direction)), direction);
      if (!piled || !reaches(leaf_at(run.empty() ? far_end(rest, direction) : run.front().key()), *piled))
        return run;
      file_pile(*piled);
    }
  };
  std::vector<RecordView> run = first_run(range);
  size_t next = 0;
  bool wanted = true;
  // Returns the key that it passed.
  const auto visit_buffered = [&] {
    const RecordView record = run[next];
    if (record.kind() != RecordKind::dropped) wanted = visit(record);
    if (++next == run.size() && wanted) {
      run = first_run(forward ? KeyRange{position_after(record.key()), range.end}
                              : KeyRange{range.begin, std::string(record.key())});
      next = 0;
    }
    return record.key();
  };
  const auto visit_stored = [&](RecordView stored) {
    bool replaced = false;
    while (wanted && next < run.size() && reaches(stored.key(), run[next].key()))
      replaced = visit_buffered() == stored.key();
    if (wanted && !replaced) wanted = visit(verified(stored));
    return wanted;
  };

  disk_.scan(range, visit_stored, direction);
  while (wanted && next < run.size()) visit_buffered();
}

void Store::scan_some(KeyRange& rest, size_t bytes, const std::function<void(RecordView)>& visit,
                      const std::function<bool()>& enough) {
  std::optional<std::string> stopped_at;
  size_t read = 0;
  scan(rest, [&](RecordView record) {
    visit(record);
    read += record.size();
    if (read >= bytes || (enough && enough())) stopped_at = position_after(record.key());
    return !stopped_at;
  });
  rest.begin = stopped_at.value_or(rest.end);
}

void Store::scan_entries_due(const HeldIndex& index, KeyRange& rest, size_t bytes,
                             const std::function<void(RecordView, const std::string& entry)>& visit) {
  Indexer indexer;
  indexer.add(index);
  const auto visit_entries = [&](RecordView record) {
    for (const std::string& entry : indexer.entries_of(record)) visit(record, entry);
  };
  scan_some(rest, bytes, visit_entries, [this] { return !has_room(); });
}

}  // namespace gyre
