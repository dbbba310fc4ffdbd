#include <algorithm>
#include <csignal>
#include <thread>

#include "node/cluster/grants.h"
#include "security/token.h"
#include "tests/security/secured.h"

namespace gyre::test {
namespace {

struct Holder {
  std::string name;
  std::string token;
  std::optional<Clearance> role;

  bool may(Clearance needed) const { return role && *role >= needed; }
};

std::string http_status(const Peer& peer, const Security& security, const std::string& line,
                        const std::string& headers, const std::string& body = "") {
  TlsSocket socket(peer, security);
  socket.send(fmt::format("{} HTTP/1.1\r\nHost: db.example:1\r\n{}Content-Length: {}\r\n\r\n{}", line,
                          headers, body.size(), body));
  return socket.receive_through("\r\n").substr(9, 3);
}

void try_native(SecuredCluster& cluster, const Holder& holder) {
  const std::vector<std::pair<Action, Clearance>> actions = {
      {Get{"k"}, Clearance::read},
      {Update{"k", {Step{}}}, Clearance::read},
      {Scan{}, Clearance::read},
      {Aggregate{}, Clearance::read},
      {Inspect{}, Clearance::read},
      {Put{"n", "1"}, Clearance::write},
      {Increment{"n"}, Clearance::write},
      {Update{"n", {Step{}, Step{Step::Verb::append, "0"}}}, Clearance::write},
      {Delete{"n"}, Clearance::write},
      {Remove{{PeerId{1}}}, Clearance::admin},
      {Reweigh{PeerId{1}}, Clearance::admin},
      {Configure{}, Clearance::admin},
      {ShowPlan{}, Clearance::admin},
      {Commit{}, Clearance::admin},
      {Cancel{}, Clearance::admin},
      {CreateTable{}, Clearance::admin},
      {DropTable{}, Clearance::admin},
      {CreateIndex{"i", "f"}, Clearance::admin},
      {DropIndex{"i"}, Clearance::admin},
      {PinKeys{{"k"}}, Clearance::admin},
      {SpreadKeys{"k"}, Clearance::admin},
      {CreateToken{{"made", Clearance::read, hash_token("made")}}, Clearance::admin},
      {RevokeToken{"made"}, Clearance::admin},
      {Audit{1}, Clearance::admin},
      {Compact{1}, Clearance::admin},
      {Leave{}, Clearance::admin}};
  Client client = cluster.client(cluster[0], holder.token);
  for (const auto& [action, needed] : actions) {
    const Reply reply = client.send({.action = action, .timeout = 1min});
    CHECK_MESSAGE((reply.outcome != Outcome::not_allowed) == holder.may(needed), action.index(), ": ",
                  reply.error);
    if (const auto* status = std::get_if<Status>(&reply.result)) {
      CHECK(status->state->grants.empty() != holder.may(Clearance::admin));
      for (const Grant& grant : status->state->grants) CHECK(grant.hash.empty());
    }
  }
}

void try_redis(SecuredCluster& cluster, const Holder& holder) {
  const std::vector<std::pair<std::string, Clearance>> commands = {
      {"PING", Clearance::read},     {"INFO", Clearance::read},          {"GET k", Clearance::read},
      {"MGET k n", Clearance::read}, {"TTL k", Clearance::read},         {"EXISTS k", Clearance::read},
      {"STRLEN k", Clearance::read}, {"SCAN 0", Clearance::read},        {"DBSIZE", Clearance::read},
      {"SET n 1", Clearance::write}, {"INCR n", Clearance::write},       {"GETDEL n", Clearance::write},
      {"DEL n m", Clearance::write}, {"MSET n 1 m 2", Clearance::write}, {"EXPIRE n 9", Clearance::write}};
  for (const auto& [command, needed] : commands) {
    TlsSocket socket(cluster[0], cluster.security);
    if (!holder.token.empty())
      CHECK(socket.say("AUTH " + holder.token).starts_with(holder.role ? "+OK" : "-NOAUTH"));
    const std::string answer = socket.say(command);
    CHECK_MESSAGE((holder.may(needed) ? !answer.starts_with('-')
                                      : answer.starts_with(holder.role ? "-NOPERM" : "-NOAUTH")),
                  command, ": ", answer);
  }
  TlsSocket socket(cluster[0], cluster.security);
  CHECK(socket.say("HELLO 3").starts_with("-NOAUTH"));
  socket.send(fmt::format(
      "HELLO 3 AUTH default \"{}\" SETNAME me\r\nMULTI\r\nSET n 1\r\nEXEC\r\nRESET\r\nGET k\r\nQUIT\r\n",
      holder.token));
  const std::string answers = socket.receive_through("never");
  CHECK(answers.starts_with(holder.role ? "%7" : "-NOAUTH"));
  CHECK(mentions(answers, "*1\r\n+OK") == holder.may(Clearance::write));
  CHECK_MENTIONS(answers, "+RESET\r\n-NOAUTH");
  CHECK(socket.ended_cleanly());
}

void try_http(SecuredCluster& cluster, const Holder& holder) {
  const std::string bearer = holder.token.empty() ? "" : "Authorization: Bearer " + holder.token + "\r\n";
  const auto check = [&](const std::string& line, Clearance needed, const std::string& body = "") {
    const std::string status = http_status(cluster[0], cluster.security, line, bearer, body);
    CHECK_MESSAGE(status.starts_with(holder.may(needed) ? "2"
                                     : holder.role      ? "403"
                                                        : "401"),
                  line, ": ", status);
  };
  for (const std::string path :
       {"/", "/dashboard/main.js", "/metrics", "/openapi.json", "/v1/status", "/v1/tables",
        "/v1/tables/default/keys/k", "/v1/tables/default/records", "/v1/tables/default/aggregate"})
    check("GET " + path, Clearance::read);
  check("PUT /v1/tables/default/keys/n", Clearance::write, "1");
  check("POST /v1/tables/default/counters/n", Clearance::write);
  check("DELETE /v1/tables/default/keys/n", Clearance::write);
  check("POST /v1/tables/default/records", Clearance::write, R"({"key":"m","value":"1"})");
  check("PUT /v1/tables/t", Clearance::admin);
  check("PUT /v1/tables/t/indexes/i?field=f", Clearance::admin);
  check("DELETE /v1/tables/t/indexes/i", Clearance::admin);
  check("DELETE /v1/tables/t", Clearance::admin);
  for (const std::string path : {"/healthz", "/readyz"})
    CHECK(http_status(cluster[0], cluster.security, "GET " + path, bearer) == "200");
  CHECK(http_status(cluster[0], cluster.security, "GET /v1/status",
                    bearer + "Origin: https://else.example\r\n") == "403");
}

TEST_CASE(
    "each role may do just its own work through each door, and a missing, revoked or foreign token none") {
  SecuredCluster cluster(1);
  cluster[0].must({"put", "k", "v"});
  const std::vector<Holder> holders = {{"none", ""},
                                       {"foreign", make_token()},
                                       {"revoked", cluster.create_token("gone", "admin")},
                                       {"read", cluster.create_token("reader", "read"), Clearance::read},
                                       {"write", cluster.create_token("writer", "write"), Clearance::write},
                                       {"admin", cluster.create_token("boss", "admin"), Clearance::admin}};
  cluster[0].must({"token", "revoke", "gone"});
  for (const Holder& holder : holders) {
    INFO(holder.name);
    try_native(cluster, holder);
    try_redis(cluster, holder);
    try_http(cluster, holder);
    if (holder.token.empty()) continue;
    cluster.write("token", "\xef\xbb\xbf" + holder.token + "\r\n");
    CHECK(cluster[0].run({"put", "n", "1", "--token-file", "token"}).code ==
          (holder.may(Clearance::write) ? 0 : 6));
    CHECK(cluster.run({"token", "list", "--node", cluster[0].address(), "--token-file", "token"}).code ==
          (holder.may(Clearance::admin) ? 0 : 6));
    CHECK_FALSE(mentions(cluster[0].log(), holder.token));
    CHECK(cluster.shell("grep -rqFf keys.token gyre-data keys").code == 1);
  }
}

TEST_CASE("a new token works at once through any peer, and revoking it ends open connections' rights") {
  SecuredCluster cluster(3);
  const std::string token = cluster.create_token("app", "write");
  Client client = cluster.client(cluster[1], token);
  TlsSocket redis(cluster[2], cluster.security);
  CHECK(redis.say("AUTH anyone " + token) == "+OK\r\n");
  const std::string large(kMaxValueBytes, 'x');
  CHECK(client.put("k", large, {.timeout = 1min}).outcome == Outcome::done);
  const Reply got = client.get("k", {.timeout = 1min});
  CHECK((entry_in(got) != nullptr && entry_in(got)->value == large));

  CHECK(redis.say("AUTH wrong").starts_with("-NOAUTH"));
  CHECK(redis.say("MULTI") == "+OK\r\n");

  cluster[0].must({"token", "revoke", "app"});
  CHECK(redis.say("EXEC").starts_with("-NOAUTH"));
  CHECK(client.get("k").outcome == Outcome::not_allowed);
  CHECK(redis.say("GET k").starts_with("-NOAUTH"));
  CHECK(redis.say("AUTH " + cluster.security.token) == "+OK\r\n");
}

TEST_CASE("revoking one's own token waits for every peer, and names one that does not answer") {
  SecuredCluster cluster(3);
  const auto revoke_own = [&](const std::string& name, const std::string& timeout) {
    return cluster[0].run({"token", "revoke", name, "--token-file", name, "--timeout", timeout});
  };
  const std::string token = cluster.create_token("one", "admin");
  cluster.write("one", token);
  cluster.write("two", cluster.create_token("two", "admin"));
  CHECK(revoke_own("one", "1m").err == "");
  for (const Peer* peer : cluster.running())
    CHECK(cluster.client(*peer, token).get("k").outcome == Outcome::not_allowed);

  cluster[2].job().child.signal(SIGSTOP);
  const Ran revoked = revoke_own("two", "1s");
  // On a slow machine the cluster may not agree in time, or may find the peer dead first.
  if (revoked.code == 0 && !mentions(cluster[0].log(), "is dead"))
    CHECK_MENTIONS(revoked.err, cluster[2].address());
}

TEST_CASE("a peer that was down while tokens changed goes by the new ones from its first request") {
  SecuredCluster cluster(3);
  const std::string old = cluster.create_token("old", "admin");
  cluster[2].kill();
  cluster[0].await_death_of(cluster[2]);
  cluster[0].must({"token", "revoke", "old"});
  const std::string fresh = cluster.create_token("fresh", "read");

  // The others are slow to tell it, so that the requests come first.
  for (const size_t other : {0, 1}) cluster[other].job().child.signal(SIGSTOP);
  cluster[2].start();
  await_log(cluster[2], "resumed");
  std::jthread wake([&] {
    std::this_thread::sleep_for(200ms);
    for (const size_t other : {0, 1}) cluster[other].job().child.signal(SIGCONT);
  });
  cluster.client(cluster[2], old)
      .send({.action = CreateToken{{"heir", Clearance::admin, hash_token("heir")}}, .timeout = 1min});
  wake.join();
  cluster.settle();
  CHECK_FALSE(mentions(cluster[0].must({"token", "list"}), "heir"));
  CHECK(cluster.client(cluster[2], fresh).send({Inspect{}}).outcome == Outcome::done);
}

TEST_CASE("the first token serves a cluster that was plain and one with no majority, and stays revoked") {
  Cluster cluster(2);
  cluster[0].must({"put", "k", "v"});
  cluster[0].kill();
  cluster[1].kill();
  cluster.secure();
  cluster[0].start();
  eventually("it answers alone", [&] { return cluster[0].run({"status"}).code == 0; });
  cluster[1].start();
  cluster.settle();
  CHECK(cluster[1].must({"get", "k"}) == "v");
  CHECK_MENTIONS(cluster[0].must({"token", "list"}), "first");

  eventually("it is recorded, and is not given up", [&] {
    return mentions(cluster[0].run({"token", "revoke", "first"}).err, "the last admin token");
  });
  cluster.write("next", cluster[0].must({"token", "create", "next", "--role", "admin"}));
  cluster[0].must({"token", "revoke", "first", "--token-file", "next"});
  cluster[1].kill();
  cluster[1].start();
  eventually("it is back", [&] { return cluster[1].run({"get", "k", "--token-file", "next"}).code == 0; });
  CHECK(cluster[1].run({"get", "k"}).code == 6);
}

TEST_CASE("a peer that has not joined tells the first token why, and serves nobody") {
  SecuredCluster cluster(0);
  const Peer& absent = cluster.reserve();
  Peer& seeker = cluster.reserve();
  seeker.start({"--join", absent.address()});
  await_log(seeker, "is listening");
  const Ran put = seeker.run({"put", "k", "v", "--timeout", "200ms"});
  CHECK(put.code == 3);
  eventually("it says why",
             [&] { return mentions(seeker.run({"status", "--timeout", "100ms"}).err, absent.address()); });
  CHECK(cluster.client(seeker, make_token()).get("k", {.timeout = 100ms}).outcome == Outcome::unavailable);
  CHECK(http_status(seeker, cluster.security, "GET /metrics",
                    "Authorization: Bearer " + cluster.security.token + "\r\n") == "503");
  CHECK(cluster.client(seeker, "").get("k").outcome == Outcome::not_allowed);
}

TEST_CASE("tokens are bounded, their edits can be repeated, and a revoked first token is never forgotten") {
  ClusterState state;
  const CreateToken first{first_grant(state, hash_token("first"))};
  for (int again = 0; again < 2; ++again) CHECK_FALSE(create_token(state, first));
  CHECK_FALSE(create_token(state, {{"boss", Clearance::admin, hash_token("boss")}}));
  CHECK(create_token(state, {{"boss", Clearance::read, hash_token("other")}}));
  for (int again = 0; again < 2; ++again) CHECK_FALSE(revoke_token(state, {"first"}));
  CHECK(revoke_token(state, {"boss"}));
  CHECK(revoke_token(state, {"nobody"}));
  for (size_t made = 0; made < 2 * kMaxGrants; ++made) {
    REQUIRE_FALSE(create_token(state, {{"app", Clearance::read, hash_token(std::to_string(made))}}));
    REQUIRE_FALSE(revoke_token(state, {"app"}));
  }
  CHECK(state.grants.size() == kMaxGrants);
  CHECK(create_token(state, first));
  CHECK(first_grant(state, hash_token("new")).name == "first-2");

  for (size_t made = 2; made < kMaxGrants; ++made)
    REQUIRE_FALSE(create_token(
        state, {{std::to_string(made), Clearance::read, hash_token(fmt::format("live {}", made))}}));
  CHECK_MENTIONS(create_token(state, {{"more", Clearance::read, hash_token("more")}}).value_or(""),
                 "at most");
  CHECK_FALSE(create_token(state, {first_grant(state, hash_token("new"))}));
}

}  // namespace
}  // namespace gyre::test
