#include "storage/files/page_reader.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "base/bytes.h"

namespace gyre::lmdb {
namespace {

constexpr uint32_t kLmdbMagic = 0xBEEFC0DE;
constexpr uint32_t kVersion = 1;
constexpr size_t kMostPageBytes = 32 * kKiB;

}  // namespace

PageReader::PageReader(const Path& path)
    : file_(path, File::Mode::read),
      meta_(newer_meta()),
      page_bytes_(meta_.free_list.page_bytes),
      pages_in_file_(file_.size() / page_bytes_) {}

Meta PageReader::read_meta(PageNumber page, size_t page_bytes) const {
  std::string bytes;
  read(page, page_bytes, Kind::meta, sizeof(PageHeader) + sizeof(Meta), bytes);
  const auto meta = load_native<Meta>(&bytes[sizeof(PageHeader)]);
  const size_t size = meta.free_list.page_bytes;
  expect(meta.magic == kLmdbMagic, page, "is not LMDB's");
  expect(std::has_single_bit(size) && size >= kLeastPageBytes && size <= kMostPageBytes, page,
         "has a bad size");
  return meta;
}

// Damage that only makes the older one win is the log's to judge, like a crash before the last commit.
Meta PageReader::newer_meta() const {
  const Meta even = read_meta(0, 0);
  const Meta odd = read_meta(1, even.free_list.page_bytes);
  const auto [older, newer] = std::minmax(even.transaction, odd.transaction);
  expect(even.version == odd.version && even.free_list.page_bytes == odd.free_list.page_bytes &&
             even.transaction % 2 == 0 && newer - older == 1,
         1, "disagrees with page 0");
  expect_format(file_.path(), even.version, kVersion);
  return even.transaction == newer ? even : odd;
}

void PageReader::read(PageNumber page, size_t page_bytes, Kind kind, size_t bytes, std::string& into) const {
  file_.read(page * page_bytes, bytes, into);
  const auto header = load_native<PageHeader>(into.data());
  expect(header.number == page && header.kind == kind, page, "has a bad header");
}

std::vector<Node> PageReader::nodes(PageNumber page, Kind kind, std::string& buffer) const {
  read(page, page_bytes_, kind, page_bytes_, buffer);
  const std::string_view bytes = buffer;
  const auto header = load_native<PageHeader>(buffer.data());
  expect(header.offsets_end > sizeof header && header.offsets_end % 2 == 0 &&
             header.offsets_end <= header.nodes_begin && header.nodes_begin < page_bytes_,
         page, "has bad bounds");

  std::vector<Node> nodes(header.nodes());
  size_t filled = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const size_t begin = node_offset(buffer.data(), i);
    size_t end = begin;
    const auto take = [&](size_t count) {
      expect(begin >= header.nodes_begin && end + count <= page_bytes_, page, "has a node out of bounds");
      end += count;
      return bytes.substr(end - count, count);
    };
    const auto head = load_native<NodeHeader>(take(sizeof(NodeHeader)).data());
    const auto [value_bytes, flags, key_bytes] = head;
    Node& node = nodes[i];
    node.key = take(key_bytes);
    if (kind == Kind::branch) {
      node.page = head.child();
    } else if (flags == NodeHeader::kOverflows) {
      node.value_bytes = value_bytes;
      node.page = load_native<PageNumber>(take(sizeof(PageNumber)).data());
    } else {
      expect(flags == 0 || flags == NodeHeader::kNamesTree, page, "has a node with bad flags");
      node.value_bytes = value_bytes;
      node.value = take(value_bytes);
      node.names_tree = flags == NodeHeader::kNamesTree;
    }
    filled += (end - begin + 1) / 2 * 2;
  }
  // LMDB leaves no gaps, so a node that has lost its offset shows.
  expect(filled == page_bytes_ - header.nodes_begin, page, "is not filled by its nodes");
  return nodes;
}

uint64_t PageReader::read_overflow(const Node& node, size_t limit, std::string& into) const {
  const PageNumber first = *node.page;
  expect(first < pages_in_file_ && node.value_bytes < (pages_in_file_ - first) * page_bytes_, first,
         "begins a value that ends beyond the file");
  read(first, page_bytes_, Kind::overflow, sizeof(PageHeader) + std::min(limit, node.value_bytes), into);
  const uint64_t pages = load_native<uint32_t>(&into[offsetof(PageHeader, offsets_end)]);
  expect(sizeof(PageHeader) + node.value_bytes <= pages * page_bytes_, first, "is too short for its value");
  into.erase(0, sizeof(PageHeader));
  return pages;
}

void PageReader::expect(bool condition, PageNumber page, std::string_view otherwise) const {
  if (!condition) fail_as_damaged(file_.path(), fmt::format("is damaged: page {} {}", page, otherwise));
}

}  // namespace gyre::lmdb
