#include <map>

#include <doctest/doctest.h>
#include <fcntl.h>

#include "storage/files/database.h"
#include "tests/storage/disk_rig.h"

namespace gyre {
namespace {

namespace fs = std::filesystem;

// The files, with the times at which they were last written.
std::map<Path, fs::file_time_type> write_times(const Path& directory) {
  std::map<Path, fs::file_time_type> times;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory)) {
    times[entry.path()] = entry.last_write_time();
  }
  return times;
}

TEST_CASE("a new disk is empty and small") {
  DiskRig rig(FileDiskOptions{}.segment_bytes);
  CHECK(rig.reopen().empty());
  CHECK(rig.end() == 0);
  uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(rig.directory())) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  CHECK(bytes < 256 * kKiB);
}

TEST_CASE("opening and reading write nothing") {
  DiskRig rig;
  const Batch batch = {numbered(1)};
  rig.append(batch);
  rig.checkpoint(batch);
  for (const auto& [path, time] : write_times(rig.directory()))
    fs::last_write_time(path, time - std::chrono::hours(1));
  const auto before = write_times(rig.directory());
  rig.reopen();
  CHECK(rig.disk().find(batch[0].key()));
  CHECK(write_times(rig.directory()) == before);
}

TEST_CASE("a crash during the first creation leaves a directory that opens") {
  DiskRig rig;
  rig.close();
  const Path& directory = rig.directory();
  fs::rename(directory / "log", directory / "log.new");
  SUBCASE("before the last step") {}
  SUBCASE("with half a data file") { fs::resize_file(directory / "data.mdb", 5000); }
  SUBCASE("with half a segment") {
    fs::remove_all(directory);
    fs::create_directories(directory / "log.new");
    write_file(directory / "log.new" / "next", "gyre-");
  }
  CHECK(rig.reopen().empty());
  rig.append({numbered(1)});
  CHECK(rig.reopen() == rig.needed());
}

TEST_CASE("the loss of the log or of the map is refused") {
  for (const char* name : {"log", "data.mdb"}) {
    DiskRig rig;
    rig.close();
    fs::remove_all(rig.directory() / name);
    CHECK(rig.refusal().starts_with((rig.directory() / name).string()));
    CHECK_FALSE(fs::exists(rig.directory() / name));
  }
}

TEST_CASE("an emptied or truncated data file is refused") {
  DiskRig rig;
  rig.checkpoint({numbered(1, 100 * kKiB)});
  rig.close();
  const Path data = rig.directory() / "data.mdb";
  for (const uintmax_t size : {file_size(data) - 1, file_size(data) / 2, uintmax_t{8192}, uintmax_t{0}}) {
    fs::resize_file(data, size);
    CHECK(rig.refusal().starts_with(data.string()));
  }
}

TEST_CASE("a data file full of zeros is refused") {
  DiskRig rig;
  rig.close();
  const Path data = rig.directory() / "data.mdb";
  write_file(data, std::string(file_size(data), '\0'));
  CHECK(rig.refusal().starts_with(data.string()));
}

TEST_CASE("a data file in a newer format is refused, and not as damaged") {
  DiskRig rig;
  rig.close();
  const Path data = rig.directory() / "data.mdb";
  {
    const lmdb::Database database(data, kMiB, 1);
    lmdb::Transaction transaction(database, lmdb::Transaction::Mode::write);
    transaction.put(transaction.open("meta"), "format", std::string_view("\0\0\0\3", 4));
    transaction.commit();
  }
  CHECK(rig.obstacle() ==
        data.string() + ": has format 3, but this Gyre reads format 2: a newer Gyre wrote it");
}

TEST_CASE("a file that cannot be read is not taken for damaged") {
  DiskRig rig;
  rig.close();
  for (const Path& path : {rig.segments().back(), rig.directory() / "data.mdb"}) {
    fs::remove(path);
    fs::create_directory(path);
    CHECK(rig.obstacle().ends_with("Is a directory"));
  }
}

TEST_CASE("an append that fails says where and why, and succeeds once the cause has gone") {
  DiskRig rig;
  const Path log = rig.directory() / "log";
  fs::rename(log, rig.directory() / "away");
  CHECK(rig.append({numbered(1)}) == (log / "next").string() + ": cannot open: No such file or directory");
  fs::rename(rig.directory() / "away", log);
  CHECK_FALSE(rig.append({numbered(1)}));
  CHECK(rig.reopen().size() == 1);
}

TEST_CASE("closing finishes the work under way, whose done then never runs") {
  DiskRig rig;
  const Batch batch = {numbered(1)};
  rig.start_append(batch);
  rig.start_checkpoint(batch, 0);
  rig.close();
  rig.run_task();
  rig.run_task();
  CHECK(rig.needed().empty());
  CHECK(rig.reopen().size() == 1);
  CHECK(rig.disk().find(batch[0].key()));
}

TEST_CASE("a done may start the next append") {
  DiskRig rig;
  const Batch batch = {numbered(1)};
  rig.disk().append(batch, [&](const Disk::Failure&) { rig.start_append(batch); });
  rig.run_task();
  rig.run_task();
  CHECK(rig.reopen().size() == 2);
}

TEST_CASE("no descriptor of the disk survives an exec") {
  DiskRig rig;
  rig.append({numbered(1)});
  const std::string directory = fs::canonical(rig.directory());
  int descriptors = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    if (!fs::read_symlink(entry).string().starts_with(directory)) continue;
    ++descriptors;
    CHECK(fcntl(std::stoi(entry.path().filename()), F_GETFD) == FD_CLOEXEC);
  }
  CHECK(descriptors > 0);
}

}  // namespace
}  // namespace gyre
