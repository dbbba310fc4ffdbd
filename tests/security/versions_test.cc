#include "tests/security/secured.h"
#include "wire/framing.h"

namespace gyre::test {
namespace {

TEST_CASE("two ranges of versions agree on the newest that both have") {
  CHECK(newest_in_common({1, 3}, {2, 5}) == 3);
  CHECK(newest_in_common({2, 2}, {1, 9}) == 2);
  CHECK_FALSE(newest_in_common({1, 2}, {3, 4}));
  CHECK(greeting_line("client", {2, 4}) == "GYRE/2-4 client\n");
  for (const char* line :
       {"GYRE/", "GYRE/1", "GYRE/x ok", "GYRE/2-1 ok", "GYRE/1- ok", "GYRE/99999999999 ok"})
    CHECK_FALSE(parse_greeting(line));
}

TEST_CASE(
    "a newer caller is met at the version in common, and one with none is refused, which both sides log") {
  Cluster cluster(1);
  const auto answer_to = [&](const std::string& line) {
    const Socket socket = Socket::connect(cluster[0].port());
    socket.send(line);
    return socket.receive_some();
  };
  const std::string as_peer = " peer data " + cluster[0].address() + "\n";
  CHECK(answer_to("GYRE/1-7 client\n") == kWelcome);
  CHECK(answer_to("GYRE/1-7" + as_peer) == kWelcome);
  CHECK_MENTIONS(answer_to("GYRE/6-7 client\n"), "no protocol version in common");
  const std::string refusal = answer_to("GYRE/8-9" + as_peer);
  await_log(cluster[0], "the caller has 8-9, and the peer that it called has 1");

  const cli::Port newer = *cli::Port::reserve();
  Socket::listen(newer);
  Peer& joiner = cluster.reserve();
  joiner.start({"--join", std::to_string(newer.number())});
  const Socket call = Socket::accept(newer);
  call.send(refusal);
  await_log(joiner, "no protocol version in common");
}

}  // namespace
}  // namespace gyre::test
