// Each folder of tests/fixtures has a peer's directory and a backup as some version of Gyre wrote them, and
// their contents as text. Every later version must find all of that in both.
#include <filesystem>

#include "cli/output.h"
#include "tests/backup/samples.h"

namespace gyre::test {
namespace {

void run_script(Sandbox& sandbox, const std::string& script) {
  const Ran ran = sandbox.shell(script);
  REQUIRE_MESSAGE(ran.code == 0, script, ": ", ran.err);
}

// So that opening the directory needs both LMDB and the log.
void require_both_stores(Sandbox& sandbox) {
  run_script(sandbox, "grep -q 'the value of mapped' data/store/data.mdb");
  run_script(sandbox, "grep -rq 'the value of logged' data/store/log");
  run_script(sandbox, "! grep -q 'the value of logged' data/store/data.mdb");
}

TEST_CASE("the data directory and the backup of every fixture open whole") {
  size_t opened = 0;
  for (const auto& fixture : std::filesystem::directory_iterator(GYRE_FIXTURES)) {
    if (!fixture.is_directory()) continue;
    INFO(fixture.path().string());
    const std::string contents = cli::read_file(fixture.path() / "contents.txt");
    Cluster old(0);
    run_script(old, fmt::format("tar -xJf '{}'", (fixture.path() / "files.tar.xz").string()));
    require_both_stores(old);
    old.reserve().start({"--data", "data"});
    old.settle();
    CHECK(contents_of(old[0]) == contents);
    old[0].must({"verify"});
    CHECK(old[0].must({"incr", "mapped-counter"}) == "43\n");

    Cluster restored(3);
    restored[0].must({"restore", old.path() / "backup"});
    CHECK(contents_of(restored[0]) == contents);
    ++opened;
  }
  CHECK(opened > 0);
}

// Only tests/fixtures/make runs this.
TEST_CASE("make a fixture" * doctest::skip()) {
  Cluster cluster(1, {"--data", "data"});
  Peer& peer = cluster[0];
  make_sample_tables(peer);
  write_samples(peer, "mapped");
  make_sample_indexes(peer);  // A build ends with a checkpoint.
  write_samples(peer, "logged");
  ask(peer, {Delete{"mapped-empty"}});
  peer.must({"backup", "backup"});
  cluster.write("contents.txt", contents_of(peer));
  peer.kill();

  require_both_stores(cluster);
  run_script(cluster,
             fmt::format("tar -cJf '{0}/files.tar.xz' --owner=0 --group=0 --numeric-owner --sort=name "
                         "data backup && cp contents.txt '{0}'",
                         cli::variable("FIXTURE")));
}

}  // namespace
}  // namespace gyre::test
