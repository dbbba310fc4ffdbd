#include "tests/faults/clocks.h"
#include "tests/faults/terrain.h"
#include "tests/process/switchboard.h"

namespace gyre::test {
namespace {

class Proxies final : public Terrain {
 public:
  void place(Peer& peer) override { peer.advertised = switchboard_.front(peer.port()); }
  void start(Peer& peer, const Words& flags) override { start_with_movable_clock(peer, flags); }
  bool has_packets() const override { return false; }

 private:
  End obstruct(const Ways& ways, int /*percent*/) override {
    const uint64_t before = holdups(ways);
    for (const auto& [from, to] : ways) switchboard_.cut(from, to);
    return [this, ways, before] {
      for (const auto& [from, to] : ways) switchboard_.mend(from, to);
      return holdups(ways) > before;
    };
  }

  uint64_t holdups(const Ways& ways) const {
    uint64_t count = 0;
    for (const auto& [from, to] : ways) count += switchboard_.holdups(from, to);
    return count;
  }

  Switchboard switchboard_;
};

}  // namespace

std::unique_ptr<Terrain> proxies() { return std::make_unique<Proxies>(); }

}  // namespace gyre::test
