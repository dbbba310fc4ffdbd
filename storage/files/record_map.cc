#include "storage/files/record_map.h"

#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace gyre {
namespace {

constexpr std::string_view kDataFile = "data.mdb";
constexpr std::string_view kCopyFile = "copy.mdb";

std::unique_ptr<lmdb::Inspector> inspect(const Path& directory) {
  const Path path = directory / kDataFile;
  if (!path_exists(path)) fail_as_damaged(path, "is missing");
  return std::make_unique<lmdb::Inspector>(path);
}

}  // namespace

bool RecordMap::exists_in(const Path& directory) { return path_exists(directory / kDataFile); }

void RecordMap::create(const Path& directory, size_t map_bytes) {
  MapFile::create(directory / kDataFile, map_bytes);
  sync_directory(directory);
}

RecordMap::RecordMap(const Path& directory, size_t map_bytes)
    : directory_(directory),
      inspector_(inspect(directory)),
      map_bytes_(map_bytes),
      file_(std::make_shared<MapFile>(directory / kDataFile, map_bytes, inspector_.get())),
      meta_pages_(std::in_place, directory / kDataFile, file_->database.page_bytes()),
      snapshot_(std::make_unique<Snapshot>(file_, inspector_.get())) {
  abandon_copy();
  inspector_->start();
}

RecordMap::Snapshot::Snapshot(std::shared_ptr<const MapFile> of, lmdb::Inspector* inspector)
    : file(std::move(of)), transaction(file->database, lmdb::Transaction::Mode::read, inspector) {}

void RecordMap::write(std::span<const Record> records, LogMarks marks) {
  if (inspector_) inspector_->finish();
  follow_renaming();
  meta_pages_->prepare();
  if (const lmdb::Database& database = file_->database;
      database.has_given_up() || database.map_bytes() < map_bytes_) {
    file_ = std::make_shared<MapFile>(database.path(), map_bytes_);
  }
  try {
    file_->write(records, marks);
  } catch (const lmdb::MapFull&) {
    map_bytes_ *= 2;
    throw;
  }
  meta_pages_->committed();

  try {
    if (copy_) copy_->follow(records, marks);
  } catch (const StorageError& error) {
    abandon_copy();
    copy_failure_ = error.what();
  }
}

std::optional<double> RecordMap::compact_some(const CompactionTerms& terms) {
  if (replaced_) {
    replaced_.reset();
    return std::nullopt;
  }
  try {
    return copy_some(terms);
  } catch (const StorageError&) {
    abandon_copy();
    throw;
  }
}

double RecordMap::copy_some(const CompactionTerms& terms) {
  if (copy_failure_) throw StorageError(*copy_failure_);
  if (inspector_) inspector_->finish();
  follow_renaming();
  const uint64_t needed = terms.spare_bytes + (copy_ ? terms.step_bytes : terms.least_bytes);
  if (const uint64_t room = room_in(directory_); room < needed) {
    fail(directory_, fmt::format("no room for a copy of the data: it needs at least {}{}, and {} is free",
                                 format_bytes(needed), copy_ ? " more" : "", format_bytes(room)));
  }
  if (!copy_) copy_.emplace(directory_ / kCopyFile, map_bytes_);
  if (!copy_->extend(*file_, terms.step_bytes)) return copy_->progress();

  copy_.reset();
  replaced_ = file_;
  renaming_in_doubt_ = true;
  rename_path(directory_ / kCopyFile, directory_ / kDataFile);
  follow_renaming();
  return 1;
}

// The two files hold the same until the next write, so that must wait until only one can have the name.
void RecordMap::follow_renaming() {
  if (!renaming_in_doubt_) return;
  sync_directory(directory_);
  file_ = std::make_shared<MapFile>(directory_ / kDataFile, map_bytes_);
  meta_pages_.emplace(directory_ / kDataFile, file_->database.page_bytes());
  renaming_in_doubt_ = false;
}

void RecordMap::abandon_copy() {
  copy_.reset();
  copy_failure_.reset();
  replaced_.reset();
  attempt([&] { remove_file(directory_ / kCopyFile); });
}

void RecordMap::refresh() {
  snapshot_ = std::make_unique<Snapshot>(file_);
  inspector_.reset();
}

LogMarks RecordMap::marks() const { return snapshot_->file->marks(snapshot_->transaction); }

std::optional<std::string_view> RecordMap::find(std::string_view key) const {
  return TrieReader(snapshot_->transaction, snapshot_->file->trie).find(key);
}

void RecordMap::find_each(std::span<const std::string_view> keys,
                          std::span<std::optional<std::string_view>> bodies) const {
  TrieReader(snapshot_->transaction, snapshot_->file->trie).find_each(snapshot_->finder, keys, bodies);
}

void RecordMap::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
                     Direction direction) const {
  TrieReader(snapshot_->transaction, snapshot_->file->trie)
      .scan(
          range, [&](std::string_view key, std::string_view body) { return visit({key, body}); }, direction);
}

}  // namespace gyre
