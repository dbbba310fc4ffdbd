#include <algorithm>
#include <set>

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/random.h"
#include "tests/storage/disk_rig.h"

namespace gyre {
namespace {

namespace fs = std::filesystem;
using doctest::Contains;

constexpr size_t kHeaderBytes = 40;
// A batch of one record: its frame, and the record's length.
constexpr size_t kOverheadBytes = 24 + 4;
constexpr size_t kSmallBatchBytes = kOverheadBytes + 100;

constexpr size_t kConfirmationBytes = 24;

size_t small_batch_offset(size_t index) { return kHeaderBytes + index * kSmallBatchBytes; }

void append_small_batches(DiskRig& rig, size_t count) {
  for (size_t i = 0; i < count; ++i) rig.append({numbered(rig.end())});
}

// Each segment takes two batches.
void fill_segments(DiskRig& rig, size_t count) {
  for (size_t i = 0; i < 2 * count; ++i) rig.append({numbered(rig.end(), 1900)});
}

// As if the power had failed before the batch that ends there was synced.
void erase_confirmation(const Path& segment, size_t end) {
  overwrite(segment, end, std::string(kConfirmationBytes, '\0'));
}

void check_refused(DiskRig& rig, const Path& file, const char* problem) {
  const doctest::String refusal = rig.refusal().c_str();
  CHECK(refusal == Contains(file.c_str()));
  CHECK(refusal == Contains(problem));
}

std::set<ino_t> inodes(const std::vector<Path>& paths) {
  std::set<ino_t> result;
  for (const Path& path : paths) {
    struct stat status{};
    REQUIRE(stat(path.c_str(), &status) == 0);
    result.insert(status.st_ino);
  }
  return result;
}

TEST_CASE("replay gives exactly the needed batches through appends, checkpoints and restarts") {
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    DiskRig rig;
    for (int step = 0; step < 150; ++step) {
      Batch batch(1 + random.below(random.chance(0.1) ? 40 : 4));
      for (Record& record : batch) record = numbered(random.below(1000), 60 + random.below(400));
      rig.start_append(batch);
      const Batch none;
      if (random.chance(0.15)) {
        const bool all = rig.needed().empty() || random.chance(0.2);
        rig.start_checkpoint(none, all ? rig.end() : random.pick(rig.needed()).position);
        rig.run_task();
      }
      rig.run_task();

      const LogPosition end = rig.end();
      while (random.chance(0.1)) REQUIRE(rig.reopen() == rig.needed());
      REQUIRE(rig.end() == end);
    }
  }
}

TEST_CASE("an empty batch leaves no trace") {
  DiskRig rig;
  rig.append({});
  CHECK(rig.reopen().empty());
}

TEST_CASE("a batch may fill a segment exactly, or exceed it by a byte or by far") {
  const size_t exact = 4 * kKiB - kHeaderBytes - kOverheadBytes - kConfirmationBytes;
  DiskRig rig;
  for (const size_t bytes : {exact, exact + 1, exact - 1, 8 * kMiB, size_t{100}})
    rig.append({numbered(1, bytes)});
  CHECK(rig.segments().size() == 5);
  CHECK(rig.reopen() == rig.needed());
}

TEST_CASE("a last batch that is torn at any byte is discarded") {
  DiskRig rig;
  append_small_batches(rig, 2);
  const DiskRig::Log first = {rig.needed().front()};
  const Path segment = rig.segments().back();
  for (size_t at = small_batch_offset(1); at < small_batch_offset(2); ++at) {
    erase_confirmation(segment, small_batch_offset(2));
    flip_byte(segment, at);
    CHECK(rig.reopen() == first);
    flip_byte(segment, at);
  }
}

TEST_CASE("a torn batch stays discarded once the log has gone on, even if its bytes are completed") {
  for (const size_t before : {0, 1}) {
    DiskRig rig;
    append_small_batches(rig, before);
    rig.append({numbered(1), numbered(2), numbered(3)});
    const Path torn = rig.segments().back();
    const size_t at = small_batch_offset(before) + 200;
    erase_confirmation(torn, small_batch_offset(before) + 24 + size_t{3} * 104);
    flip_byte(torn, at);
    REQUIRE(rig.reopen().size() == before);

    rig.append({numbered(4)});
    if (before > 0) flip_byte(rig.segments().front(), at);
    DiskRig::Log expected = rig.needed();
    expected.erase(expected.end() - 2);
    CHECK(rig.reopen() == expected);
  }
}

TEST_CASE("a change to any byte is refused, even in the last batch") {
  DiskRig rig;
  append_small_batches(rig, 2);
  const Path segment = rig.segments().back();
  for (size_t at = 0; at < small_batch_offset(2); ++at) {
    CAPTURE(at);
    flip_byte(segment, at);
    CHECK(rig.refusal().starts_with(segment.string()));
    flip_byte(segment, at);
  }
}

TEST_CASE("damage is told from a torn end however far away the next mark is") {
  // The next batch's mark moves across the edge of the reader's first window.
  for (size_t bytes = kMiB - 26; bytes < kMiB - 10; bytes += 3) {
    DiskRig rig(2 * kMiB);
    rig.append({numbered(1, bytes)});
    overwrite(rig.segments().back(), kHeaderBytes, std::string(4 * kKiB, '\0'));
    check_refused(rig, rig.segments().back(), "the batch at byte 40 is damaged");
  }
}

TEST_CASE("damage to the last batch of an older segment is refused") {
  DiskRig rig;
  fill_segments(rig, 2);
  flip_byte(rig.segments().front(), 3000);
  check_refused(rig, rig.segments().front(), "damaged");
}

TEST_CASE("a last batch that lacks its confirmation gets one when it is replayed") {
  DiskRig rig;
  append_small_batches(rig, 1);
  erase_confirmation(rig.segments().back(), small_batch_offset(1));
  CHECK(rig.reopen() == rig.needed());
  flip_byte(rig.segments().back(), small_batch_offset(0));
  check_refused(rig, rig.segments().back(), "the batch at byte 40 is damaged");
}

TEST_CASE("damage to the last batch is refused once a checkpoint has seen it synced") {
  DiskRig rig;
  append_small_batches(rig, 2);
  rig.checkpoint({}, 0);
  erase_confirmation(rig.segments().back(), small_batch_offset(2));
  flip_byte(rig.segments().back(), small_batch_offset(1));
  check_refused(rig, rig.segments().back(), "the log ends at position 100, but was synced up to 200");
}

TEST_CASE("the loss of any needed segment is refused") {
  DiskRig rig;
  fill_segments(rig, 3);
  const std::vector<Path> segments = rig.segments();
  SUBCASE("the oldest") {
    fs::remove(segments[0]);
    check_refused(rig, segments[1], "the log before this segment is missing");
  }
  SUBCASE("one between") {
    fs::remove(segments[1]);
    check_refused(rig, segments[1], "is missing");
  }
  SUBCASE("the newest") {
    fs::remove(segments[2]);
    check_refused(rig, segments[1], "the segment after this one is missing");
  }
  SUBCASE("all") {
    for (const Path& segment : segments) fs::remove(segment);
    check_refused(rig, rig.directory() / "log", "every segment of the log is missing");
  }
}

TEST_CASE("a truncated segment is refused, even if it is cut between batches") {
  for (const size_t size : {size_t{0}, kHeaderBytes - 1, small_batch_offset(1), 4 * kKiB - 1}) {
    DiskRig rig;
    append_small_batches(rig, 2);
    fs::resize_file(rig.segments().back(), size);
    check_refused(rig, rig.segments().back(), "is truncated");
  }
}

TEST_CASE("a segment under another's name is refused") {
  DiskRig rig;
  fill_segments(rig, 3);
  write_file(rig.segments()[1], read_file(rig.segments()[0]));
  check_refused(rig, rig.segments()[1], "holds another part of the log");
}

TEST_CASE("a segment in a newer format is refused, and not as damaged") {
  DiskRig rig;
  std::string header = read_file(rig.segments().back()).substr(0, kHeaderBytes - 8);
  ++header[11];
  append_big(header, XXH3_64bits(header.data(), header.size()));
  overwrite(rig.segments().back(), 0, header);
  CHECK(rig.obstacle().ends_with("a newer Gyre wrote it"));
}

TEST_CASE("a crash while a segment is begun loses nothing") {
  DiskRig rig;
  fill_segments(rig, 2);
  const Path older = rig.segments().front();
  SUBCASE("before it has its name") { write_file(rig.directory() / "log" / "next", "gyre-l"); }
  SUBCASE("before the older one is closed") { fs::rename(older, Path(older).replace_extension(".open")); }
  CHECK(rig.reopen() == rig.needed());
  CHECK(fs::exists(older));
  fill_segments(rig, 1);
  CHECK(rig.reopen() == rig.needed());
}

TEST_CASE("segments that are no longer needed may hold anything, or be gone") {
  DiskRig rig;
  fill_segments(rig, 4);
  rig.checkpoint({}, rig.needed().back().position);
  const std::vector<Path> segments = rig.segments();
  fs::remove(segments[1]);
  write_file(segments[2], "half a header");
  CHECK(rig.reopen() == rig.needed());
  fill_segments(rig, 3);
  CHECK(rig.reopen() == rig.needed());
}

TEST_CASE("segments are reused, and the batches that they held never replay") {
  DiskRig rig;
  fill_segments(rig, 4);
  rig.checkpoint({}, rig.needed().back().position);
  const std::set<ino_t> before = inodes(rig.segments());
  fill_segments(rig, 2);
  // This ends just where a whole batch from the file's earlier life begins.
  rig.append({numbered(1, 1900)});
  CHECK(inodes(rig.segments()) == before);
  CHECK(rig.reopen() == rig.needed());
}

TEST_CASE("a value that holds a copy of the log is not taken for batches") {
  DiskRig rig;
  append_small_batches(rig, 2);
  const DiskRig::Log before = rig.needed();
  const Path segment = rig.segments().back();
  const std::string copy = read_file(segment).substr(0, small_batch_offset(2));
  rig.append({Record(stored_key(TableId{}, "backup"), RecordKind::value, {}, copy)});
  CHECK(rig.reopen() == rig.needed());
  erase_confirmation(segment, small_batch_offset(2) + kOverheadBytes + rig.needed().back().records[0].size());
  flip_byte(segment, small_batch_offset(2));
  CHECK(rig.reopen() == before);
}

TEST_CASE("spare segments are bounded, and all but one go when checkpoints catch up") {
  DiskRig rig;
  fill_segments(rig, 10);
  rig.checkpoint({}, rig.needed().back().position);
  CHECK(rig.segments().size() == 1 + rig.options.spare_segments);
  rig.checkpoint({}, rig.end());
  CHECK(rig.segments().size() == 2);
}

TEST_CASE("the segment of a very large batch is not kept as a spare") {
  DiskRig rig;
  rig.append({numbered(1, 100 * kKiB)});
  append_small_batches(rig, 1);
  rig.checkpoint({}, rig.needed().back().position);
  CHECK(rig.segments().size() == 1);
}

}  // namespace
}  // namespace gyre
