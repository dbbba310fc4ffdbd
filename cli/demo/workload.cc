#include "cli/demo/workload.h"

#include <algorithm>
#include <future>
#include <thread>

#include <fmt/core.h>

#include "base/random.h"
#include "cli/failure.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

constexpr size_t kThreads = 16;
constexpr Duration kPause = 5ms;
constexpr int kRequestsPerTurn = 5;
constexpr int kAttempts = 3;

std::string key_name(size_t key) { return fmt::format("user:{}", key); }

// About a kilobyte, so that a move has something to carry.
std::string value_of(size_t key, uint32_t edition) {
  return fmt::format(R"({{"user":{},"visits":{},"notes":"{:.<950}"}})", key, edition, "");
}

}  // namespace

void Workload::load(const std::stop_token& stop) { for_every_key(stop, &Workload::write); }

void Workload::run(const std::stop_token& stop) {
  Random random(1);
  Client client;
  for (; !stop.stop_requested(); std::this_thread::sleep_for(kPause)) {
    const size_t key = random.below(kKeys);
    const Reply reply = random.chance(0.2) ? write(client, key) : read(client, key);
    if (reply.outcome != Outcome::done) ++failures;
    if (++requests % kRequestsPerTurn == 0) client.move_on();
  }
}

void Workload::verify(const std::stop_token& stop) {
  for_every_key(stop, &Workload::read);
  if (wrong_reads_ > 0) {
    throw Failure(Outcome::failed, counted(wrong_reads_, "read was", "reads were") + " wrong or out of date");
  }
}

Reply Workload::write(Client& client, size_t key) {
  Editions& editions = possible_[key];
  const uint32_t edition = ++editions.written;
  Reply reply = fleet_.send(client, {.action = Put{key_name(key), value_of(key, edition)}});
  if (reply.outcome == Outcome::done) editions.acknowledged = edition;
  if (reply.outcome == Outcome::unknown) editions.in_doubt.push_back(edition);
  return reply;
}

Reply Workload::read(Client& client, size_t key) {
  Reply reply = fleet_.send(client, {.action = Get{key_name(key)}});
  if (reply.outcome != Outcome::done && reply.outcome != Outcome::not_found) return reply;
  const auto* entry = std::get_if<Entry>(&reply.result);
  const auto was_read = [&](uint32_t edition) {
    return entry != nullptr && entry->value == value_of(key, edition);
  };
  if (was_read(possible_[key].acknowledged) || std::ranges::any_of(possible_[key].in_doubt, was_read))
    return reply;
  ++wrong_reads_;
  return Reply::failure(Outcome::failed, "it does not hold what was last written");
}

void Workload::for_every_key(const std::stop_token& stop, Reply (Workload::*step)(Client&, size_t)) {
  const auto work = [&](size_t first) {
    Client client;
    for (size_t key = first; key < kKeys && !stop.stop_requested(); key += kThreads) {
      for (int attempt = 1;; ++attempt) {
        const Reply reply = (this->*step)(client, key);
        if (reply.outcome == Outcome::done) break;
        if (attempt == kAttempts) throw Failure(Outcome::failed, key_name(key) + ": " + reply.error);
      }
    }
  };
  std::vector<std::future<void>> workers(kThreads);
  for (size_t i = 0; i < kThreads; ++i) workers[i] = std::async(std::launch::async, work, i);
  for (auto& worker : workers) worker.get();
}

}  // namespace gyre::cli
