#include "cli/audit.h"
#include "cli/failure.h"
#include "cli/layout_reports.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "present/json.h"
#include "present/overview.h"
#include "tests/cli/sample.h"

namespace gyre::cli {
namespace {

TEST_CASE("legible text keeps its layout and loses its control characters") {
  CHECK(legible("{\"a\":\t\"é\\n\"}\n") == "{\"a\":\t\"é\\n\"}\n");
  CHECK(legible("\x1b[2J\r\x7f\xff") == R"(\x1b[2J\r\x7f\xff)");
  CHECK(legible("\xc2\x9b") == R"(\x9b)");
}

TEST_CASE("JSON is ASCII, and carries bytes that are not UTF-8 as Base64") {
  CHECK(entry_json("é", {.value = "\x1b\x7f\xc2\x9b"}) ==
        R"({"key":"\u00e9","value":"\u001b\u007f\u009b","version":"0-0-0-0"})"
        "\n");
  CHECK_MENTIONS(entry_json("\xff", {.value = std::string(1, '\0')}),
                 R"("key_base64":"/w==","value":"\u0000")");
  for (const char* bad : {"\xc0\x80", "\xed\xa0\x80", "\xed\xb0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    CHECK_MENTIONS(entry_json("k", {.value = bad}), "value_base64");
  }
}

TEST_CASE("JSON has the expiry in UTC, and all siblings in one encoding") {
  CHECK_MENTIONS(entry_json("k", {.expires = WallTime(86'401'020ms)}),
                 R"("expires":"1970-01-02T00:00:01.020Z")");
  CHECK_MENTIONS(entry_json("k", {.value = "a", .siblings = {"a", "b"}}), R"("siblings":["a","b"])");
  CHECK_MENTIONS(entry_json("k", {.value = "a", .siblings = {"a", "\xff"}}),
                 R"("siblings_base64":["YQ==","/w=="])");
}

Outcome verdict(const AuditSummary& summary) {
  try {
    summary.require_agreement();
    return Outcome::done;
  } catch (const Failure& failure) {
    return failure.outcome;
  }
}

TEST_CASE("an audit succeeds only if every replica took part, and no difference is left") {
  AuditSummary summary;
  summary.add("a:1", {.result = Findings{.records = 1000}});
  CHECK(verdict(summary) == Outcome::done);

  summary.add("b:2", {.result = Findings{.records = 500, .unreachable = {"c:3"}}});
  CHECK(verdict(summary) == Outcome::unavailable);
  CHECK_MENTIONS(audit_report(summary), "c:3 was left out: b:2 could not");

  summary.add("c:3", {.result = Findings{.differences = 2, .examples = {{"carts", "\xff"}}}});
  CHECK(verdict(summary) == Outcome::failed);
  CHECK_MENTIONS(audit_report(summary), "1,500 records on 3 peers, and found 2 differences");
  CHECK_MENTIONS(audit_json(summary),
                 R"("examples":[{"table":"carts","key_base64":"/w=="}],"unreachable":["c:3"])");

  summary.repair = true;
  CHECK(verdict(summary) == Outcome::unavailable);
  summary.unreachable.clear();
  CHECK(verdict(summary) == Outcome::done);
}

TEST_CASE("evicted and lost peers show as leaving") {
  Sample sample(5);
  sample.state.members[0].role = Role::evicted;
  sample.state.members[1].role = Role::lost;
  const std::string json = status_json(sample.status());
  CHECK_MENTIONS(json, R"(7001","state":"alive","role":"leaving")");
  CHECK_MENTIONS(json, R"(7002","state":"alive","role":"leaving")");
  CHECK_MENTIONS(json, R"(7003","state":"alive","role":"member")");
}

TEST_CASE("status shows countdowns, progress and notes") {
  Sample sample(4);
  sample.begin_join(0.405);
  sample.peers[1].liveness = Liveness::dead;
  sample.peers[1].evict_in = 64'200ms;
  sample.notes = {"Mind the \x1b gap."};
  const std::string report = status_report(sample.status());
  for (const char* part :
       {"moving data, 40%", "evicted in 1m05s", "received 40%", "1,234", "Mind the \\x1b gap."}) {
    CHECK_MENTIONS(report, part);
  }
}

TEST_CASE("progress in an earlier move does not count") {
  Sample sample(4);
  sample.begin_join(1);
  ++sample.state.move->since;
  CHECK(move_progress(peer_rows(sample.status())) == 0);
}

TEST_CASE("the ring's arcs run from the first token to the last") {
  const std::string json = ring_json(Sample(5).status());
  CHECK_MENTIONS(json, R"("arcs":[{"first":"0000000000000000")");
  CHECK_MENTIONS(json, R"("last":"ffffffffffffffff")");
}

TEST_CASE("more tables add no arcs, and those of global indexes are not listed") {
  Sample sample(4);
  const std::string before = ring_report(sample.status());
  sample.state.tables.push_back({TableId{2}, "more"});
  sample.state.tables.push_back({TableId{3}});
  CHECK(ring_report(sample.status()) == before);
  CHECK(users_tables(sample.state).size() == 2);
}

TEST_CASE("a build has not begun on a peer that has not heard of it, and dead peers do not count") {
  Sample sample(4);
  const Index index{.id = TableId{2}, .since = 5};
  sample.peers[0].report = {.epoch = 5};
  sample.peers[1].report = {.epoch = 6, .builds = {{index.id, 0.5}}};
  sample.peers[2].report = {.epoch = 4};
  sample.peers[3].liveness = Liveness::dead;
  CHECK(build_progress(sample.status(), index) == 0.5);
}

TEST_CASE("an audit names the index that lacks a key") {
  AuditSummary summary;
  summary.add("a:1", {.result = Findings{.differences = 1, .examples = {{"people", "ann", "by_age"}}}});
  CHECK_MENTIONS(audit_report(summary), "is missing from the index by_age");
  CHECK_MENTIONS(audit_json(summary), R"({"table":"people","key":"ann","index":"by_age"})");
}

TEST_CASE("a peer is named by its address, its port or the start of its id, if that is unique") {
  Sample sample(3);
  for (const char* name : {"127.0.0.1:7002", "7002", "02"}) {
    CHECK(find_member(sample.state, name).id == sample.peers[1].id);
  }
  for (const char* name : {"0", "700", "7004", ""}) {
    CHECK_THROWS_AS(find_member(sample.state, name), std::invalid_argument);
  }
  sample.state.members[2].address = sample.peers[1].address;
  CHECK_THROWS_WITH(find_member(sample.state, "7002"), doctest::Contains("could mean"));
}

}  // namespace
}  // namespace gyre::cli
