// A simulated computer that runs the real Peer.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "node/peer.h"
#include "tests/sim/memory_disk.h"

namespace gyre::sim {

class Cluster;

class Machine final : private Host {
 public:
  Machine(Cluster& cluster, PeerConfig config) : config(std::move(config)), cluster_(cluster) {}

  void start();
  // Unsynced writes are lost. Unless it is `silent`, the other peers see their connections break.
  void kill(bool silent = false);
  // Kills it, and empties its disk.
  void wipe();
  void drain() {
    run([this] { peer_->drain(); });
  }
  bool drained() const { return peer_->drained(); }
  void pause() { paused_ = true; }
  void resume();

  bool up() const { return peer_ != nullptr; }
  bool paused() const { return paused_; }
  bool has_left() const { return has_left_; }
  // It has given up a store that was not empty, so a write that only it had synced may be gone.
  bool lost_data() const { return lost_data_; }
  const Address& address() const { return config.address; }
  // These need it to be up.
  const Context& context() const { return peer_->context(); }
  bool has_hints() const;
  PeerId id() const { return context().self(); }
  // Null if it is down or has no cluster.
  SharedState state() const { return up() ? context().view.shared_state() : nullptr; }
  bool logged(std::string_view words) const;

  // As a client would. If the machine dies first, a write's outcome is unknown.
  void submit(Request request, ReplyTo reply_to);
  void receive(const Address& from, const std::shared_ptr<const std::string>& frame);
  void link_failed(const Address& address);

  PeerConfig config;  // Read at each start.
  Platter platter;
  Duration clock_error{};
  Duration longest_sync = 2ms;

 private:
  struct Waiting {
    bool writes;
    ReplyTo reply_to;
  };

  Instant now() const override;
  WallTime wall_time() const override;
  void send(const Address& to, Lane lane, std::string_view frame) override;
  void wake() override {
    later(0ms, [] {});
  }
  void log(Severity severity, std::string_view line) override;
  void remember(PeerId, const SharedState&) override {}
  void retire(Ending ending, SharedState last) override;

  // Runs the task on the peer's thread, unless this life has ended by then.
  void later(Duration delay, std::function<void()> task);
  void run(const std::function<void()>& task);
  void await_tick();
  void answer(uint64_t request, Reply reply);

  Cluster& cluster_;
  std::unique_ptr<MemoryDisk> disk_;
  std::unique_ptr<Peer> peer_;
  uint64_t life_ = 0;
  bool paused_ = false;
  bool flush_due_ = false;
  bool has_left_ = false;
  bool lost_data_ = false;
  std::vector<std::function<void()>> deferred_;
  std::map<uint64_t, Waiting> waiting_;
  uint64_t requests_ = 0;
  std::vector<std::string> log_;
};

}  // namespace gyre::sim
