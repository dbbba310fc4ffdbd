#include <csignal>
#include <filesystem>
#include <thread>

#include "cli/backup/manifest.h"
#include "client/clock.h"
#include "tests/backup/samples.h"

namespace gyre::test {
namespace {

namespace fs = std::filesystem;

std::string take_backup(Cluster& cluster, const std::string& name = "saved") {
  const fs::path directory = cluster.path() / name;
  cluster[0].must({"backup", directory});
  return directory;
}

Words siblings_of(const Peer& peer, const std::string& key) {
  Words siblings = std::get<Entry>(ask(peer, {Get{key}, "carts"}).result).siblings;
  std::ranges::sort(siblings);
  return siblings;
}

void put_siblings(const Peer& peer, const std::string& key, const Words& values) {
  for (const std::string& value : values) ask(peer, {Put{key, value}, "carts"});
}

// Lets the job run a moment at a time until it has begun, and kills the peer while it stands still.
Ran kill_in_the_middle_of(Job& job, Peer& victim, const std::function<bool()>& begun) {
  eventually("the work has begun", [&] {
    ::kill(job.child.pid(), SIGCONT);
    std::this_thread::sleep_for(2ms);
    ::kill(job.child.pid(), SIGSTOP);
    return begun();
  });
  victim.kill();
  ::kill(job.child.pid(), SIGCONT);
  return job.finish();
}

TEST_CASE(
    "a backup restores every table, index, spread, expiry time and sibling, in a cluster of another size") {
  Cluster from(3);
  make_sample_tables(from[0]);
  make_sample_indexes(from[0]);
  write_samples(from[0], "one");
  ask(from[0], {PinKeys{{"one-plain"}, {std::get<Status>(ask(from[0], {Inspect{}}).result).self}}});
  const fs::path directory = from.path() / "backups/monday";
  const std::string saved = from[1].must({"backup", directory, "--json"});
  CHECK(field(saved, "/tables") == "5");
  CHECK(field(saved, "/records") == "16");
  CHECK(fs::status(directory).permissions() == fs::perms::owner_all);
  for (const auto& file : fs::directory_iterator(directory))
    CHECK(file.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_MENTIONS(cli::read_file(directory / "manifest.json"), from[0].address());
  CHECK(field(from.run({"restore", directory, "--check", "--json"}).out, "/records") == "16");

  Cluster to(1);
  const std::string restored = to[0].must({"restore", directory});
  CHECK_MENTIONS(restored, "Restored 16 records into 5 tables.");
  CHECK_MENTIONS(restored, "1 key was pinned");
  const std::string contents = contents_of(from[0]);
  CHECK(contents_of(to[0]) == contents);
  CHECK_MENTIONS(contents, "carts value one/ = eggs expires=4102444800000001\n");
  CHECK_MENTIONS(contents,
                 "orders index by-price field=price global=true ordered=true finds aone,done,pone,xone\n");

  CHECK(field(to[0].must({"restore", directory, "--keep-existing", "--json"}), "/kept") == "16");
  CHECK(field(to[0].must({"restore", directory, "--overwrite", "--json"}), "/restored") == "16");
  CHECK(contents_of(to[0]) == contents);
}

TEST_CASE("a restore changes what is there only when it is asked to") {
  Cluster cluster(1);
  Peer& peer = cluster[0];
  peer.must({"table", "create", "carts", "--conflicts", "keep"});
  for (const char* key : {"changed", "lost"}) ask(peer, {Put{key, "old"}});
  for (const char* key : {"changed", "half", "doubled", "lost"}) put_siblings(peer, key, {"a", "b"});
  const std::string directory = take_backup(cluster);

  ask(peer, {Put{"changed", "new"}});
  ask(peer, {Put{"added", "new"}});
  ask(peer, {Delete{"lost"}});
  for (const char* key : {"changed", "half", "lost"}) ask(peer, {Delete{key}, "carts"});
  put_siblings(peer, "changed", {"c"});
  put_siblings(peer, "half", {"b"});
  put_siblings(peer, "doubled", {"a"});

  const std::string before = contents_of(peer);
  const Ran refused = peer.run({"restore", directory});
  CHECK(refused.code == 5);
  CHECK_MENTIONS(refused.err, "there are records in 'default' and 'carts' already");
  CHECK(peer.run({"restore", directory, "--overwrite", "--keep-existing"}).code == 2);
  CHECK(contents_of(peer) == before);

  const std::string kept = peer.must({"restore", directory, "--keep-existing", "--json"});
  CHECK(field(kept, "/kept") == "4");
  CHECK(field(kept, "/short") == "1");
  CHECK(peer.must({"get", "changed"}) == "new");
  CHECK(peer.must({"get", "lost"}) == "old");
  CHECK(siblings_of(peer, "changed") == Words{"c"});
  CHECK(siblings_of(peer, "half") == Words{"b"});
  CHECK(siblings_of(peer, "doubled") == Words{"a", "a", "b"});
  CHECK(siblings_of(peer, "lost") == Words{"a", "b"});
  CHECK_MENTIONS(peer.must({"restore", directory, "--keep-existing"}), "1 of them has only some");

  peer.must({"restore", directory, "--overwrite"});
  CHECK(peer.must({"get", "changed"}) == "old");
  CHECK(peer.must({"get", "added"}) == "new");
  for (const char* key : {"changed", "half", "doubled"}) CHECK(siblings_of(peer, key) == Words{"a", "b"});
}

TEST_CASE("a table or an index with other options stops a restore, unless the table gets another name") {
  Cluster cluster(1);
  Peer& peer = cluster[0];
  peer.must({"table", "create", "notes"});
  peer.must({"index", "create", "by", "--field", "a", "--table", "notes"});
  peer.must({"put", "k", "v", "--table", "notes"});
  peer.must({"put", "k", "v"});
  const std::string directory = take_backup(cluster);
  CHECK(field(peer.must({"backup", "one", "--table", "default", "--json"}), "/tables") == "1");
  peer.must({"delete", "k"});
  const auto refusal = [&] {
    const Ran ran = peer.run({"restore", directory, "--overwrite"});
    CHECK(ran.code == 5);
    return ran.err;
  };

  peer.must({"index", "drop", "by", "--table", "notes"});
  peer.must({"index", "create", "by", "--field", "b", "--table", "notes"});
  CHECK_MENTIONS(refusal(), "has an index 'by', with other options");
  peer.must({"table", "drop", "notes"});
  peer.must({"table", "create", "notes", "--ttl", "1h"});
  CHECK_MENTIONS(refusal(), "the table 'notes' exists, with another --ttl");

  CHECK_MENTIONS(peer.run({"restore", directory, "--table", "nots"}).err, "only default and notes");
  CHECK(peer.run({"restore", directory, "--as", "old"}).code == 2);
  CHECK(
      cluster.run({"--table", "notes", "restore", directory, "--as", "old", "--node", peer.address()}).code ==
      0);
  CHECK(peer.must({"get", "k", "--table", "old"}) == "v");
  CHECK(peer.run({"get", "k"}).code == 1);
}

TEST_CASE("on a secured cluster, a token for reading can back up, and cannot restore") {
  Cluster cluster(0);
  cluster.secure();
  cluster.reserve().start();
  cluster.settle();
  Peer& peer = cluster[0];
  peer.must({"put", "k", "v"});
  cluster.write("reader", peer.must({"token", "create", "reader", "--role", "read"}));

  peer.must({"backup", "saved", "--token-file", "reader"});
  CHECK(peer.run({"restore", "saved", "--table", "default", "--as", "copy", "--token-file", "reader"}).code ==
        6);
  peer.must({"restore", "saved", "--table", "default", "--as", "copy"});
  CHECK(peer.must({"get", "k", "--table", "copy"}) == "v");
}

TEST_CASE("a value that has expired since the backup neither comes back nor replaces another") {
  Cluster cluster(1);
  Peer& peer = cluster[0];
  std::string directory;
  // However slow the machine is, some ttl outlasts the backup.
  for (Duration ttl = 500ms; directory.empty(); ttl *= 2) {
    ask(peer, {Put{"brief", "old", ttl}});
    const std::string name = std::to_string(ttl.count());
    if (field(peer.must({"backup", name, "--json"}), "/records") == "1") directory = name;
  }
  eventually("it has expired", [&] { return peer.run({"get", "brief"}).code == 1; });
  peer.must({"put", "brief", "new"});
  CHECK(field(peer.must({"restore", directory, "--overwrite", "--json"}), "/expired") == "1");
  CHECK(peer.must({"get", "brief"}) == "new");
}

TEST_CASE("a key with more siblings than a write may leave is restored up to the limit, and reported") {
  Cluster cluster(1);
  Peer& peer = cluster[0];
  peer.must({"table", "create", "carts", "--conflicts", "keep"});
  const fs::path directory = take_backup(cluster);

  Entry crowded{.key = "crowded", .sibling_expiries = std::vector(kMaxSiblings + 1, kNeverExpires)};
  while (crowded.siblings.size() <= kMaxSiblings)
    crowded.siblings.push_back(std::to_string(crowded.siblings.size()));
  cli::backup::Manifest manifest = cli::backup::read_manifest(directory);
  cli::backup::SavedTable& carts = manifest.tables.at(1);
  fs::remove(directory / carts.file);
  cli::backup::RecordWriter file(directory / carts.file);
  file.add(crowded);
  file.add({.key = "plain", .siblings = {"a"}, .sibling_expiries = {kNeverExpires}});
  carts.fingerprint = file.finish();
  cli::backup::write_manifest(directory, manifest);

  const Ran restored = peer.run({"restore", directory});
  CHECK(restored.code == 7);
  CHECK_MENTIONS(restored.err, "1 record was not wholly restored, first the key 'crowded'");
  CHECK(siblings_of(peer, "crowded").size() == kMaxSiblings);
  CHECK(siblings_of(peer, "plain") == Words{"a"});
}

TEST_CASE("a backup holds a write that was acknowledged with one copy, and warns when it cannot be sure") {
  constexpr std::string_view kWarning = "may lack writes that were made at --consistency one";
  Cluster cluster(3, {"--evict-after", "1h"});
  cluster[2].kill();
  const Ran doubtful = cluster[0].run({"backup", "doubtful"});
  CHECK(doubtful.code == 0);
  CHECK_MENTIONS(doubtful.err, kWarning);

  cluster[1].kill();
  cluster[0].must({"put", "k", "v", "--consistency", "one"});
  for (const size_t index : {1, 2}) cluster[index].start();
  eventually("a backup is sure", [&] {
    fs::remove_all(cluster.path() / "sure");
    const Ran ran = cluster[1].run({"backup", "sure", "--json"});
    const bool sure = ran.code == 0 && !mentions(ran.err, kWarning);
    if (sure) CHECK(field(ran.out, "/records") == "1");
    return sure;
  });
}

TEST_CASE("a backup that cannot be made leaves its directory as it was") {
  Cluster cluster(3);
  ask(cluster[0], {Put{"large", std::string(100'000, 'v')}});
  const std::string node = " --node " + cluster[0].address();

  const Ran occupied = cluster.shell("mkdir used && echo mine >used/.note && gyre backup used" + node);
  CHECK(occupied.code == 2);
  CHECK_MENTIONS(occupied.err, "used is not empty");
  CHECK(cluster.shell("ls -A used").out == ".note\n");
  CHECK_MENTIONS(cluster[0].run({"backup", "used/.note"}).err, "is not a directory");

  const Ran full = cluster.shell("trap '' XFSZ; ulimit -f 16; gyre backup small" + node);
  CHECK(full.code == 7);
  CHECK_MENTIONS(full.err, "small/1-default.records: cannot write: File too large\nNo backup was made.");
  CHECK(fs::is_empty(cluster.path() / "small"));

  cluster[1].kill();
  cluster[2].kill();
  CHECK(cluster[0].run({"backup", "small", "--timeout", "300ms"}).code == 3);
  CHECK(fs::is_empty(cluster.path() / "small"));
}

TEST_CASE("a backup and a restore each ride out the death of the peer that they were given") {
  Cluster from(3);
  from[0].must({"table", "create", "carts", "--conflicts", "keep"});
  std::vector<Request> puts;
  puts.reserve(3000);
  for (int number = 0; number < 3000; ++number) {
    puts.push_back({Put{std::to_string(number / 2), std::to_string(number) + std::string(2000, 'v')}, "carts",
                    Consistency::quorum, 60s});
  }
  for (const Reply& reply : Client({from[0].address()}).batch(puts)) REQUIRE(reply.outcome == Outcome::done);

  const fs::path file = from.path() / "saved/2-carts.records";
  const Ran saved =
      kill_in_the_middle_of(from.start({"backup", "saved", "--node", from[0].address()}), from[0],
                            [&] { return fs::exists(file) && fs::file_size(file) > 0; });
  REQUIRE_MESSAGE(saved.code == 0, saved.err);

  Cluster to(3);
  const Ran restored =
      kill_in_the_middle_of(to.start({"restore", file.parent_path(), "--node", to[0].address()}), to[0],
                            [&] { return to[1].status().total(&Member::records) > 0; });
  REQUIRE_MESSAGE(restored.code == 0, restored.err);
  const std::string contents = contents_of(to[1]);
  CHECK(lines_of(contents).size() == 3002);
  CHECK((contents == contents_of(from[1])));
}

}  // namespace
}  // namespace gyre::test
