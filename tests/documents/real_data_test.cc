// Debian's unicode-data and iso-codes go into Gyre and into SQLite, each by its own reader, and the answers
// must be the same.
#include <fmt/format.h>

#include "tests/documents/answers.h"

namespace gyre::test {
namespace {

class Oracle {
 public:
  Oracle(Sandbox& sandbox, const std::string& load) : sandbox_(sandbox) { run(load); }

  Words ask(const std::string& query) const {
    Words rows = run(query + ';');
    REQUIRE_MESSAGE(!rows.empty(), query);
    return rows;
  }

 private:
  Words run(const std::string& script) const {
    sandbox_.write("script.sql", script);
    const Ran ran = sandbox_.shell("sqlite3 -bail -nullvalue null oracle.db < script.sql");
    REQUIRE_MESSAGE(ran.code == 0, ran.err);
    return lines_of(ran.out);
  }

  Sandbox& sandbox_;
};

struct Question {
  Words options;
  std::string sql;  // What follows WHERE. With an ORDER BY, the order counts.
};

// Asks each question through one peer, and again a page at a time through all of them.
void check_answers(Cluster& cluster, const Oracle& oracle, const std::string& table, const std::string& id,
                   const std::string& pointer, const std::vector<Question>& questions) {
  for (const Question& question : questions) {
    CAPTURE(question.sql);
    const auto arranged = [&](Words ids) {
      return mentions(question.sql, "ORDER BY") ? ids : in_order(std::move(ids));
    };
    const Words expected =
        arranged(oracle.ask(fmt::format("SELECT {} FROM {} WHERE {}", id, table, question.sql)));
    const Words command = question.options + Words{"--table", table};
    CHECK(arranged(column(cluster[0].must(command), {pointer})) == expected);
    CHECK(arranged(column(page_by_page(cluster, command, expected.size() / 3 + 1), {pointer})) == expected);
  }
}

std::string plan_for(const Peer& peer, const Words& query) {
  return column(peer.must(query + Words{"--explain", "--json"}), {"/access", "/index"}).at(0);
}

// The file has no header, and its code points are in hexadecimal. Each line gets its own in decimal too.
std::string characters_csv() {
  std::string csv =
      "point;code;name;category;combining;bidi;decomposition;decimal;digit;value;mirrored;old;comment;upper;"
      "lower;title\n";
  for (const std::string& line : lines_of(cli::read_file("/usr/share/unicode/UnicodeData.txt")))
    csv += fmt::format("{};{}\n", std::stoi(line, nullptr, 16), line);
  return csv;
}

TEST_CASE("scans, queries and aggregates of Unicode's characters give SQLite's answers") {
  Cluster cluster(4);
  cluster.write("characters.csv", characters_csv());
  const Oracle oracle(cluster, R"(
CREATE TABLE characters(point INT, code TEXT, name, category, combining INT, bidi, decomposition, decimal,
                        digit INT, value, mirrored, old, comment, upper TEXT, lower, title);
.import --csv --skip 1 '|tr ";," ",_" < characters.csv' characters
UPDATE characters SET name = replace(name, '_', ','), digit = nullif(digit, ''), upper = nullif(upper, '');)");
  const Words table = {"--table", "characters"};
  cluster[0].must({"table", "create", "characters", "--sort-key", "number"});
  const std::string imported =
      cluster[1].must(Words{"import", "characters.csv", "--key-field", "category", "--sort-field", "point",
                            "--text-fields", "code,upper", "--json"} +
                      table);
  CHECK(Words{field(imported, "/imported")} == oracle.ask("SELECT count(*) FROM characters"));

  const auto check = [&](const std::vector<Question>& questions) {
    check_answers(cluster, oracle, "characters", "point", "/sort", questions);
  };
  check({{{"scan", "Lu", "--from", "90", "--to", "1040"},
          "category = 'Lu' AND point >= 90 AND point < 1040 ORDER BY point"},
         {{"scan", "Nd", "--to", "70000", "--reverse"},
          "category = 'Nd' AND point < 70000 ORDER BY point DESC"},
         {{"scan", "--prefix", "Z"}, "category GLOB 'Z*'"}});

  const std::vector<Question> questions = {
      {{"query", "--where", "bidi=AN"}, "bidi = 'AN'"},
      {{"query", "--where", "combining>=10", "--where", "combining<220", "--where", "name^=HEBREW"},
       "combining >= 10 AND combining < 220 AND name GLOB 'HEBREW*'"},
      {{"query", "--key", "Mn", "--from", "800", "--where", "combining>230"},
       "category = 'Mn' AND point >= 800 AND combining > 230 ORDER BY point"},
      {{"query", "--where", "name^=GREEK SMALL", "--order-by", "name", "--reverse"},
       "name GLOB 'GREEK SMALL*' ORDER BY name DESC"},
  };
  const auto check_aggregates = [&] {
    const Words figures = {"/group", "/count", "/sum", "/min", "/max"};
    CHECK(column(cluster[2].must(Words{"aggregate", "--group-by", "bidi", "--sum", "digit", "--min", "name",
                                       "--max", "point"} +
                                 table),
                 figures) == oracle.ask("SELECT bidi, count(*), sum(digit), min(name), max(point) FROM "
                                        "characters GROUP BY 1 ORDER BY 1"));
    CHECK(
        column(cluster[3].must(Words{"aggregate", "--where", "combining>200", "--group-by", "combining"} +
                               table),
               {"/group", "/count"}) ==
        oracle.ask("SELECT combining, count(*) FROM characters WHERE combining > 200 GROUP BY 1 ORDER BY 1"));
    CHECK(
        std::stod(field(
            cluster[0].must(Words{"aggregate", "--key", "Mn", "--to", "2000", "--avg", "combining"} + table),
            "/avg")) ==
        doctest::Approx(
            std::stod(oracle.ask(
                "SELECT avg(combining) FROM characters WHERE category = 'Mn' AND point < 2000")[0]))
            .epsilon(1e-12));
  };
  CHECK(plan_for(cluster[0], questions[0].options + table) == "table|");
  check(questions);
  check_aggregates();

  for (const char* name : {"bidi", "combining", "name"})
    cluster[0].must(Words{"index", "create", name, "--field", name} + table);
  CHECK(plan_for(cluster[0], questions[0].options + table) == "local_index|bidi");
  check(questions);
  check_aggregates();
}

TEST_CASE("queries of ISO's subdivisions give SQLite's answers with no index, a local one and a global one") {
  const std::string file = "/usr/share/iso-codes/json/iso_3166-2.json";
  Cluster cluster(4);
  const Oracle oracle(cluster, fmt::format(R"(
CREATE TABLE places AS
SELECT value ->> 'code' AS code, value ->> 'name' AS name, value ->> 'type' AS type, value ->> 'parent' AS parent
FROM json_each(readfile('{}'), '$."3166-2"');)",
                                           file));
  const Words table = {"--table", "places"};
  cluster[0].must({"table", "create", "places"});
  cluster[0].must(Words{"import", file, "--key-field", "code"} + table);

