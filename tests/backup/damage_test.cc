#include <filesystem>
#include <fstream>

#include "cli/backup/manifest.h"
#include "tests/backup/samples.h"

namespace gyre::test {
namespace {

TEST_CASE("a damaged, truncated, unfinished or newer backup is refused by name, before anything is written") {
  Cluster cluster(1);
  Peer& peer = cluster[0];
  peer.must({"table", "create", "last"});
  for (const char* table : {"default", "last"}) {
    for (const char* key : {"a", "b", "c"}) ask(peer, {Put{key, std::string(200'000, table[0])}, table});
  }
  peer.must({"backup", "whole"});
  peer.must({"table", "drop", "last"});
  for (const char* key : {"a", "b", "c"}) peer.must({"delete", key});
  const std::string untouched = contents_of(peer);
  const auto restore_after = [&](const std::string& harm, Words more = {}) {
    REQUIRE(cluster.shell("rm -rf copy && cp -r whole copy && cd copy && " + harm).code == 0);
    more.insert(more.begin(), {"restore", "copy"});
    return peer.run(more);
  };

  for (const auto& [harm, named] : std::vector<std::pair<std::string, std::string>>{
           {"printf x | dd of=2-last.records bs=1 seek=600000 conv=notrunc",
            "copy/2-last.records: is damaged"},
           {"truncate -s -1 2-last.records", "copy/2-last.records: is truncated"},
           {"echo >>2-last.records", "copy/2-last.records: is damaged"},
           {"rm 2-last.records", "copy/2-last.records: cannot open"},
           {"cp 1-default.records 2-last.records", "copy/2-last.records: belongs to another table"},
           {"rm manifest.json", "copy: is an unfinished backup"},
           {"rm *", "copy: is not a backup"},
           {"rm -r ../copy", "copy: cannot list: No such file"},
           {"truncate -s 100 manifest.json", "copy/manifest.json: is truncated"},
           {"sed -i s/latest/keep/ manifest.json", "copy/manifest.json: is damaged: it fails its checksum"},
           {"yes [ | head -n 100000 >manifest.json", "copy/manifest.json: is damaged"},
           {"echo {} >manifest.json", "is not the manifest of a Gyre backup"},
           {"sed -i 's/backup\": 1/backup\": 999/' manifest.json", "a newer Gyre wrote it"},
       }) {
    const Ran ran = restore_after(harm);
    CHECK_MESSAGE(ran.code == 2, std::string(harm));
    CHECK_MENTIONS(ran.err, named);
  }
  CHECK(contents_of(peer) == untouched);

  CHECK(restore_after("sed -i 's/$/\\r/' manifest.json", {"--check"}).code == 0);
  CHECK(restore_after("rm 1-default.records", {"--table", "last"}).code == 0);
  CHECK(peer.must({"get", "c", "--table", "last"}) == std::string(200'000, 'l'));
}

TEST_CASE("no change to one byte of a backup goes unnoticed") {
  using namespace cli::backup;
  const ScratchDirectory directory;
  SavedTable table{{.name = "t", .indexes = {{"i", "f"}}}, record_file_name(1, "t")};
  RecordWriter writer(directory.path() / table.file);
  writer.add({.key = "k", .value = "v", .expires = kYear2100});
  writer.add({.key = "s", .siblings = {"a", "b"}, .sibling_expiries = {kYear2100, kNeverExpires}});
  table.fingerprint = writer.finish();
  write_manifest(directory.path(), {"cluster", kYear2100, {table}});
  const auto is_whole = [&] {
    return attempt([&] {
      const SavedTable read = read_manifest(directory.path()).tables.at(0);
      read_record_file(directory.path() / read.file, read.fingerprint, [](SavedRecord&&) {});
    });
  };

  for (const Path& path : list_directory(directory.path())) {
    const std::string bytes = cli::read_file(path);
    File file(path, File::Mode::write);
    for (size_t at = 0; at < bytes.size(); ++at) {
      file.write(at, std::string(1, static_cast<char>(bytes[at] ^ (1 << at % 8))));
      CHECK_MESSAGE(!is_whole(), path.string(), " at ", at);
      file.write(at, bytes.substr(at, 1));
    }
    CHECK(is_whole());
  }
}

}  // namespace
}  // namespace gyre::test
