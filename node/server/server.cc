#include "node/server/server.h"

#include <optional>
#include <random>
#include <stdexcept>
#include <utility>

#include "base/text.h"
#include "node/peer.h"
#include "node/server/data_directory.h"
#include "node/server/governor.h"
#include "node/server/greeter.h"
#include "node/server/links.h"
#include "node/server/log.h"
#include "node/server/network.h"
#include "security/secrets.h"
#include "storage/files/file_disk.h"

namespace gyre {
namespace {

constexpr size_t kMaxZoneBytes = 64;
constexpr int kMaxRoundsInTurn = 4;
constexpr Duration kEvictAfterAcrossHosts = 10min;  // Long enough for a machine to restart.
constexpr Duration kLongestDrain = 10s;
// For requests that are already on their way, and for clients to take their last replies.
constexpr Duration kTimeForClientsToLeave = 250ms;
constexpr int kDaysOfNotice = 30;

std::shared_ptr<const Tls> load_credentials(const ServerOptions& options) {
  if (options.credentials.empty()) {
    if (!options.peer_name.empty()) throw std::invalid_argument("--peer-name needs --credentials");
    return nullptr;
  }
  const std::string text = read_private_file(options.credentials);
  try {
    return Tls::for_peer(text, options.peer_name);
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(fmt::format("{}: {}", printable(options.credentials.string()), fault.what()));
  }
}

Reach reach_of_advertised(const ServerOptions& options, const Address& address) {
  const Reach reach = reach_of(parse_address(address).host);
  // If it is the host that is wrong, listening will say so.
  if (options.credentials.empty() && options.advertise.empty()) return reach;
  if (reach == Reach::everywhere) {
    throw std::invalid_argument(
        fmt::format("others cannot call {}. Give --advertise, with this machine's name or address", address));
  }
  if (reach == Reach::beyond && options.credentials.empty()) {
    throw std::invalid_argument(
        fmt::format("will not advertise {}: with no credentials a peer stays on loopback. Make them with "
                    "`gyre keygen FILE`, "
                    "and give --credentials FILE",
                    address));
  }
  return reach;
}

PeerConfig peer_config(const ServerOptions& options, const HostAndPort& where) {
  if (const auto fault = options.settings.fault()) throw std::invalid_argument(*fault);
  if (options.weight && !is_weight(*options.weight)) {
    throw std::invalid_argument(fmt::format("weight must be from {} to {}", kMinWeight, kMaxWeight));
  }
  if (options.zone.size() > kMaxZoneBytes || printable(options.zone) != options.zone) {
    throw std::invalid_argument(fmt::format("zone must be plain text of at most {} bytes", kMaxZoneBytes));
  }
  if (!options.replace.empty() && options.join.empty())
    throw std::invalid_argument("--replace needs --join, to find the cluster");
  if (options.router && !options.replace.empty())
    throw std::invalid_argument("a --router holds no data, and so cannot --replace a peer");
  const Address address = options.advertise.empty() ? where.address() : options.advertise;
  Settings settings = options.settings;
  if (reach_of_advertised(options, address) != Reach::loopback && !options.evict_after_given)
    settings.evict_after = kEvictAfterAcrossHosts;
  return {.address = address,
          .join = options.join,
          .weight = options.weight,
          .zone = options.zone,
          .replace = options.replace,
          .router = options.router,
          .limits = options.memory.store_limits(),
          .versions = options.versions,
          .settings = settings};
}

std::string describe(Ending ending, std::string_view damage) {
  if (ending == Ending::damaged) return "this peer's store is damaged: " + printable(damage);
  if (ending == Ending::rolled_back)
    return "this peer's directory was rolled back to an older copy, and lacks what it has acknowledged";
  return "this peer was removed while it was away";
}

bool has_other_copies(const ClusterState& state) {
  return state.layout.ring.replicas > 1 && state.layout.ring.holders.size() > 1;
}

uint64_t fresh_seed() {
  std::random_device entropy;
  return uint64_t{entropy()} << 32 | entropy();
}

class Server final : private Host {
 public:
  Server(const ServerOptions& options, const HostAndPort& where)
      : config_(peer_config(options, where)),
        tls_(load_credentials(options)),
        governor_(options.memory),
        network_(where, kTickInterval,
                 {options.memory.client_bytes(), [this] { return governor_.allowance().scarce; }}, tls_),
        directory_(options.data),
        log_(standard_error(options.log_format)) {
    log(Severity::info,
        fmt::format("gyre {} is listening on {}{}, with its data in {}", GYRE_VERSION, where.address(),
                    tls_ ? " with TLS" : "", printable(options.data.string())));
    if (!tls_) {
      log(Severity::info, "has no credentials, and so serves this machine only. `gyre keygen` makes them");
    } else if (const std::string host = parse_address(config_.address).host; !tls_->covers(host)) {
      log(Severity::info, fmt::format("has a certificate that is not for {}, so HTTP and Redis clients must "
                                      "call it by another name. See `gyre keygen --hosts`",
                                      host));
    }
    network_.accept(
        [this](Connection& connection) { return std::make_unique<Greeter>(connection, *gate_, *links_); },
        [this](Refusal why) { note(why); },
        [this](std::string_view line, bool dialled) {
          log_.write(dialled ? Source::link : Source::connection, Severity::warning, line, now());
        });
    if (config_.join.empty()) config_.former = directory_.former().state;
  }