  const std::vector<Question> questions = {
      {{"query", "--where", "type=Canton"}, "type = 'Canton'"},
      {{"query", "--where", "type=Region", "--where", "name>=É"}, "type = 'Region' AND name >= 'É'"},
      {{"query", "--where", "type^=Auto", "--where", "type!=Autonomous region"},
       "type GLOB 'Auto*' AND type != 'Autonomous region'"},
      {{"query", "--where", "parent=01"}, "parent = '01'"},
      {{"query", "--where", "parent=10", "--order-by", "code"}, "parent = '10' ORDER BY code"},
      {{"query", "--where", "type=State", "--from", "DE", "--to", "US-M"},
       "type = 'State' AND code >= 'DE' AND code < 'US-M'"},
  };
  const auto check = [&](const std::string& plan) {
    CAPTURE(plan);
    CHECK(plan_for(cluster[1], questions[0].options + table) == plan);
    check_answers(cluster, oracle, "places", "code", "/key", questions);
    CHECK(
        column(cluster[2].must(
                   Words{"aggregate", "--where", "type=Province", "--group-by", "parent", "--max", "name"} +
                   table),
               {"/group", "/count", "/max"}) ==
        oracle.ask(
            "SELECT parent, count(*), max(name) FROM places WHERE type = 'Province' GROUP BY 1 ORDER BY 1"));
  };
  check("table|");
  for (const bool global : {false, true}) {
    for (const char* name : {"type", "parent"})
      cluster[3].must(Words{"index", "create", name, "--field", name} + table +
                      (global ? Words{"--global"} : Words{}));
    check(global ? "global_index|type" : "local_index|type");
    CHECK(column(cluster[0].must(Words{"index", "list", "--json"} + table), {"/name", "/lacking"}) ==
          oracle.ask("SELECT 'type', sum(type IS NULL) FROM places UNION ALL SELECT 'parent', sum(parent IS "
                     "NULL) FROM places"));
    for (const char* name : {"type", "parent"}) cluster[3].must(Words{"index", "drop", name} + table);
  }
}

}  // namespace
}  // namespace gyre::test
