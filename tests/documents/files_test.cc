#include "tests/documents/answers.h"

namespace gyre::test {
namespace {

// All but the versions.
Words contents(const Peer& peer, const std::string& table) {
  return in_order(
      column(peer.must({"export", "--table", table}),
             {"/key", "/key_base64", "/sort", "/sort_base64", "/value", "/value_base64", "/expires"}));
}

Ran copy_table(Cluster& cluster, const std::string& from, const std::string& to) {
  return cluster.shell(
      fmt::format("gyre export --node {0} --table {1} | gyre import - --node {0} --table {2}",
                  cluster[0].address(), from, to));
}

TEST_CASE("export and then import reproduce a table") {
  Cluster cluster(3);
  const Peer& peer = cluster[0];
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);

  for (const auto& [type, sorts] : {std::pair<std::string, Words>{"string", {"", "\xfe", "12", "é"}},
                                    {"number", {"-0.5", "9007199254740993", "9007199254740992", "1e60"}}}) {
    const Words table = {"--table", type};
    peer.must({"table", "create", type, "--sort-key", type});
    peer.must({"table", "create", type + ".copy", "--sort-key", type, "--ttl", "1h"});
    peer.must(Words{"put", "\xff\x01", "--sort", sorts[0]} + table, every_byte);
    peer.must(Words{"put", "k", "", "--sort", sorts[1], "--ttl", "7d"} + table);
    peer.must(Words{"put", "k", " {\"n\": 19.90}\r\n", "--sort", sorts[2]} + table);
    peer.must(Words{"put", "=😀", "--sort", sorts[3]} + table, std::string(20'000, '\1'));

    CHECK(copy_table(cluster, type, type + ".copy").out ==
          fmt::format("Imported 4 records into the table '{}.copy'.\n", type));
    CHECK(contents(cluster[1], type + ".copy") == contents(cluster[2], type));
    CHECK(peer.must({"get", "\xff\x01", "--sort", sorts[0], "--table", type + ".copy"}) == every_byte);
  }

  for (const char* name : {"carts", "carts.copy"})
    peer.must({"table", "create", name, "--conflicts", "keep"});
  for (const char* item : {"milk", "eggs"}) peer.must({"put", "ann", item, "--table", "carts"});
  CHECK(copy_table(cluster, "carts", "carts.copy").code == 0);
  CHECK(in_order(lines_of(peer.must({"get", "ann", "--table", "carts.copy"}))) == Words{"eggs", "milk"});
  CHECK_MENTIONS(copy_table(cluster, "carts", "default").err, "--conflicts keep");
}

TEST_CASE("an import stops at a bad row, and has stored just what it says") {
  Cluster cluster(1);
  const Peer& peer = cluster[0];
  std::string csv = "id,n\n";
  for (int row = 1; row <= 3000; ++row) csv += fmt::format("{},{}\n", row == 2500 ? 7 : row, row);
  cluster.write("rows.csv", csv);
  const Ran ran = peer.run({"import", "rows.csv"});
  CHECK(ran.code == 2);
  CHECK_MENTIONS(ran.err, "rows.csv, line 2501: the key '7' repeats that of line 8");
  CHECK_MENTIONS(ran.err, "The 2,499 records before that were stored");
  CHECK(column(peer.must({"aggregate", "--max", "n"}), {"/count", "/max"}) == Words{"2499|2499"});
  CHECK(peer.must({"get", "7"}) == R"({"id":7,"n":7})");

  for (const auto& [words, cause] :
       {std::pair<Words, const char*>{{"import", "missing.csv"}, "missing.csv: No such file"},
        {{"import", "."}, "it is a directory"},
        {{"import", "rows.csv", "--table", "none"}, "there is no table 'none'"},
        {{"import", "rows.csv", "--format", "xml"}, "'xml' is none of csv"},
        {{"import", "rows.csv", "--key-field", "code"}, "Nothing was stored"}}) {
    const Ran refused = peer.run(words);
    CHECK(refused.code == 2);
    CHECK_MENTIONS(refused.err, cause);
  }
}

TEST_CASE("an import stores what a slow pipe has given, and says how far it came when the cluster fails") {
  Cluster cluster(1);
  const Ran ran = cluster.shell(fmt::format(R"(
    {{ echo '{{"id":"first"}}'
      until gyre get first --node {0} >/dev/null 2>&1; do sleep 0.05; done
      kill -9 {1}
      while gyre status --node {0} >/dev/null 2>&1; do sleep 0.05; done
      echo '{{"id":"second"}}'
    }} | gyre import - --format jsonl --node {0})",
                                            cluster[0].address(), cluster[0].job().child.pid()));
  // The first write is stored, but its reply may have been lost with the peer.
  CHECK((ran.code == 3 || ran.code == 4));
  CHECK_MENTIONS(ran.err, ran.code == 3 ? "standard input, line 2: " : "standard input, line ");
  CHECK_MENTIONS(ran.err, "Every record before that line was stored");
}

TEST_CASE("exported CSV has no formulas, and can be imported again") {
  Cluster cluster(1);
  const Peer& peer = cluster[0];
  peer.must({"import", "-"}, "key,price,zip,note\n@a,-19.90,01234,=1+1\n");
  const std::string csv = peer.must({"export", "--format", "csv"});
  CHECK(csv ==
        "\"_key\",\"key\",\"price\",\"zip\",\"note\"\r\n\"'@a\",\"'@a\",-19.90,\"'01234\",\"'=1+1\"\r\n");
  peer.must({"table", "create", "copy"});
  peer.must({"import", "-", "--table", "copy"}, csv);
  CHECK(peer.must({"get", "@a", "--table", "copy"}) ==
        R"({"_key":"@a","key":"@a","price":-19.90,"zip":"01234","note":"=1+1"})");
}

}  // namespace
}  // namespace gyre::test
