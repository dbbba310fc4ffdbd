#include <fstream>

#include "base/scratch_directory.h"
#include "cli/node_config.h"
#include "tests/cli/sample.h"

namespace gyre::cli {
namespace {

ServerOptions configure(Flags flags, const std::string& file = "", Flags variables = {}) {
  const ScratchDirectory directory;
  std::ofstream(directory.path() / "peer.toml", std::ios::binary) << file;
  flags.try_emplace("config", directory.path() / "peer.toml");
  return configure_node(flags, [&](const std::string& name) { return variables[name]; });
}

std::string refusal(const Flags& flags, const std::string& file = "", const Flags& variables = {}) {
  try {
    configure(flags, file, variables);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("the data directory follows the port unless it is given") {
  CHECK(configure({}).data == "gyre-data/7001");
  CHECK(configure({{"port", "7002"}}).data == "gyre-data/7002");
  CHECK(configure({{"port", "7002"}}, "data = 'mine'").data == "mine");
}

TEST_CASE("flags win over variables, and variables over the file") {
  const ServerOptions options = configure({{"port", "1"}}, "port = 3\nzone = 'file'\nweight = 1.5",
                                          {{"GYRE_PORT", "2"}, {"GYRE_ZONE", "variable"}});
  CHECK(options.port == 1);
  CHECK(options.zone == "variable");
  CHECK(options.weight == 1.5);
}

TEST_CASE("a join list is an array or a string, of ports and addresses") {
  const std::vector<Address> expected = {"127.0.0.1:7001", "[::1]:7002"};
  CHECK(configure({}, "join = [7001, '[::1]:7002']").join == expected);
  CHECK(configure({}, "join = '7001, [::1]:7002'").join == expected);
  CHECK(configure({}, "join = []").join.empty());
}

TEST_CASE("the peer to replace comes from a flag, a variable or the file") {
  CHECK(configure({{"replace", "3fa9"}}).replace == "3fa9");
  CHECK(configure({}, "", {{"GYRE_REPLACE", "host:7003"}}).replace == "host:7003");
  CHECK(configure({}, "replace = 7003").replace == "7003");
  CHECK_MENTIONS(refusal({{"replace", ""}}), "--replace");
}

TEST_CASE("a router is made by a flag, a variable or the file") {
  CHECK_FALSE(configure({}).router);
  CHECK(configure({{"router", "true"}}).router);
  CHECK(configure({}, "", {{"GYRE_ROUTER", "1"}}).router);
  CHECK(configure({}, "router = true").router);
  CHECK_FALSE(configure({}, "router = true", {{"GYRE_ROUTER", "false"}}).router);
  CHECK_MENTIONS(refusal({}, "router = 'maybe'"), "router: 'maybe'");
}

TEST_CASE("the budget of memory comes from a flag, a variable or the file, and has a least") {
  CHECK(configure({}).memory.total_bytes() == 256'000'000);
  CHECK(configure({{"memory", "1GiB"}}).memory.total_bytes() == 1024 * kMiB);
  CHECK(configure({}, "", {{"GYRE_MEMORY", "128MB"}}).memory.total_bytes() == 128'000'000);
  CHECK(configure({}, "memory = '0.5GB'").memory.total_bytes() == 500'000'000);
  CHECK_MENTIONS(refusal({{"memory", "127MB"}}),
                 "--memory: '127MB' is too little: a peer needs at least 128 MB");
  CHECK_MENTIONS(refusal({}, "memory = 256"), "memory: '256'");
}

TEST_CASE("a file saved on Windows reads the same") {
  const ServerOptions options =
      configure({}, "\xef\xbb\xbfport = 7005\r\n# A comment\r\nevict-after = \"2m\"\r\n");
  CHECK(options.port == 7005);
  CHECK(options.settings.evict_after == 2min);
}

TEST_CASE("a misspelt key or a bad value is refused by name") {
  CHECK_MENTIONS(refusal({}, "\nprot = 7001"), "line 2: prot is not a setting");
  CHECK_MENTIONS(refusal({}, "port = 70000"), "line 1: port: '70000'");
  CHECK_MENTIONS(refusal({}, "data = ['a', 'b']"), "line 1: data:");
  CHECK_MENTIONS(refusal({}, "evict-after = 30"), "evict-after: '30' is not a length of time");
  CHECK_MENTIONS(refusal({}, "port = "), "peer.toml, line 1");
  CHECK_MENTIONS(refusal({{"config", "missing.toml"}}), "missing.toml");
  CHECK_MENTIONS(refusal({{"weight", "nan"}}), "--weight");
  CHECK_MENTIONS(refusal({}, "", {{"GYRE_TRANSFER_RATE", "1B"}}), "GYRE_TRANSFER_RATE");
}

TEST_CASE("a misspelt variable is refused by name, and one that is nothing like a setting is only reported") {
  for (const std::string name : {"GYRE_PROT", "GYRE_REPLICA", "GYRE_EVICTAFTER", "GYRE_CREDENTIAL",
                                 "GYRE_port", "GYRE_TOKEN", "GYRE_NODES", "GYRE_LOG_FROMAT"})
    CHECK_THROWS_WITH(check_variables({name}), doctest::Contains((name + " is not a setting").c_str()));
  CHECK(check_variables({"PATH", "GYRE_PORT", "GYRE_CA", "GYRE_SERVICE_HOST", "GYRE_SANITIZE"}) ==
        std::vector<std::string>{"GYRE_SERVICE_HOST", "GYRE_SANITIZE"});
  CHECK_MENTIONS(refusal({{"log-format", "xml"}}), "--log-format: 'xml'");
  CHECK_MENTIONS(refusal({}, "rebalance = 'never'"), "rebalance: 'never'");
}

TEST_CASE("the example files load, and the one that lists the defaults is right about them") {
  CHECK(configure({{"config", GYRE_CONFIGS "/cluster.toml"}}).join.size() == 5);
  CHECK(configure({{"config", GYRE_CONFIGS "/peer.toml"}}).settings == Settings{});
  CHECK(configure({{"config", GYRE_CONFIGS "/peer.toml"}}).memory.total_bytes() == Budget::kUsualBytes);
  for (const auto& file : std::filesystem::directory_iterator(GYRE_CONFIGS)) {
    if (file.path().extension() == ".toml") CHECK(refusal({{"config", file.path()}}) == "accepted");
  }
}

}  // namespace
}  // namespace gyre::cli
