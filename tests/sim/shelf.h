#pragma once

#include <set>

#include <fmt/format.h>

#include "tests/sim/script.h"

namespace gyre::sim {

// One table of a cluster, as a patient client sees it.
struct Shelf {
  Shelf(Cluster& cluster, const CreateTable& create = {}) : cluster(cluster) {
    REQUIRE(call(create).outcome == Outcome::done);
    REQUIRE(cluster.settle());
  }

  Reply call(Request request) {
    request.table = "shelf";
    const std::vector<Machine*> running = cluster.running();
    return cluster.call(via != nullptr ? *via : *cluster.random.pick(running), std::move(request));
  }
  Reply call(Action action) { return call(Request{std::move(action)}); }

  void store(const std::string& key, const std::string& value, std::optional<std::string> sort = {}) {
    REQUIRE(call(Request{.action = Put{key, value}, .sort = std::move(sort)}).outcome == Outcome::done);
  }

  // Many at once.
  void store_each(int count, const std::function<Request(int)>& request_for) {
    int done = 0;
    for (int begun = 0; begun < count;) {
      Request request = request_for(begun);
      request.table = "shelf";
      cluster[0].submit(std::move(request),
                        [&](Reply&& reply) { done += reply.outcome == Outcome::done ? 1 : 0; });
      ++begun;
      if (begun % 200 == 0 || begun == count)
        REQUIRE(cluster.scheduler.run_until([&] { return done == begun; }, 10s));
    }
  }

  const Table& table() const { return *cluster.state()->table_named("shelf"); }

  void index(const std::string& field, bool global, Partitioning partitioning = Partitioning::hash) {
    REQUIRE(call(CreateIndex{global ? "global-" + field : field, field, global, partitioning}).outcome ==
            Outcome::done);
    await_indexes();
  }
  void await_indexes() {
    REQUIRE(cluster.poll(
        [&] { return std::ranges::all_of(table().indexes, &Index::ready) && cluster.settle(0s); }, 1min));
  }

  std::vector<Entry> all(Scan scan) {
    std::vector<Entry> entries;
    for (pages = 0; pages == 0 || !scan.cursor.empty(); ++pages) {
      const Reply reply = call(scan);
      REQUIRE_MESSAGE(reply.outcome == Outcome::done, reply.error);
      const Page& page = std::get<Page>(reply.result);
      REQUIRE((scan.limit == 0 || page.entries.size() <= scan.limit));
      entries.insert(entries.end(), page.entries.begin(), page.entries.end());
      scan.cursor = page.cursor;
      plan = page.plan;
    }
    return entries;
  }

  Totals totals(Aggregate aggregate) {
    Totals sum;
    for (pages = 0; pages == 0 || !aggregate.cursor.empty(); ++pages) {
      const Reply reply = call(aggregate);
      REQUIRE_MESSAGE(reply.outcome == Outcome::done, reply.error);
      const auto& part = std::get<Subtotals>(reply.result);
      sum.add(part.totals);
      aggregate.cursor = part.cursor;
      plan = part.plan;
    }
    return sum;
  }

  std::string keys(const std::string& condition) {
    std::set<std::string> found;
    for (const Entry& entry : all({where(condition)})) found.insert(entry.key);
    return fmt::format("{}", fmt::join(found, " "));
  }
  uint64_t count(const Selection& selection = {}) {
    return totals({selection}).groups[term_of(Tag::null)].count;
  }
  static Selection where(const std::string& condition) { return {.where = {parse_where(condition)}}; }

  Cluster& cluster;
  Machine* via = nullptr;
  size_t pages = 0;
  Plan plan;
};

// Replicas then stay as they are, but for what reads write back.
inline void stop_repairs(Cluster& cluster) {
  cluster.network.drops = [](const Packet& packet) {
    return packet.lane == Lane::bulk && carries<Fetch, Compare>(packet);
  };
}

// It comes back with what it had.
inline void while_down(Cluster& cluster, Machine& machine, const std::function<void()>& body) {
  machine.kill();
  cluster.scheduler.run_for(100ms);
  body();
  machine.start();
  cluster.scheduler.run_for(1s);
}

inline std::set<Address> asked(const Reply& reply) {
  std::set<Address> peers;
  for (const Hop& hop : reply.path) {
    if (hop.part == Hop::Part::answered) peers.insert(hop.peer);
  }
  return peers;
}

}  // namespace gyre::sim
