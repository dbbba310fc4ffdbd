#include "tests/sim/workload.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/assert.h"

namespace gyre::sim {
namespace {

constexpr size_t kHotKeys = 3;
constexpr size_t kWarmKeys = 40;
constexpr std::array kCounters{"counter-a", "counter-b"};
constexpr std::array kCarts{"cart-a", "cart-b", "cart-c", "cart-d"};
constexpr const char* kRegisterTable = "registers";
constexpr const char* kSortKey = "s";

bool can_have(const Request& request, const Reply& reply) {
  switch (reply.outcome) {
    case Outcome::not_found:
      return !request.writes();
    case Outcome::unknown:
      return request.writes();
    case Outcome::condition_failed:
      return request.conditional();
    case Outcome::bad_request:
      return reply.error.find("siblings") != std::string::npos ||
             reply.error.find("no table") != std::string::npos;
    default:
      return reply.outcome == Outcome::done || reply.outcome == Outcome::unavailable;
  }
}

}  // namespace

Workload::Workload(Cluster& cluster, size_t keys, std::optional<Partitioning> partitioning)
    : cluster_(cluster), partitioning_(partitioning) {
  if (partitioning) {
    const CreateTable create{.sort_key = SortKey::text, .partitioning = *partitioning};
    GYRE_ASSERT(cluster.call(cluster[0], {create, kRegisterTable}).outcome == Outcome::done &&
                cluster.settle());
    registers_ = RegisterLedger(cluster.state()->table_named(kRegisterTable)->id, text_term(kSortKey));
  }
  for (size_t index = 0; index < keys; ++index)
    registers_.expect(keys_.emplace_back(fmt::format("key-{}", index)));
  for (const char* counter : kCounters) registers_.expect(counter);
}

void Workload::fill() {
  GYRE_ASSERT(
      perform_on_every_key([this](const std::string& key) { return Request{Put{key, fresh_value()}}; }));
  has_carts_ = cluster_
                   .call(*cluster_.running().front(),
                         {CreateTable{.conflicts = Conflicts::keep,
                                      .partitioning = partitioning_.value_or(Partitioning::hash)},
                          kCartTable})
                   .outcome == Outcome::done;
  GYRE_ASSERT(has_carts_ && cluster_.settle());
}

bool Workload::perform_on_every_key(const std::function<Request(const std::string&)>& request_for) {
  const size_t failed_before = failed_;
  for (const std::string& key : keys_) perform(request_for(key), [](const Reply&) {});
  return cluster_.scheduler.run_until([this] { return in_flight_ == 0; }, 1min) && failed_ == failed_before;
}

void Workload::start(size_t clients) {
  running_ = true;
  succeeded_ = failed_ = 0;
  slowest_ = {};
  for (size_t client = 0; client < clients; ++client) act();
}

void Workload::act() {
  if (!running_) return;
  if (has_carts_ && random_.chance(0.06)) return merge_siblings();
  Request request = choose_request();
  // Only requests with like timeouts share their rounds.
  request.timeout = random_.chance(0.6) ? 1s : random_.between(300ms, random_.chance(0.25) ? 5s : 1500ms);
  perform(request, [this, request](const Reply& reply) {
    if (const auto* page = std::get_if<Page>(&reply.result)) cursor_ = page->cursor;
    if (request.consistency == Consistency::one && reply.outcome == Outcome::done) {
      loose_[*request.key()] = std::get<Put>(request.action).value;
    }
    rest();
  });
}

// Most of the next requests follow at once, to land within the same few rounds of messages.
void Workload::rest() {
  cluster_.scheduler.after(random_.between(0ms, random_.chance(0.7) ? 1ms : 180ms), [this] { act(); });
}

Request Workload::choose_request() {
  const uint64_t percent = random_.below(100);
  if (percent < 2) return {Scan{.cursor = cursor_, .limit = static_cast<uint32_t>(1 + random_.below(20))}};
  if (percent < 4)
    return {.action = Put{fmt::format("loose-{}", ++values_), fresh_value()},
            .consistency = Consistency::one};
  return percent < 16 ? choose_for_counter() : choose_for_register();
}

Request Workload::choose_for_register() {
  const std::string& key =
      keys_[random_.below(std::min(keys_.size(), random_.chance(0.6) ? kHotKeys : kWarmKeys))];
  const std::optional<Stamp> version = registers_.last_version(key);
  const std::optional<Duration> ttl =
      random_.chance(0.1) ? std::optional(random_.between(1ms, 800ms)) : std::nullopt;
  const uint64_t percent = random_.below(100);
  if (percent < 46) return {Get{key}};
  if (percent < 68) return {Put{key, fresh_value(), ttl}};
  if (percent < 77) return {Delete{key}};
  if (percent < 83 || !version) return {Put{key, fresh_value(), ttl, {.absent = true}}};
  if (percent < 96) return {Put{key, fresh_value(), ttl, {version}}};
  return {Delete{key, {version}}};
}

Request Workload::choose_for_counter() {
  const std::string key = random_.pick(kCounters);
  const uint64_t percent = random_.below(100);
  if (percent < 65) return {Increment{key}};
  if (percent < 90) return {Get{key}};
  return percent < 97 ? Request{Put{key, std::to_string(++values_ * 1000)}} : Request{Delete{key}};
}

// Reads a cart, and then replaces what it read, deletes that, or adds to it blindly.
void Workload::merge_siblings() {
  const std::string key = random_.pick(kCarts);
  const Consistency consistency = random_.chance(0.3) ? Consistency::one : Consistency::quorum;
  perform({Get{key}, kCartTable, consistency, 1s}, [this, key, consistency](const Reply& read) {
    const Entry seen =
        read.outcome == Outcome::done && random_.chance(0.8) ? std::get<Entry>(read.result) : Entry();
    Request write{Put{.key = key, .value = fresh_value(), .context = seen.context}, kCartTable, consistency,
                  1s};
    if (!seen.context.empty() && random_.chance(0.4))
      write.action = Delete{.key = key, .context = seen.context};
    perform(write, [this, write, seen](const Reply& reply) {
      siblings_.record_write(write, seen.siblings, reply.outcome);
      rest();
    });
  });
}

Request Workload::placed(Request request) const {
  if (!partitioning_ || request.table == kCartTable) return request;
  request.table = kRegisterTable;
  if (request.key() != nullptr) request.sort = kSortKey;
  return request;
}

void Workload::perform(Request request, Then then) {
  request = placed(std::move(request));
  std::vector<Machine*> choices = cluster_.running();
  std::erase_if(choices, [](const Machine* machine) { return machine->paused(); });
  Machine& via = choices.empty() ? cluster_[0] : *random_.pick(choices);
  ++in_flight_;
  via.submit(request, [this, request, then = std::move(then), called = ++clock_,
                       began = cluster_.scheduler.now(), address = via.address()](Reply&& reply) {
    --in_flight_;
    ++clock_;
    slowest_ = std::max(slowest_, cluster_.scheduler.now() - began);
    const bool failure = reply.outcome >= Outcome::bad_request && reply.outcome <= Outcome::unknown;
    ++(failure ? failed_ : succeeded_);
    if (!can_have(request, reply)) {
      fault_ = "a request had an outcome that it cannot have: " + reply.error;
    } else if (request.table != kCartTable && reply.outcome != Outcome::bad_request &&
               (request.key() == nullptr || !request.key()->starts_with("loose"))) {
      registers_.record(request, reply, called, clock_);
    }
    if (cluster_.verbose && request.key() != nullptr) {
      const Entry* entry = std::get_if<Entry>(&reply.result);
      cluster_.narrate(fmt::format("{} to {}: {} {} through {}: {}", called, clock_,
                                   request.writes() ? "write" : "read", *request.key(), address,
                                   entry != nullptr ? to_string(entry->version) : reply.error));
    }
    then(reply);
  });
}

std::optional<std::string> Workload::await_quiet() {
  std::optional<std::string> trouble;
  const auto quiet = [&] {
    trouble = in_flight_ > 0         ? "a request was never answered"
              : !cluster_.settle(0s) ? "the cluster never settled"
                                     : cluster_.disagreement();
    if (!trouble) trouble = cluster_.leftovers();
    if (!trouble && partitioning_) {
      const Epoch epoch = cluster_.state()->epoch;
      cluster_.scheduler.run_for(2s);
      if (cluster_.state()->epoch != epoch) trouble = "the ranges never came to rest";
    }
    if (trouble) cluster_.scheduler.run_for(200ms);
    return !trouble;
  };
  cluster_.poll(quiet, 3min);
  return trouble;
}

std::optional<std::string> Workload::read_everything() {
  const bool lost_data = std::ranges::any_of(cluster_.machines, &Machine::lost_data);
  keys_.insert(keys_.end(), kCounters.begin(), kCounters.end());
  if (!perform_on_every_key([](const std::string& key) { return Request{Get{key}}; }))
    return "a read failed in a healthy cluster";
  const auto read = [&](const std::string& key, const char* table) {
    const Reply reply = cluster_.call(*cluster_.running().front(), placed({Get{key}, table}));
    return reply.outcome == Outcome::done ? std::get<Entry>(reply.result) : Entry();
  };
  for (const auto& [key, value] : loose_) {
    if (!lost_data && read(key, "default").value != value)
      return "the write of " + key + " never reached its replicas";
  }
  for (const char* cart : kCarts) {
    if (auto fault = siblings_.fault(cart, read(cart, kCartTable).siblings, lost_data)) return fault;
  }
  return std::nullopt;
}

std::optional<std::string> Workload::conclude() {
  stop();
  cluster_.heal();
  cluster_.narrate("healed");
  std::optional<std::string> trouble = await_quiet();
  if (!trouble) trouble = read_everything();
  std::string story;
  if (auto fault = registers_.fault(story)) {
    cluster_.narrate("\n" + story);
    return fault;
  }
  return fault_ ? fault_ : trouble;
}

}  // namespace gyre::sim
