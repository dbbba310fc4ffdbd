#include "node/server/log.h"

#include <csignal>

#include "tests/security/secured.h"

namespace gyre::test {
namespace {

TEST_CASE("a flood of lines is cut short and counted, and callers cannot crowd out the cluster's news") {
  Words lines;
  Log log([&](Severity, std::string_view line) { lines.emplace_back(line); });
  const Instant start(1s);
  for (int count = 0; count < 1000; ++count)
    log.write(Source::connection, Severity::warning, "the same", start);
  CHECK(lines.size() == 1);
  for (int count = 0; count < 1000; ++count)
    log.write(Source::connection, Severity::warning, std::to_string(count), start);
  CHECK(lines.size() == 10);
  for (int count = 0; count < 1000; ++count)
    log.write(Source::cluster, Severity::info, std::to_string(count), start);
  CHECK(lines.size() == 210);
  log.tick(start + 1min);
  CHECK_MENTIONS(lines.back(), "left 2790 ");
  log.tick(start + 2min);
  log.write(Source::connection, Severity::warning, "the same", start + 2min);
  CHECK(lines.size() == 212);
}

TEST_CASE("a log in JSON has one object a line, and requests add nothing to it") {
  Cluster cluster(1, {"--log-format", "json", "--data", "a \"quoted\" name"});
  const std::string before = cluster[0].log();
  cluster[0].must({"put", "k", "v"});
  cluster[0].run({"get", "missing"});
  CHECK(cluster[0].log() == before);
  cluster[0].job().child.signal(SIGINT);
  CHECK(cluster[0].job().finish().code == 0);
  const Words lines = lines_of(cluster[0].log());
  CHECK_MENTIONS(field(lines.at(0), "/message"), "quoted");
  for (const std::string& line : lines)
    CHECK((field(line, "/level") == "info" && field(line, "/time").ends_with('Z')));
}

}  // namespace
}  // namespace gyre::test
