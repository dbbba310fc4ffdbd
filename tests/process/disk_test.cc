// Disks that are lost, damaged, put back, full or compacted. Most clusters have three peers, so that none is
// to spare.
#include <algorithm>
#include <csignal>
#include <fstream>

#include <sys/resource.h>

#include "base/bytes.h"
#include "client/client.h"
#include "tests/process/filled.h"

namespace gyre::test {
namespace {

namespace fs = std::filesystem;

fs::path data_file(const Peer& peer) { return peer.directory() / "store/data.mdb"; }

fs::path newest_segment(const Peer& peer) {
  fs::path newest;
  for (const auto& file : fs::directory_iterator(peer.directory() / "store/log")) {
    if (file.path().extension() == ".open") newest = std::max(newest, file.path());
  }
  return newest;
}

void change_byte(const fs::path& path, size_t offset) {
  const char changed = static_cast<char>(cli::read_file(path).at(offset) ^ 1);
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary)
      .seekp(static_cast<std::streamoff>(offset))
      .put(changed);
}

// Stale pages may hold the text too, so this changes each place that has it.
void change_text(const fs::path& path, const std::string& text) {
  const std::string bytes = cli::read_file(path);
  for (size_t at = 0; (at = bytes.find(text, at)) != std::string::npos; ++at) change_byte(path, at);
}

void halve(const fs::path& path) { fs::resize_file(path, fs::file_size(path) / 2); }

// Every write to a file then fails, as on a full disk.
void set_disk_full(const Peer& peer, bool full) {
  const rlimit limit{.rlim_cur = full ? 0 : RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
  REQUIRE(prlimit(peer.job().child.pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
}

std::string id_of(const Peer& peer) { return peer.status().find(peer.address())->id; }

// Until `old_id` is gone, and every running peer has every key. Meanwhile `peer` gives no wrong answer.
void await_rebuild(Filled& cluster, const Peer& peer, const std::string& old_id) {
  const std::string& key = cluster.keys.back();
  eventually("its old self is gone", [&] {
    REQUIRE(peer.runs());
    const Ran get = peer.run({"get", key, "--timeout", "200ms"});
    REQUIRE((get.code == 3 || get.out == value_for(key)));
    return !mentions(cluster[0].must({"status", "--json"}), old_id);
  });
  cluster.check_whole();
  cluster[0].must({"verify"});
}

TEST_CASE("a peer whose store is damaged says so, takes a new id and is rebuilt") {
  Filled cluster(3);
  Peer& peer = cluster[2];
  const std::string value = value_for(cluster.keys.back());
  const std::vector<std::pair<std::string, std::function<void()>>> harms = {
      {"the data file is truncated", [&] { halve(data_file(peer)); }},
      {"the data file is emptied", [&] { fs::resize_file(data_file(peer), 0); }},
      {"a byte of the data file is changed", [&] { change_text(data_file(peer), value); }},
      {"the log is truncated", [&] { halve(newest_segment(peer)); }},
      {"the log is emptied", [&] { fs::resize_file(newest_segment(peer), 0); }},
      {"a byte of the log is changed", [&] { change_byte(newest_segment(peer), 26); }}};
  for (const auto& harm : harms) {
    INFO(harm.first);
    const std::string id = id_of(peer);
    eventually("it has checkpointed", [&] { return mentions(cli::read_file(data_file(peer)), value); });
    peer.kill();
    harm.second();
    peer.start();
    await_rebuild(cluster, peer, id);
    CHECK_MENTIONS(peer.log(), "damaged");
  }
}

TEST_CASE("a peer whose directory is put back, wiped or replaced is rebuilt under a new id") {
  Filled cluster(3);
  Peer& peer = cluster[2];
  std::string id = id_of(peer);

  INFO("an older copy is put back");
  peer.kill();
  fs::copy(peer.directory(), cluster.path() / "copy", fs::copy_options::recursive);
  peer.start();
  cluster.settle();
  // Only the first peer and the one that will forget it have this write.
  cluster[1].kill();
  cluster.keys.emplace_back("since the copy");
  store_all(peer, {cluster.keys.back()});
  peer.kill();
  fs::remove_all(peer.directory());
  fs::rename(cluster.path() / "copy", peer.directory());
  cluster[1].start();
  peer.start();
  await_rebuild(cluster, peer, id);
  CHECK_MENTIONS(peer.log(), "older copy");

  INFO("the directory is wiped");
  id = id_of(peer);
  peer.kill();
  fs::remove_all(peer.directory());
  peer.start({"--join", cluster[0].address()});
  await_rebuild(cluster, peer, id);
  CHECK_MENTIONS(peer.log(), "place of");

  INFO("another machine takes its place");
  id = id_of(peer);
  peer.kill();
  await_rebuild(cluster, cluster.add({"--replace", peer.address()}), id);
}

TEST_CASE("full disks give clear errors and no false acknowledgement, and writing resumes by itself") {
  Filled cluster(3);
  const auto store = [&](const char* key, const Peer& through) {
    store_all(through, {cluster.keys.emplace_back(key)});
  };

  INFO("one disk is full");
  set_disk_full(cluster[2], true);
  store("missed by one", cluster[2]);
  eventually("`status` shows the fault",
             [&] { return !cluster[0].status().find(cluster[2].address())->disk_fault.empty(); });
  CHECK_MENTIONS(cluster[0].must({"status"}), "disk");
  const Ran verify = cluster[0].run({"verify"});
  CHECK(verify.code == 7);
  CHECK_MENTIONS(verify.out, "missed by one");
  const Ran repair = cluster[0].run({"repair"});
  CHECK(repair.code == 3);
  CHECK_MENTIONS(repair.out, "disk");

  INFO("two are full, and a peer joins");
  set_disk_full(cluster[1], true);
  for (const Peer* peer : cluster.running()) {
    const Ran put = peer->run({"put", "refused", "v", "--timeout", "1s"});
    CHECK((put.code == 3 || put.code == 4));
    CHECK_MENTIONS(put.err, "disk");
    check_all(*peer, cluster.keys);
  }
  cluster.add();

  INFO("there is room again");
  for (const size_t index : {1, 2}) set_disk_full(cluster[index], false);
  eventually("all take writes",
             [&] { return cluster[1].run({"delete", "refused", "--consistency", "all"}).code == 0; });
  store("afterwards", cluster[2]);
  cluster.check_whole();
  cluster[0].must({"verify"});

  const std::string id = id_of(cluster[2]);
  for (const size_t index : {0, 1, 2, 3}) cluster[index].kill();
  for (const size_t index : {0, 1, 2, 3}) cluster[index].start();
  cluster.check_whole();
  CHECK(id_of(cluster[2]) == id);
}

constexpr size_t kLargeValues = 128;
constexpr size_t kLargeValueBytes = 256 * kKiB;

// Returns once the peer's data file has them all.
void store_large_values(const Peer& peer, const std::string& mark) {
  Client client({peer.address()});
  const std::string value = mark + std::string(kLargeValueBytes, 'v');
  for (const std::string& key : numbered_keys(kLargeValues))
    REQUIRE(client.put("large " + key, value, {.timeout = 1min}).outcome == Outcome::done);
  eventually("it has checkpointed", [&] {
    const std::string bytes = cli::read_file(data_file(peer));
    size_t found = 0;
    for (size_t at = 0; (at = bytes.find(mark, at)) != std::string::npos; ++at) ++found;
    return found >= kLargeValues;
  });
}

TEST_CASE("`compact` waits for the purge, and gives back the space of deleted records while writes go on") {
  Filled cluster(3);
  store_large_values(cluster[0], "doomed");
  Client client({cluster[0].address()});
  for (const std::string& key : numbered_keys(kLargeValues))
    REQUIRE(client.erase("large " + key, {.timeout = 1min}).outcome == Outcome::done);

  Job& compact = cluster.start({"compact", "--json", "--node", cluster[1].address()});
  eventually("it ends", [&] {
    store_all(cluster[2], {cluster.keys.emplace_back(fmt::format("meanwhile {}", cluster.keys.size()))});
    return compact.child.exit_code().has_value();
  });
  const Ran ran = compact.finish();
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
  CHECK(field(ran.out, "/unpurged_tombstones") == "0");
  CHECK(std::stoull(field(ran.out, "/bytes_freed")) > kLargeValues * kLargeValueBytes / 2);
  for (const Peer* peer : cluster.running()) CHECK(fs::file_size(data_file(*peer)) < 2 * kMiB);

  INFO("one peer is down, and one has a full disk");
  const std::string id = id_of(cluster[2]);
  cluster[2].kill();
  set_disk_full(cluster[1], true);
  const Ran hindered = cluster[0].run({"compact", "--now"});
  CHECK(hindered.code != 0);
  CHECK_MENTIONS(hindered.out, cluster[1].address() + "  not compacted");
  CHECK_MENTIONS(hindered.out, "on 1 peer.");
  CHECK_MENTIONS(hindered.err, "2 peers were not compacted");
  set_disk_full(cluster[1], false);
  cluster[2].start();
  cluster.check_whole();
  CHECK(id_of(cluster[2]) == id);
}

// It may get through before it is caught, and is then begun again.
Job& stop_a_backup_midway(Cluster& cluster, const fs::path& directory) {
  while (true) {
    fs::remove_all(directory);
    Job& backup = cluster.start({"backup", directory, "--node", cluster[0].address(), "--timeout", "10m"});
    const auto has_saved_some = [&] {
      std::error_code missing;
      return std::ranges::any_of(fs::directory_iterator(directory, missing),
                                 [&](const auto& file) { return file.file_size(missing) > kMiB; });
    };
    eventually("it has saved some", [&] { return backup.child.exit_code() || has_saved_some(); });
    if (!backup.child.exit_code()) backup.child.signal(SIGSTOP);
    REQUIRE(backup.child.exit_code().value_or(0) == 0);
    if (!fs::exists(directory / "manifest.json")) return backup;
    backup.child.kill();
  }
}

TEST_CASE(
    "the data file stays bounded while a scan, a backup and a transfer stall and keys are overwritten") {
  Cluster cluster(1, {"--replicas", "1", "--transfer-rate", "1KB"});
  const Peer& peer = cluster[0];
  store_large_values(peer, "first version");
  const uintmax_t at_first = fs::file_size(data_file(peer));

  const Peer& joiner = cluster.add();
  const auto is_joining = [&] {
    const Seen seen = peer.status();
    return seen.find(joiner.address()) != nullptr && seen.find(joiner.address())->role == "joining";
  };
  eventually("the transfer has begun",
             [&] { return is_joining() && joiner.status().total(&Member::records) > kLargeValues; });
  Job& backup = stop_a_backup_midway(cluster, cluster.path() / "backup");
  size_t scanned = 0;
  const Reply scan = Client({peer.address()})
                         .scan({},
                               [&](Entry&&) {
                                 // If any of the three kept old pages from being reused, each round would add
                                 // the file's first size.
                                 for (int round = 0; scanned == 0 && round < 3; ++round)
                                   store_large_values(peer, fmt::format("version {}", round));
                                 ++scanned;
                                 return true;
                               },
                               {.timeout = 1min});
  CHECK(is_joining());
  CHECK(fs::file_size(data_file(peer)) < at_first * 5 / 2);

  CHECK(scan.outcome == Outcome::done);
  CHECK(scanned == kLargeValues);
  backup.child.signal(SIGCONT);
  CHECK(backup.finish().code == 0);
  peer.must({"settings", "--transfer-rate", "400MB"});
  cluster.settle_with(kLargeValues);
}

}  // namespace
}  // namespace gyre::test
