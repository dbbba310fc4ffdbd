// Reads see the buffer laid over the disk's map.
#include "storage/store.h"

namespace gyre {

std::optional<RecordView> Store::unless_dropped(const Record& buffered) {
  const RecordView record = buffered.view();
  return record.kind() == RecordKind::dropped ? std::nullopt : std::optional(record);
}

std::optional<RecordView> Store::stored(std::string_view key, std::optional<std::string_view> body) {
  return body ? std::optional(verified({key, *body})) : std::nullopt;
}

std::optional<RecordView> Store::find(std::string_view key) const {
  const Record* buffered = buffer_.newest().find(RecordTable::Key(key));
  return buffered != nullptr ? unless_dropped(*buffered) : stored(key, disk_.find(key));
}

Record Store::copy_of(std::string_view key) const {
  if (const Record* buffered = buffer_.newest().find(RecordTable::Key(key)))
    return unless_dropped(*buffered) ? *buffered : Record();
  const std::optional<RecordView> held = stored(key, disk_.find(key));
  return held ? Record(*held) : Record();
}

std::vector<std::optional<RecordView>> Store::peek(std::span<const std::string_view> keys) const {
  const std::vector<RecordTable::Key> hashed(keys.begin(), keys.end());
  buffer_.newest().prefetch(hashed);
  std::vector<std::optional<RecordView>> found(keys.size());
  std::vector<std::string_view> others;
  std::vector<size_t> places;
  others.reserve(keys.size());
  places.reserve(keys.size());
  for (size_t place = 0; place < keys.size(); ++place) {
    if (const Record* buffered = buffer_.newest().find(hashed[place])) {
      found[place] = unless_dropped(*buffered);
    } else {
      others.push_back(keys[place]);
      places.push_back(place);
    }
  }
  std::vector<std::optional<std::string_view>> bodies(others.size());
  disk_.find_each(others, bodies);
  for (size_t other = 0; other < others.size(); ++other) {
    if (bodies[other]) found[places[other]].emplace(others[other], *bodies[other]);
  }
  return found;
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
  const auto visit_stored = [&](RecordView held) {
    bool replaced = false;
    while (wanted && next < run.size() && reaches(held.key(), run[next].key()))
      replaced = visit_buffered() == held.key();
    if (wanted && !replaced) wanted = visit(verified(held));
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