  void run() {
    while (true) {
      const std::string damage = live_until_damaged();
      if (!ending_) return log(Severity::info, "stopped, and still a member. Start it again to carry on");
      const Ending ending = *std::exchange(ending_, std::nullopt);
      if (ending == Ending::rolled_back && !has_other_copies(*config_.former)) {
        throw StorageError(
            describe(ending, damage) +
            ". No other peer has copies, so it is left as it is. Put the newer directory back, or give "
            "up its data with `gyre remove --force`");
      }
      directory_.remember(directory_.former().id, config_.former);
      const std::filesystem::path aside = directory_.set_store_aside();
      if (ending == Ending::left) {
        std::filesystem::remove_all(aside);
        return log(Severity::info, "has handed over all its data and left the cluster");
      }
      log(Severity::warning, fmt::format("{}. Its old data is set aside in {}, and it {}",
                                         describe(ending, damage), printable(aside.string()),
                                         ending == Ending::dismissed ? "exits" : "joins as a new member"));
      if (ending == Ending::dismissed || network_.interruptions() > 0) return;
      config_.replace.clear();
    }
  }

 private:
  // Returns what the damage was, if that ended it. A peer is rebuilt only if others have copies.
  std::string live_until_damaged() {
    std::string damage;
    try {
      live();
    } catch (const DamageError& error) {
      const SharedState last = directory_.former().state;
      if (!last || !has_other_copies(*last)) throw;
      damage = error.what();
      retire(Ending::damaged, last);
    }
    config_.hints = ending_ == Ending::cast_out ? peer_->hints() : std::vector<Record>();
    network_.drop_all_connections();
    links_.reset();
    disk_.reset();
    governor_.watch(nullptr);
    peer_.reset();
    gate_.reset();
    return damage;
  }

  // Runs one identity until it ends or the process is told to stop.
  void live() {
    disk_ = open_file_disk(directory_.store(),
                           [this](std::function<void()> task) { network_.post(std::move(task)); },
                           {.wake_in = [this](Duration time) { network_.wake_in(time); }});
    Peer& peer = peer_.emplace(config_, static_cast<Host&>(*this), *disk_, fresh_seed());
    governor_.watch(&peer.context().store);
    config_.hints = {};
    gate_.emplace(peer, tls_ ? std::optional(tls_->first_token_hash()) : std::nullopt);
    links_.emplace(network_, log_, peer, config_);
    while (!ending_ && network_.interruptions() < 2) {
      if (network_.interruptions() == 1 && !draining_since_) drain(peer);
      work(peer);
      peer.work_ahead();
      if (ending_ || (draining_since_ && has_drained(peer))) return;
      if (network_.wait()) tick(peer);
    }
  }

  void tick(Peer& peer) {
    governor_.tick();
    peer.tick();
    gate_->tick();
    log_.tick(now());
    if (!tls_ || now() < next_look_at_certificate_) return;
    next_look_at_certificate_ = now() + 24h;
    if (const int days = tls_->days_left(); days < kDaysOfNotice) {
      log(Severity::warning,
          fmt::format("has a certificate with {} days left. Restart it with new credentials", days));
    }
  }

  void drain(Peer& peer) {
    draining_since_ = now();
    peer.drain();
    network_.wind_down();
  }

  bool has_drained(const Peer& peer) {
    const Duration spent = now() - *draining_since_;
    if (spent >= kLongestDrain) {
      log(Severity::warning,
          fmt::format("stops with work unfinished, after {}", format_duration(kLongestDrain)));
      return true;
    }
    return peer.drained() &&
           (spent >= kTimeForClientsToLeave ? !network_.is_serving() : !network_.has_clients());
  }

  // A peer that needs no other can answer page after page with no event between, so the rounds are counted.
  void work(Peer& peer) {
    for (int round = 1;; ++round) {
      gate_->advance();
      peer.flush();
      network_.send();
      if (round == kMaxRoundsInTurn) return wake();
      if (!network_.resume()) return;
    }
  }

  void note(Refusal why) {
    if (why == Refusal::too_slow || why == Refusal::no_token) return;
    log_.write(Source::connection, Severity::warning,
               why == Refusal::no_memory
                   ? "is refusing the clients that hold most memory, as their buffers are full"
                   : "is refusing new clients, as it has all that it can take. See `ulimit -n`",
               now());
  }

  Instant now() const override { return network_.now(); }
  WallTime wall_time() const override {
    return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
  }
  const Allowance& allowance() override { return governor_.allowance(); }
  void send(const Address& to, Lane lane, std::string_view frame) override { links_->send(to, lane, frame); }
  void wake() override {
    network_.post([] {});
  }
  void log(Severity severity, std::string_view line) override {
    log_.write(Source::cluster, severity, line, now());
  }
  // On a full disk the older note stays. It is only ever a way to find the cluster.
  void remember(PeerId self, const SharedState& state) override {
    try {
      directory_.remember(self, state);
    } catch (const StorageError& error) {
      log(Severity::warning, printable(error.what()));
    }
  }
  void retire(Ending ending, SharedState last) override {
    ending_ = ending;
    config_.former = std::move(last);
  }

  PeerConfig config_;
  std::shared_ptr<const Tls> tls_;
  Governor governor_;
  Network network_;
  DataDirectory directory_;
  Log log_;
  std::optional<Gate> gate_;
  std::optional<Peer> peer_;
  std::unique_ptr<Disk> disk_;  // Goes before the peer, since its threads read records that the peer owns.
  std::optional<Links> links_;
  std::optional<Ending> ending_;
  std::optional<Instant> draining_since_;
  Instant next_look_at_certificate_{};
};

}  // namespace

void serve(const ServerOptions& options) { Server(options, {options.host, options.port}).run(); }

}  // namespace gyre
