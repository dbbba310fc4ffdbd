#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

// The values of the keys, all asked for in one turn.
std::vector<std::string> get_at_once(Cluster& cluster, Machine& via, const std::vector<std::string>& keys) {
  std::vector<std::string> values(keys.size());
  size_t answered = 0;
  for (size_t index = 0; index < keys.size(); ++index) {
    via.submit({Get{keys[index]}}, [&, index](Reply&& reply) {
      values[index] = reply.outcome == Outcome::done ? std::get<Entry>(reply.result).value : reply.error;
      ++answered;
    });
  }
  REQUIRE(cluster.scheduler.run_until([&] { return answered == keys.size(); }, 10s));
  return values;
}

TEST_CASE(
    "each read of a batch gets its own newest version, though replicas differ and answers are cut short") {
  Cluster cluster(1);
  cluster.form(3);
  std::vector<std::string> keys{"absent"};
  std::vector<std::string> values{"no such key"};
  for (size_t number = 0; number < 12; ++number) {
    keys.push_back(std::to_string(number));
    values.emplace_back(number % 2 == 0 ? 200 * kKiB : 1, static_cast<char>('a' + number));
    REQUIRE(put(cluster, cluster[0], keys.back(), "old") == Outcome::done);
  }
  // Each replica misses a third of the new versions, and no repair makes up for it.
  Machine* left_out = nullptr;
  size_t largest_answer = 0;
  cluster.network.drops = [&](const Packet& packet) {
    if (carries<Found>(packet)) largest_answer = std::max(largest_answer, packet.frame->size());
    return packet.lane == Lane::bulk ||
           (left_out != nullptr && packet.to == left_out->address() && carries<Write>(packet));
  };
  for (size_t number = 1; number < keys.size(); ++number) {
    const size_t stale = number % 2 == 1 ? 0 : number % 3;
    left_out = &cluster[stale];
    REQUIRE(put(cluster, cluster[(stale + 1) % 3], keys[number], values[number]) == Outcome::done);
  }
  left_out = nullptr;
  REQUIRE(own_copy(cluster, cluster[0], keys[1]) == "old");
  for (size_t via = 0; via < 3; ++via) CHECK(get_at_once(cluster, cluster[via], keys) == values);
  CHECK(own_copy(cluster, cluster[0], keys[1]) == values[1]);
  CHECK(largest_answer > 512 * kKiB);
  CHECK(largest_answer < kMiB);
}

TEST_CASE("a stamp from a clock that is far ahead raises those of its own key, and of no other") {
  Cluster cluster(1);
  cluster.form(3);
  const auto version_of_put = [&](const std::string& key) {
    return std::get<Entry>(cluster.call(cluster[1], {Put{key, "v"}}).result).version;
  };
  Stamp ahead = version_of_put("first");
  ahead.time += uint64_t{Duration(24h).count()};
  for (Machine& machine : cluster.machines)
    machine.context().store.write(Record(stored_key(TableId::standard, "k"), RecordKind::value, ahead));
  cluster.scheduler.run_for(500ms);
  CHECK(version_of_put("k") > ahead);
  CHECK(version_of_put("other") < ahead);
}

}  // namespace
}  // namespace gyre::sim
