#include <algorithm>
#include <filesystem>

#include <boost/algorithm/string/replace.hpp>

#include "security/keygen.h"
#include "tests/security/secured.h"

namespace gyre::test {
namespace {

using SharedTls = std::shared_ptr<const Tls>;

// What goes wrong first, or else how the callee takes the caller. The bytes arrive one at a time.
std::string meet(const SharedTls& from, const SharedTls& to, const std::string& host = "localhost") {
  Channel caller(from, host);
  Channel callee(to);
  std::string heard;
  for (int flight = 0; flight < 2; ++flight) {
    caller.seal("hello");
    for (const auto& [speaker, hearer] : {std::pair(&caller, &callee), std::pair(&callee, &caller)}) {
      for (; !speaker->unsent().empty(); speaker->sent(1)) {
        if (const auto fault = hearer->open(speaker->unsent().substr(0, 1), heard)) return *fault;
      }
    }
  }
  CHECK(heard == "hello");
  CHECK_FALSE(callee.mid_record());
  return callee.with_peer() ? "peer" : "client";
}

std::string fault_in_credentials(const std::string& text) {
  try {
    Tls::for_peer(text, "");
  } catch (const std::invalid_argument& fault) {
    return fault.what();
  }
  return "";
}

TEST_CASE("a cluster's peers know each other at any address, and nobody takes another cluster for it") {
  const Keys ours = generate_keys({"db.example", "*.db.example", "10.1.2.3", "[fd00::1]"});
  const SharedTls peer = Tls::for_peer(ours.credentials, "");
  const SharedTls foreign = Tls::for_peer(generate_keys({}).credentials, "");
  CHECK(meet(peer, peer, "anywhere.example") == "peer");
  CHECK(meet(Tls::for_client(ours.authority), peer, "anywhere.example") == "client");
  CHECK_MENTIONS(meet(foreign, peer), "another cluster");
  CHECK_MENTIONS(meet(Tls::for_client(ours.authority), foreign), "another cluster");
  // One that trusts us, and so goes on to show its own certificate.
  CHECK_MENTIONS(meet(Tls::for_peer(generate_keys({}).credentials + ours.authority, ""), peer),
                 "another cluster");
  for (const char* host :
       {"localhost", "127.0.0.1", "::1", "db.example", "a.db.example", "10.1.2.3", "fd00::1"})
    CHECK(peer->covers(host));
  CHECK_FALSE(peer->covers("example"));
  for (const char* host : {"", "a:7001", "a,URI:b", "a b", "10.0.0.256", ".a"})
    CHECK_THROWS_AS(generate_keys({host}), std::invalid_argument);
}

TEST_CASE("new credentials can be rolled in, once each side trusts the other's authority") {
  const Keys old = generate_keys({});
  const Keys next = generate_keys({});
  CHECK(meet(Tls::for_peer(old.credentials + next.authority, ""),
             Tls::for_peer(next.credentials + old.authority, "")) == "peer");
}

TEST_CASE("credentials are read as people save them, and what is wrong with them is named") {
  const Keys keys = generate_keys({});
  const std::string& text = keys.credentials;
  const size_t certificates = text.find("-----BEGIN CERTIFICATE");
  const std::string key = text.substr(0, certificates);
  const std::string own = text.substr(certificates, text.size() - certificates - keys.authority.size());
  CHECK(fault_in_credentials("\xef\xbb\xbf" + boost::replace_all_copy(text, "\n", "\r\n") + "\r\n") == "");
  CHECK(fault_in_credentials(keys.authority + "A note\n" + own.substr(0, own.size() - 1) + key) == "");
  CHECK(fault_in_credentials(text.substr(0, text.size() - 1)) == "");
  CHECK_MENTIONS(fault_in_credentials(keys.authority), "no private key");
  CHECK_MENTIONS(fault_in_credentials(key + keys.authority), "no certificate for its private key");
  CHECK_MENTIONS(fault_in_credentials(text + text), "more than one private key");
  CHECK_MENTIONS(fault_in_credentials(text.substr(0, text.size() - 99)), "cut short");
  CHECK_MENTIONS(fault_in_credentials(key + own + generate_keys({}).authority), "cannot be verified");
  CHECK_MENTIONS(fault_in_credentials(generate_keys({}, -1).credentials), "expired");
}

TEST_CASE("of all that an operator's authority has signed, only a peer's certificate makes a peer") {
  Cluster sandbox(0);
  const Ran made = sandbox.shell(R"(set -e
      new() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
              -keyout $name.key -out $name.crt "$@"; }
      leaf() { new $1 -subj "/O=Gyre keygen/CN=$1" -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE \
               -addext extendedKeyUsage=serverAuth -addext "subjectAltName=$2"; cat ca.crt $1.crt $1.key >$1.pem; }
      new ca -subj /CN=Shared
      leaf a DNS:peers.db.example,IP:127.0.0.1
      leaf b DNS:peers.db.example
      leaf web 'DNS:*.db.example')");
  REQUIRE_MESSAGE(made.code == 0, made.err);
  const auto peer = [&](const std::string& name, const std::string& peer_name = "") {
    return Tls::for_peer(read_small_file(sandbox.path() / (name + ".pem")), peer_name);
  };
  const std::string name = "peers.db.example";
  CHECK(meet(peer("a"), peer("a")) == "peer");
  CHECK_MENTIONS(meet(peer("a"), peer("b")), "--peer-name");
  CHECK(meet(peer("a", name), peer("b", name)) == "peer");
  CHECK_MENTIONS(meet(peer("a", name), peer("web")), "--peer-name");
  CHECK_MENTIONS(meet(peer("b", name), peer("a")), "--peer-name");
  CHECK_THROWS_AS(peer("web", name), std::invalid_argument);
  const SharedTls client = Tls::for_client(read_small_file(sandbox.path() / "ca.crt"));
  CHECK_MENTIONS(meet(client, peer("web"), "127.0.0.1"), "not for 127.0.0.1");

