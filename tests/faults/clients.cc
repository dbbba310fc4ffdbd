#include "tests/faults/clients.h"

#include <utility>

namespace gyre::test {
namespace {

constexpr size_t kClients = 10;
constexpr uint64_t kHotKeys = 2;
// A fresh key turns hot after this many calls and returns, which keeps each history short enough to check.
constexpr uint64_t kTicksPerKey = 400;

const char* name_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::done:
      return "done";
    case Outcome::not_found:
      return "not found";
    case Outcome::condition_failed:
      return "condition failed";
    case Outcome::unavailable:
      return "not applied";
    case Outcome::unknown:
      return "unknown";
    default:
      return "error";
  }
}

const char* kind_of(const Request& request) {
  if (std::holds_alternative<Increment>(request.action)) return "increment";
  if (request.conditional()) return "conditional write";
  return !request.writes() ? "get" : std::holds_alternative<Put>(request.action) ? "put" : "delete";
}

bool is_possible(const Request& request, Outcome outcome) {
  return outcome == Outcome::done || outcome == Outcome::unavailable ||
         outcome == (request.writes() ? Outcome::unknown : Outcome::not_found) ||
         (outcome == Outcome::condition_failed && request.conditional());
}

}  // namespace

Clients::Clients(const std::vector<Peer*>& peers, Security security, uint64_t seed)
    : security_(std::move(security)) {
  send_through(peers);
  for (Random seeds(seed); threads_.size() < kClients;) {
    threads_.emplace_back([this, random = Random(seeds.next())](const std::stop_token& stop) mutable {
      for (Client client({}, Routing::given, security_); !stop.stop_requested();
           std::this_thread::sleep_for(random.between(0ms, 10ms))) {
        if (!client.peer() || random.chance(0.05)) {
          const std::vector<Address> choices = gateways();
          client.set_peers({random.pick(choices)});
        }
        random.chance(0.7) ? use_register(client, random) : use_counter(client, random);
      }
    });
  }
}

void Clients::send_through(const std::vector<Peer*>& peers) {
  const std::scoped_lock lock(mutex_);
  gateways_.clear();
  for (const Peer* peer : peers) gateways_.push_back(peer->address());
}

std::vector<Address> Clients::gateways() {
  const std::scoped_lock lock(mutex_);
  return gateways_;
}

Testimony Clients::finish() {
  threads_.clear();
  Client client(gateways(), Routing::given, security_);
  for (const std::string& key : keys_) {
    const Reply reply = perform(client, Get{key}, 1min);
    if (reply.outcome == Outcome::unavailable) testimony_.oddities.push_back("after healing: " + reply.error);
  }
  return std::move(testimony_);
}

void Clients::use_register(Client& client, Random& random) {
  const std::string key = choose_key("register", random);
  const std::string value = fmt::format("value-{}", ++clock_);
  if (random.chance(0.3)) {
    random.chance(0.75) ? perform(client, Put{key, value}) : perform(client, Delete{key});
    return;
  }
  const Reply read = perform(client, Get{key});
  if (random.chance(0.4)) return;
  const auto* entry = std::get_if<Entry>(&read.result);
  const Condition as_read = entry != nullptr ? Condition{entry->version} : Condition{.absent = true};
  if (entry != nullptr && random.chance(0.2)) {
    perform(client, Delete{key, as_read});
  } else {
    perform(client, Put{.key = key, .value = value, .condition = as_read});
  }
}

void Clients::use_counter(Client& client, Random& random) {
  const std::string key = choose_key("counter", random);
  const uint64_t percent = random.below(100);
  if (percent < 65) {
    perform(client, Increment{key});
  } else if (percent < 92) {
    perform(client, Get{key});
  } else if (percent < 98) {
    perform(client, Put{key, std::to_string(++clock_ * 1000)});
  } else {
    perform(client, Delete{key});
  }
}

// Old keys are visited too, since they have been through more faults, moves and purges.
std::string Clients::choose_key(std::string_view kind, Random& random) const {
  const uint64_t count = kHotKeys + clock_ / kTicksPerKey;
  return fmt::format("{}-{}", kind, count - random.below(random.chance(0.8) ? kHotKeys : count));
}

Reply Clients::perform(Client& client, Action action, Duration timeout) {
  const Request request{.action = std::move(action), .timeout = timeout};
  const uint64_t called = ++clock_;
  Reply reply = client.send(request);
  const uint64_t returned = ++clock_;

  const std::scoped_lock lock(mutex_);
  const std::string& key = *request.key();
  if (keys_.insert(key).second) testimony_.ledger.expect(key);
  ++testimony_.tally[fmt::format("{}: {}", kind_of(request), name_of(reply.outcome))];
  if (is_possible(request, reply.outcome)) {
    testimony_.ledger.record(request, reply, called, returned);
  } else {
    testimony_.oddities.push_back(fmt::format("{} of {}: {}", kind_of(request), key, reply.error));
  }
  return reply;
}

}  // namespace gyre::test
