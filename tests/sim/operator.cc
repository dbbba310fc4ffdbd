#include "tests/sim/operator.h"

#include <array>
#include <utility>
#include <vector>

#include "tests/sim/catalog.h"
#include "tests/sim/workload.h"

namespace gyre::sim {

void Operator::rearrange() {
  const SharedState state = cluster_.state();
  if (!state) return;
  std::vector<Table> tables = state->tables;
  std::erase_if(tables, [](const Table& table) { return table.hidden() || table.id == TableId::standard; });
  const Table& table = random_.pick(tables);
  const auto some_peer = [&] { return random_.pick(state->members).id; };
  static constexpr std::array kBuckets{1U, 2U, 3U, 4U, 7U, 64U};
  const uint32_t buckets = random_.pick(kBuckets);

  const uint64_t percent = random_.below(100);
  if (percent < 25) {
    PinKeys pin{{some_key(table), some_key(table)}};
    for (uint64_t count = random_.below(5); count > 0; --count) pin.peers.push_back(some_peer());
    order(pin, pin.peers.empty() ? "unpin" : "pin", table.name);
  } else if (percent < 45) {
    order(SpreadKeys{.partition = some_key(table), .buckets = buckets}, "spread a key", table.name);
  } else if (percent < 65) {
    const auto bound = [&] { return random_.chance(0.7) ? std::optional(some_key(table)) : std::nullopt; };
    order(SpreadKeys{.from = bound(), .to = bound(), .buckets = buckets}, "spread a range", table.name);
  } else if (percent < 80) {
    order(Configure{.range_bytes = random_.chance(0.6) ? 1000 : 50'000}, "change the size of ranges");
  } else if (percent < 88) {
    order(Reweigh{some_peer(), random_.chance(0.5) ? 1.0 : 2.0}, "change a weight");
  } else if (percent < 92) {
    order(Cancel{}, "cancel");
  } else {
    order(Configure{.rebalance = Rebalance::manual}, "rebalance by hand");
  }
}

void Operator::attend() {
  const SharedState state = cluster_.state();
  if (!state || state->settings.rebalance != Rebalance::manual) return;
  if (random_.chance(0.15))
    return order(Configure{.rebalance = Rebalance::automatic}, "rebalance automatically");
  if (random_.chance(0.15)) return order(Cancel{}, "cancel");
  state->blueprint&& random_.chance(0.8) ? order(Commit{}, "commit") : order(ShowPlan{}, "plan");
}

std::optional<std::string> Operator::restore_automatic() {
  cluster_.scheduler.run_for(2 * kDefaultTimeout);  // For the orders that are still under way.
  for (int attempt = 0; attempt < 20; ++attempt) {
    const std::vector<Machine*> running = cluster_.running();
    const Reply reply = cluster_.call(*random_.pick(running), {Configure{.rebalance = Rebalance::automatic}});
    if (reply.outcome == Outcome::done) return std::nullopt;
    cluster_.scheduler.run_for(1s);
  }
  return "a healed cluster takes no orders";
}

void Operator::order(Action action, std::string_view what, const std::string& table) {
  const std::vector<Machine*> running = cluster_.running();
  if (running.empty()) return;
  Machine& via = *random_.pick(running);
  cluster_.narrate(fmt::format("== {} ({}) through {}", what, table, via.address()));
  via.submit({std::move(action), table}, [this](Reply&& reply) {
    if (reply.outcome != Outcome::done) cluster_.narrate("refused: " + reply.error);
  });
}

std::string Operator::some_key(const Table& table) {
  if (table.name == Catalog::kTable) return fmt::format("shelf-{}", random_.below(8));
  if (table.name == Workload::kCartTable)
    return fmt::format("cart-{}", static_cast<char>('a' + random_.below(4)));
  return random_.chance(0.15) ? "counter-a"
                              : fmt::format("key-{}", random_.below(random_.chance(0.5) ? 3 : 40));
}

}  // namespace gyre::sim
