// Peer N is at 10.0.N.2, on a cable to this process at 10.0.N.1. A cut is a table of nftables on the way
// between.

#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include "tests/faults/terrain.h"

namespace gyre::test {
namespace {

bool isolated = false;

bool tell_kernel(const char* path, const std::string& text) {
  return (std::ofstream(path) << text << std::flush).good();
}

// The descriptor keeps it until the process ends.
int present_namespace() {
  const int descriptor = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
  REQUIRE(descriptor >= 0);
  return descriptor;
}

class Namespaces final : public Terrain {
 public:
  explicit Namespaces(Sandbox& sandbox) : sandbox_(sandbox) {
    REQUIRE(isolated);
    REQUIRE(tell_kernel("/proc/sys/net/ipv4/ip_forward", "1"));
    run("ip link set lo up");
  }

  void place(Peer& peer) override {
    REQUIRE(unshare(CLONE_NEWNET) == 0);
    const int own = present_namespace();
    REQUIRE(setns(router_, CLONE_NEWNET) == 0);
    const std::string home = fmt::format("/proc/{}/fd/{}", getpid(), own);
    run(fmt::format(
        "ip link add peer{0} type veth peer name eth0 netns {1}; ip address add 10.0.{0}.1/24 dev peer{0};"
        "ip link set peer{0} up; nsenter --net={1} sh -ec 'ip address add 10.0.{0}.2/24 dev eth0;"
        "ip link set lo up; ip link set eth0 up; ip route add default via 10.0.{0}.1'",
        ++peers_, home));
    peer.launcher = {"/usr/bin/nsenter", "--net=" + home};
    peer.host = fmt::format("10.0.{}.2", peers_);
    peer.advertised = peer.address();
  }

  void start(Peer& peer, const Words& flags) override { peer.start(flags); }
  bool has_packets() const override { return true; }

 private:
  End obstruct(const Ways& ways, int percent) override {
    std::set<std::string> pairs;
    for (const auto& [from, to] : ways)
      pairs.insert(parse_address(from).host + " . " + parse_address(to).host);
    const std::string table = fmt::format("table ip cut{}", ++cuts_);
    run(
        fmt::format("nft 'add {} {{ chain ways {{ type filter hook forward priority 0; "
                    "ip saddr . ip daddr {{ {} }} numgen random mod 100 <= {} counter drop; }}; }}'",
                    table, fmt::join(pairs, ", "), percent - 1));
    return [this, table] {
      const std::string listing = run(fmt::format("nft list {0}; nft delete {0}", table));
      return mentions(listing, "counter packets ") && !mentions(listing, "counter packets 0 ");
    };
  }

  std::string run(const std::string& script) {
    const Ran ran = sandbox_.shell("set -e; PATH=$PATH:/usr/sbin; " + script);
    REQUIRE_MESSAGE(ran.code == 0, script, ": ", ran.err);
    return ran.out;
  }

  Sandbox& sandbox_;
  int router_ = present_namespace();
  int peers_ = 0;
  int cuts_ = 0;
};

}  // namespace

std::optional<std::string> isolate_process() {
  const std::string user = fmt::format("0 {} 1", geteuid());
  const std::string group = fmt::format("0 {} 1", getegid());
  isolated = unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 && tell_kernel("/proc/self/setgroups", "deny") &&
             tell_kernel("/proc/self/uid_map", user) && tell_kernel("/proc/self/gid_map", group) &&
             access("/proc/sys/net/ipv4/ip_forward", W_OK) == 0;
  return isolated ? std::nullopt : std::optional(std::generic_category().message(errno));
}

std::unique_ptr<Terrain> namespaces(Sandbox& sandbox) { return std::make_unique<Namespaces>(sandbox); }

}  // namespace gyre::test
