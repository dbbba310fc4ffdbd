#include "node/server/server.h"

#include <optional>
#include <random>
#include <stdexcept>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "base/text.h"
#include "node/peer.h"
#include "node/server/data_directory.h"
#include "node/server/greeter.h"
#include "node/server/links.h"
#include "node/server/network.h"
#include "storage/files/file_disk.h"

namespace gyre {
namespace {

constexpr size_t kMaxZoneBytes = 64;

PeerConfig peer_config(const ServerOptions& options, const HostAndPort& where) {
  if (const auto fault = options.settings.fault()) throw std::invalid_argument(*fault);
  if (!is_weight(options.weight)) {
    throw std::invalid_argument(fmt::format("weight must be from {} to {}", kMinWeight, kMaxWeight));
  }
  if (options.zone.size() > kMaxZoneBytes || printable(options.zone) != options.zone) {
    throw std::invalid_argument(fmt::format("zone must be plain text of at most {} bytes", kMaxZoneBytes));
  }
  return {.address = options.advertise.empty() ? where.address() : options.advertise,
          .join = options.join,
          .weight = options.weight,
          .zone = options.zone,
          .settings = options.settings};
}

uint64_t fresh_seed() {
  std::random_device entropy;
  return uint64_t{entropy()} << 32 | entropy();
}

class Server final : private Host {
 public:
  Server(const ServerOptions& options, const HostAndPort& where)
      : config_(peer_config(options, where)), network_(where, kTickInterval), directory_(options.data) {
    logger_.set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$ %v");
    log(Severity::info, fmt::format("gyre {} is listening on {}, with its data in {}", GYRE_VERSION,
                                    where.address(), printable(options.data.string())));
    network_.accept(
        [this](Connection& connection) { return std::make_unique<Greeter>(connection, *peer_, *links_); });
    if (config_.join.empty()) config_.former = directory_.former_state();
  }

  void run() {
    while (true) {
      const PeerId id = live_one_life();
      if (!ending_) return log(Severity::info, "stopped, and still a member. Start it again to carry on");
      const std::filesystem::path aside = directory_.retire(id, *ending_, config_.former);
      if (ending_ == Ending::left)
        return log(Severity::info, "has handed over all its data and left the cluster");
      log(Severity::warning,
          fmt::format("this peer was removed while it was away. Its old data is set aside in {}, "
                      "and it joins as a new member",
                      printable(aside.string())));
      ending_.reset();
    }
  }

 private:
  // Runs one identity until it ends or the process is told to stop.
  PeerId live_one_life() {
    std::optional<Peer> living;  // Outlasts the disk, whose threads read the records that it owns.
    const std::unique_ptr<Disk> disk = open_file_disk(
        directory_.store(), [this](std::function<void()> task) { network_.post(std::move(task)); });
    Links links(network_, *this, config_.address);
    Peer& peer = living.emplace(config_, static_cast<Host&>(*this), *disk, fresh_seed());
    peer_ = &peer;
    links_ = &links;
    links.deliver_to(peer);

    while (!ending_ && !network_.interrupted()) {
      do {
        peer.flush();
        network_.send();
      } while (network_.resume());
      if (!ending_ && network_.wait()) peer.tick();
    }
    network_.drop_all_connections();
    return peer.context().self();
  }

  Instant now() const override { return network_.now(); }
  WallTime wall_time() const override {
    return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
  }
  void send(const Address& to, Lane lane, std::string_view frame) override { links_->send(to, lane, frame); }
  void log(Severity severity, std::string_view line) override {
    logger_.log(severity == Severity::warning ? spdlog::level::warn : spdlog::level::info, line);
  }
  void retire(Ending ending, SharedState last) override {
    ending_ = ending;
    config_.former = std::move(last);
  }

  PeerConfig config_;
  Network network_;
  DataDirectory directory_;
  spdlog::logger logger_{"gyre", std::make_shared<spdlog::sinks::stderr_color_sink_st>()};
  Peer* peer_ = nullptr;
  Links* links_ = nullptr;
  std::optional<Ending> ending_;
};

}  // namespace

void serve(const ServerOptions& options) { Server(options, {options.host, options.port}).run(); }

}  // namespace gyre
