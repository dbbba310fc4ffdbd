#include "tests/faults/clocks.h"

#include <fstream>

#include <semaphore.h>
#include <sys/mman.h>

namespace gyre::test {
namespace {

std::string offset_file(const Peer& peer) { return peer.directory().string() + ".clock"; }

}  // namespace

void start_with_movable_clock(Peer& peer, const Words& flags) {
  if (!std::filesystem::exists(offset_file(peer))) set_clock(peer, 0s);
  // libfaketime and jemalloc call each other as they start, and hang. So the standard allocators go first.
  peer.environment = {"LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1 libc.so.6 libstdc++.so.6",
                      "FAKETIME_TIMESTAMP_FILE=" + offset_file(peer),
                      "FAKETIME_CACHE_DURATION=0",
                      "FAKETIME_DONT_FAKE_MONOTONIC=1",
                      "FAKETIME_FORCE_MONOTONIC_FIX=0",
                      "NO_FAKE_STAT=1"};
  peer.start(flags);
  // The library makes these as it loads, and a killed process would leave them behind.
  eventually("the peer runs", [&] { return !peer.log().empty(); });
  REQUIRE_MESSAGE(!mentions(peer.log(), "LD_PRELOAD"), "install Debian's libfaketime");
  shm_unlink(fmt::format("/faketime_shm_{}", peer.job().child.pid()).c_str());
  sem_unlink(fmt::format("/faketime_sem_{}", peer.job().child.pid()).c_str());
}

void set_clock(const Peer& peer, std::chrono::seconds offset) {
  const std::string draft = offset_file(peer) + ".new";
  std::filesystem::create_directories(peer.directory().parent_path());
  std::ofstream(draft) << fmt::format("{:+}\n", offset.count());
  std::filesystem::rename(draft, offset_file(peer));
}

}  // namespace gyre::test
