#include "storage/files/trie.h"

#include <array>
#include <string>

#include "base/bytes.h"

namespace gyre {
namespace {

constexpr size_t kPieceBytes = 500;
constexpr size_t kNumberBytes = sizeof(uint64_t);
static_assert(kNumberBytes + kPieceBytes <= lmdb::kMaxKeyBytes);

constexpr uint64_t kRoot = 0;

// LMDB's key for the first piece of `rest` within a branch. For the root it borrows `rest`.
class EntryKey {
 public:
  EntryKey(uint64_t branch, std::string_view rest) : bytes_(rest.substr(0, kPieceBytes)) {
    if (branch == kRoot) return;
    store_big(buffer_.data(), branch);
    bytes_ = {buffer_.data(), kNumberBytes + bytes_.copy(buffer_.data() + kNumberBytes, kPieceBytes)};
  }
  EntryKey(const EntryKey&) = delete;
  EntryKey& operator=(const EntryKey&) = delete;

  operator std::string_view() const { return bytes_; }

 private:
  std::string_view bytes_;
  std::array<char, kNumberBytes + kPieceBytes> buffer_;
};

bool goes_on(std::string_view rest) { return rest.size() >= kPieceBytes; }

lmdb::Tree tree_of(Trie trie, uint64_t branch) { return branch == kRoot ? trie.root : trie.branches; }

// A damaged number must not send a walk in circles.
uint64_t child_in(const lmdb::Transaction& transaction, uint64_t parent, std::string_view value) {
  const uint64_t child = value.size() == kNumberBytes ? load_big<uint64_t>(&value.front()) : kRoot;
  if (child <= parent) fail_as_damaged(transaction.path(), "the entry of a long key is damaged");
  return child;
}

// The branch to which the first piece of `rest`, a full one, leads.
std::optional<uint64_t> find_child(const lmdb::Transaction& transaction, Trie trie, uint64_t branch,
                                   std::string_view rest) {
  const std::optional<std::string_view> value =
      transaction.get(tree_of(trie, branch), EntryKey(branch, rest));
  if (!value) return std::nullopt;
  return child_in(transaction, branch, *value);
}

}  // namespace

std::optional<std::string_view> TrieReader::find(std::string_view key) const {
  if (key.empty()) return std::nullopt;
  uint64_t branch = kRoot;
  for (; goes_on(key); key.remove_prefix(kPieceBytes)) {
    const std::optional<uint64_t> child = find_child(transaction_, trie_, branch, key);
    if (!child) return std::nullopt;
    branch = *child;
  }
  return transaction_.get(tree_of(trie_, branch), EntryKey(branch, key));
}

void TrieReader::find_each(const lmdb::Finder& finder, std::span<const std::string_view> keys,
                           std::span<std::optional<std::string_view>> values) const {
  transaction_.get_each(trie_.root, finder, keys, values);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (goes_on(keys[i])) values[i] = find(keys[i]);
  }
}

void TrieReader::scan(const KeyRange& range, const Visit& visit, Direction direction) const {
  if (range.empty()) return;
  const auto forward = [&](std::string_view key, std::string_view value) {
    return key < range.end && visit(key, value);
  };
  const auto backward = [&](std::string_view key, std::string_view value) {
    return key >= range.end || (key >= range.begin && visit(key, value));
  };
  direction == Direction::forward ? walk(kRoot, {}, range.begin, forward, direction)
                                  : walk(kRoot, {}, range.end, backward, direction);
}

// Visits the keys below the branch to which `path` leads, from `path + from` on, or all of them if there is
// no `from`. False means stop.
bool TrieReader::walk(uint64_t branch, std::string_view path, std::optional<std::string_view> from,
                      const Visit& visit, Direction direction) const {
  static const std::string kLastPiece(kPieceBytes, '\xff');
  const bool forward = direction == Direction::forward;
  const EntryKey prefix_key(branch, {});
  const std::string_view prefix = prefix_key;
  std::string joined(path);
  lmdb::Cursor cursor(transaction_, tree_of(trie_, branch));
  for (auto entry = forward ? cursor.seek(EntryKey(branch, from.value_or("")))
                            : cursor.seek_back(EntryKey(branch, from.value_or(kLastPiece)));
       entry && entry->key.starts_with(prefix); entry = forward ? cursor.next() : cursor.previous()) {
    const std::string_view piece = entry->key.substr(prefix.size());
    const std::string_view key = path.empty() ? piece : joined.replace(path.size(), std::string::npos, piece);
    if (goes_on(piece)) {
      const auto rest =
          from && from->starts_with(piece) ? std::optional(from->substr(piece.size())) : std::nullopt;
      if (!walk(child_in(transaction_, branch, entry->value), key, rest, visit, direction)) return false;
    } else if (!visit(key, entry->value)) {
      return false;
    }
  }
  return true;
}

TrieWriter::TrieWriter(lmdb::Transaction& transaction, Trie trie)
    : transaction_(transaction),
      trie_(trie),
      root_(transaction, trie.root),
      branches_(transaction, trie.branches) {
  const std::optional<lmdb::Entry> last = branches_.last();
  highest_branch_ = last ? child_in(transaction, kRoot, last->key.substr(0, kNumberBytes)) : kRoot;
}

void TrieWriter::put(std::string_view key, std::string_view value) {
  uint64_t branch = kRoot;
  for (; goes_on(key); key.remove_prefix(kPieceBytes)) {
    std::optional<uint64_t> child = find_child(transaction_, trie_, branch, key);
    if (!child) {
      child = ++highest_branch_;
      std::string number;
      append_big(number, *child);
      cursor_for(branch).put(EntryKey(branch, key), number);
    }
    branch = *child;
  }
  cursor_for(branch).put(EntryKey(branch, key), value);
}

void TrieWriter::erase(std::string_view key) { erase_below(kRoot, key); }

void TrieWriter::erase_below(uint64_t branch, std::string_view rest) {
  if (goes_on(rest)) {
    const std::optional<uint64_t> child = find_child(transaction_, trie_, branch, rest);
    if (!child) return;
    erase_below(*child, rest.substr(kPieceBytes));
    if (!is_empty(*child)) return;
  }
  cursor_for(branch).erase(EntryKey(branch, rest));
}

bool TrieWriter::is_empty(uint64_t branch) {
  const EntryKey prefix(branch, {});
  const std::optional<lmdb::Entry> first = branches_.seek(prefix);
  return !first || !first->key.starts_with(prefix);
}

lmdb::Cursor& TrieWriter::cursor_for(uint64_t branch) { return branch == kRoot ? root_ : branches_; }

}  // namespace gyre