  sandbox.secure({"--from", "a.key,a.crt,ca.crt"});
  sandbox.reserve();
  sandbox.reserve();
  sandbox.found();
  sandbox[1].must({"put", "k", "v", "--ca", "ca.crt"});
}

TEST_CASE("keygen's files are their owner's alone, and it writes none if one exists") {
  namespace fs = std::filesystem;
  Cluster sandbox(0);
  sandbox.write("taken.token", "mine");
  CHECK_MENTIONS(sandbox.run({"keygen", "taken"}).err, "never overwritten");
  CHECK(cli::read_file(sandbox.path() / "taken.token") == "mine");
  CHECK_FALSE(fs::exists(sandbox.path() / "taken"));

  sandbox.secure();
  for (const char* name : {"keys", "keys.ca", "keys.token"})
    CHECK(fs::status(sandbox.path() / name).permissions() ==
          (fs::perms::owner_read | fs::perms::owner_write));
  fs::permissions(sandbox.path() / "keys", fs::perms::others_read, fs::perm_options::add);
  Peer& peer = sandbox.reserve();
  peer.start();
  CHECK(peer.job().finish().code == 2);
  CHECK_MENTIONS(peer.log(), "chmod 600");
  CHECK_FALSE(
      mentions(peer.run({"status", "--token-file", sandbox.security.token}).err, sandbox.security.token));
}

TEST_CASE("a peer with no credentials stays on loopback, and says how to get them") {
  Cluster sandbox(0);
  Peer& peer = sandbox.reserve();
  for (const Words& flags :
       {Words{"--host", "0.0.0.0"}, Words{"--host", "::"}, Words{"--advertise", "192.0.2.1:1"}}) {
    peer.start(flags);
    CHECK(peer.job().finish().code == 2);
    CHECK_MENTIONS(peer.log(), "gyre keygen");
  }
}

TEST_CASE("stock clients connect with their usual options, and those in plain text are told why not") {
  SecuredCluster cluster(1);
  const auto output = [&](const std::string& script) {
    const Ran ran =
        cluster.shell(fmt::format("port={}; token=$(cat keys.token); {}", cluster[0].port(), script));
    return ran.out + ran.err;
  };
  CHECK(output("REDISCLI_AUTH=$token redis-cli --tls --cacert keys.ca -p $port set k v") == "OK\n");
  CHECK(output("curl -sS --cacert keys.ca -u :$token https://localhost:$port/v1/tables/default/keys/k") ==
        "v");
  cluster.write("get.py",
                "import sys, redis\n"
                "client = redis.Redis('localhost', int(sys.argv[1]), password=input(), ssl=True,\n"
                "                     ssl_ca_certs='keys.ca', ssl_check_hostname=True)\n"
                "print(client.get('k').decode())\n");
  CHECK(output("/usr/bin/python3 get.py $port <keys.token") == "v\n");
  CHECK_MENTIONS(output("curl -sSi --cacert keys.ca https://127.0.0.1:$port/"), "WWW-Authenticate: Basic");
  CHECK_MENTIONS(output("curl -sS --cacert keys.ca --tls-max 1.2 https://127.0.0.1:$port/healthz"),
                 "protocol version");
  CHECK_MENTIONS(output("curl -sS http://127.0.0.1:$port/healthz"), "speaks only TLS");
  CHECK_MENTIONS(output("redis-cli -p $port get k"), "speaks only TLS");
  CHECK_MENTIONS(output("GYRE_CA= GYRE_TOKEN_FILE= gyre get k --node $port; echo $?"), "6\ngyre: cannot use");
  CHECK_MENTIONS(output("GYRE_CA= gyre get k --node $port"), "only through TLS");
}

TEST_CASE(
    "neither a token, plain text nor another cluster's credentials make a peer, and both sides say why") {
  SecuredCluster cluster(1);
  TlsSocket client(cluster[0], cluster.security);
  client.send("GYRE/1 peer data " + cluster[0].address() + "\n");
  CHECK_MENTIONS(client.receive_through("\n"), "denied: only the cluster's credentials make a peer");

  cluster.run({"keygen", "other"});
  const Ran foreign_client = cluster[0].run({"status", "--ca", "other.ca", "--token-file", "other.token"});
  CHECK(foreign_client.code == 6);
  CHECK_MENTIONS(foreign_client.err, "another cluster");
  const Peer& foreign = cluster.add({"--credentials", "other"});
  await_log(foreign, "its certificate is from another authority");
  await_log(cluster[0], "it trusts another authority");

  Peer& plain = cluster.reserve();
  plain.environment = {"GYRE_CREDENTIALS="};
  plain.start({"--join", cluster[0].address()});
  await_log(plain, "the caller has no credentials");
  await_log(cluster[0], "the caller has no credentials");
  CHECK_MENTIONS(plain.run({"status"}).err, "it does not speak TLS");
  await_log(plain, "TLS was asked for");
  CHECK(cluster[0].status().members.size() == 1);
}

}  // namespace
}  // namespace gyre::test
