// Disks that are lost, damaged, put back or full. The clusters have three peers, so that none is to spare.
#include <algorithm>
#include <fstream>

#include <sys/resource.h>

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

}  // namespace
}  // namespace gyre::test
