#include "cli/demo/fleet.h"

#include <algorithm>
#include <csignal>
#include <limits>
#include <utility>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "cli/failure.h"

namespace gyre::cli {
namespace {

constexpr uint32_t kLastPort = std::numeric_limits<uint16_t>::max();
// A peer logs this once the port is its own.
constexpr std::string_view kListening = "listening on";

}  // namespace

Fleet::Fleet(uint16_t first_port, uint16_t count, std::vector<std::string> settings)
    : settings_(std::move(settings)), next_port_(first_port + count) {
  std::vector<Address> founders;
  for (uint32_t number = first_port; number < next_port_; ++number) {
    if (number > kLastPort) throw std::invalid_argument("--port leaves too few ports above it");
    auto port = Port::reserve(static_cast<uint16_t>(number));
    if (!port) {
      throw std::invalid_argument(fmt::format(
          "port {} is in use, and the demo needs {} to {}. Stop what uses it, or choose others with --port.",
          number, first_port, next_port_ - 1));
    }
    founders.push_back(enrol(std::move(*port)));
  }
  for (const Address& founder : founders) start(founder, founders);
}

Address Fleet::add() {
  const std::scoped_lock lock(mutex_);
  const std::vector<Address> join = serving();
  if (join.empty()) throw std::invalid_argument("A new peer needs a running one to join");
  while (next_port_ <= kLastPort) {
    if (auto port = Port::reserve(static_cast<uint16_t>(next_port_++))) {
      Address address = enrol(std::move(*port));
      start(address, join);
      return address;
    }
  }
  throw std::invalid_argument("No port is left for another peer");
}

void Fleet::kill(const Address& peer) {
  const std::scoped_lock lock(mutex_);
  if (!find(peer).runs()) throw std::invalid_argument(peer + " is not running");
  find(peer).process->kill();
}

void Fleet::restart(const Address& peer) {
  const std::scoped_lock lock(mutex_);
  if (find(peer).runs()) throw std::invalid_argument(peer + " is already running");
  if (!Port::reserve(find(peer).port.number())) throw std::invalid_argument(peer + " is now in other use");
  start(peer, serving());
}

std::vector<Address> Fleet::serving() {
  const std::scoped_lock lock(mutex_);
  std::vector<Address> addresses;
  for (auto& [address, peer] : peers_) {
    if (!peer.runs()) continue;
    peer.listens = peer.listens || read_file(log_of(peer)).find(kListening) != std::string::npos;
    if (peer.listens) addresses.push_back(address);
  }
  return addresses;
}

bool Fleet::runs(const Address& peer) {
  const std::scoped_lock lock(mutex_);
  return peers_.contains(peer) && peers_.at(peer).runs();
}

size_t Fleet::running() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(peers_, [](const auto& entry) { return entry.second.runs(); });
}

void Fleet::check() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, peer] : peers_) {
    const int code = peer.process->exit_code().value_or(0);
    if (code == 0 || code == 128 + SIGKILL) continue;
    const std::string log = boost::trim_copy(read_file(log_of(peer)));
    throw Failure(Outcome::failed, fmt::format("the peer at {} stopped with code {}: {}", address, code,
                                               log.substr(log.rfind('\n') + 1)));
  }
}

Reply Fleet::send(Client& client, const Request& request) {
  std::vector<Address> peers = serving();
  if (peers.empty()) return Reply::failure(Outcome::unavailable, "No peer is running.");
  if (!client.peer())
    std::ranges::rotate(peers, peers.begin() + static_cast<ptrdiff_t>(turn_++ % peers.size()));
  client.set_peers(peers);
  Reply reply = client.send(request);
  if (reply.outcome == Outcome::unavailable) client.move_on();
  return reply;
}

Fleet::Peer& Fleet::find(const Address& address) {
  const auto found = peers_.find(address);
  if (found == peers_.end()) throw std::invalid_argument(address + " is not one of the demo's peers");
  return found->second;
}

Address Fleet::enrol(Port port) {
  Address address = HostAndPort{"127.0.0.1", port.number()}.address();
  peers_.emplace(address, Peer{std::move(port)});
  return address;
}

void Fleet::start(const Address& address, const std::vector<Address>& join) {
  Peer& peer = find(address);
  // With no environment, the user's GYRE_* variables cannot point it at anything of theirs.
  Launch launch{.words = {std::filesystem::read_symlink("/proc/self/exe"), "node", "--port",
                          fmt::to_string(peer.port.number()), "--join", fmt::to_string(fmt::join(join, ","))},
                .directory = directory_.path(),
                .errors = log_of(peer)};
  launch.words.insert(launch.words.end(), settings_.begin(), settings_.end());
  std::filesystem::remove(launch.errors);
  peer.listens = false;
  peer.process = std::make_unique<Child>(std::move(launch));
}

std::filesystem::path Fleet::log_of(const Peer& peer) const {
  return directory_.path() / fmt::format("{}.log", peer.port.number());
}

}  // namespace gyre::cli
