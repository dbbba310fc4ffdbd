#include "tests/sim/workload.h"

#include <algorithm>
#include <utility>

#include "base/assert.h"

namespace gyre::sim {
namespace {

constexpr size_t kHotKeys = 3;
constexpr size_t kWarmKeys = 40;
constexpr std::string_view kLoose = "loose-";  // Keys written at consistency one. They only have to converge.

std::string stored(std::string_view key) { return stored_key(TableId::standard, key); }

}  // namespace

Workload::Workload(Cluster& cluster, size_t keys) : cluster_(cluster) {
  for (size_t index = 0; index < keys; ++index) {
    histories_[stored(keys_.emplace_back(fmt::format("key-{}", index)))];
  }
}

void Workload::fill() {
  GYRE_ASSERT(perform_on_every_key([this](const std::string& key) { return Request{fresh_put(key)}; }));
}

bool Workload::perform_on_every_key(const std::function<Request(const std::string&)>& request_for) {
  const size_t failed_before = failed_;
  for (const std::string& key : keys_) perform(request_for(key), [] {});
  return cluster_.scheduler.run_until([this] { return in_flight_ == 0; }, 1min) && failed_ == failed_before;
}

void Workload::start(size_t clients) {
  running_ = true;
  succeeded_ = failed_ = 0;
  slowest_ = {};
  for (size_t client = 0; client < clients; ++client) act();
}

Put Workload::fresh_put(const std::string& key) { return {key, fmt::format("value-{}", ++values_)}; }

std::string Workload::choose_key() {
  Random& random = cluster_.random;
  return keys_[random.below(std::min(keys_.size(), random.chance(0.6) ? kHotKeys : kWarmKeys))];
}

void Workload::act() {
  if (!running_) return;
  Random& random = cluster_.random;
  Request request{.timeout = random.between(300ms, 1500ms)};
  const uint64_t percent = random.below(100);
  if (percent < 52) {
    request.action = Get{choose_key()};
  } else if (percent < 88) {
    request.action = fresh_put(choose_key());
  } else if (percent < 96) {
    request.action = Delete{choose_key()};
  } else if (percent < 98) {
    request.action = Scan{.cursor = cursor_, .limit = static_cast<uint32_t>(1 + random.below(20))};
  } else {
    request.action = fresh_put(fmt::format("{}{}", kLoose, random.below(10)));
    request.consistency = Consistency::one;
  }
  // Most of the next requests follow at once, to land within the same few rounds of messages.
  const Duration pause = random.between(0ms, random.chance(0.7) ? 1ms : 3 * longest_pause);
  perform(std::move(request), [this, pause] { cluster_.scheduler.after(pause, [this] { act(); }); });
}

void Workload::perform(Request request, Then then) {
  std::vector<Machine*> choices = gateways.empty() ? cluster_.running() : gateways;
  std::erase_if(choices, [](const Machine* machine) { return machine->paused(); });
  Machine& via = choices.empty() ? cluster_[0] : *cluster_.random.pick(choices);
  ++in_flight_;
  via.submit(request, [this, request, then = std::move(then), called = ++clock_,
                       began = cluster_.scheduler.now(), address = via.address()](Reply&& reply) {
    --in_flight_;
    slowest_ = std::max(slowest_, cluster_.scheduler.now() - began);
    record(request, reply, called);
    if (cluster_.verbose && request.key() != nullptr) {
      cluster_.narrate(fmt::format("{} to {}: {} {} through {}: {}", called, clock_,
                                   request.writes() ? "write" : "read", *request.key(), address,
                                   reply.error.empty() ? "done" : reply.error));
    }
    then();
  });
}

void Workload::record(const Request& request, const Reply& reply, uint64_t called) {
  const uint64_t returned = ++clock_;
  const bool answered =
      reply.outcome == Outcome::done || (reply.outcome == Outcome::not_found && !request.writes());
  const bool unknown = reply.outcome == Outcome::unknown && request.writes();
  ++(answered ? succeeded_ : failed_);
  if (!answered && !unknown) {
    if (reply.outcome != Outcome::unavailable)
      fault_ = "a request had an outcome that it cannot have: " + reply.error;
    return;
  }
  if (const auto* scan = std::get_if<Scan>(&request.action))
    return record_page(*scan, std::get<Page>(reply.result), called);
  if (request.key()->starts_with(kLoose)) return;

  Operation operation{request.writes() ? Operation::Kind::write : Operation::Kind::read, std::nullopt, called,
                      unknown ? kNever : returned};
  if (const auto* put = std::get_if<Put>(&request.action)) operation.value = put->value;
  if (!request.writes() && reply.outcome == Outcome::done)
    operation.value = std::get<Entry>(reply.result).value;
  histories_.at(stored(*request.key())).push_back(std::move(operation));
}

// A page is a read of every key that it covers, including those that it leaves out.
void Workload::record_page(const Scan& scan, const Page& page, uint64_t called) {
  cursor_ = page.cursor;
  const auto end = page.cursor.empty() ? histories_.end() : histories_.lower_bound(page.cursor);
  for (auto key = histories_.lower_bound(scan.cursor); key != end; ++key) {
    const auto entry = std::ranges::find(page.entries, user_key(key->first), &Entry::key);
    key->second.push_back({Operation::Kind::read,
                           entry == page.entries.end() ? std::nullopt : std::optional(entry->value), called,
                           clock_});
  }
}

std::optional<std::string> Workload::conclude() {
  stop();
  gateways.clear();
  cluster_.heal();
  cluster_.narrate("healed");
  std::optional<std::string> trouble;
  const bool quiet = cluster_.poll(
      [&] {
        trouble = in_flight_ > 0         ? "a request was never answered"
                  : !cluster_.settle(0s) ? "the cluster never settled"
                                         : cluster_.disagreement();
        if (trouble) cluster_.scheduler.run_for(200ms);
        return !trouble;
      },
      2min);
  if (quiet && !perform_on_every_key([](const std::string& key) { return Request{Get{key}}; })) {
    trouble = "a read failed in a healthy cluster";
  }
  for (const auto& [key, history] : histories_) {
    if (is_linearizable(history)) continue;
    cluster_.narrate("\n" + to_string(history));
    return fmt::format("the history of {} is not linearizable", user_key(key));
  }
  return fault_ ? fault_ : trouble;
}

}  // namespace gyre::sim
