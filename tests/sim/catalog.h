// Clients that write documents, make indexes and query them through any machine, and the checks on their
// answers.
//
// A query may show any version that was current at some time while it ran, or whose write had an unknown
// outcome. It must show a record if all of those match. Half of the records never change their colour, so
// that holds for them however often they are written.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/sim/cluster.h"

namespace gyre::sim {

class Catalog {
 public:
  static constexpr const char* kTable = "items";

  // Makes the table, and writes every record once.
  explicit Catalog(Cluster& cluster, int records = 24, Partitioning partitioning = Partitioning::hash);

  void start(size_t clients);
  void stop() { running_ = false; }
  // It does not wait for the answer.
  void order(Action action);

  size_t indexed_answers() const { return indexed_answers_; }
  // In a cluster that has healed: every index gets ready, is whole, and answers as a scan does.
  std::optional<std::string> conclude();
  const std::optional<std::string>& fault() const { return fault_; }

 private:
  struct Version {
    std::optional<std::string> colour;  // Nothing for a delete.
    uint64_t serial = 0;
    uint64_t called = 0;
    uint64_t returned = UINT64_MAX;
    bool void_ = false;  // It was surely not applied.

    std::string text() const;
  };
  struct Item {
    std::vector<Version> versions;
    std::optional<Stamp> last_seen;
  };
  struct Inquiry {
    std::string colour;
    uint64_t called = 0;
    std::vector<Entry> entries;
    Totals totals;
  };

  void act();
  void write(int number, const std::function<void()>& then);
  void ask(Request request, Inquiry inquiry);
  void perform(Request request, ReplyTo then);
  std::vector<const Version*> possible(const Item& item, uint64_t since) const;
  void check_entries(const Inquiry& inquiry);
  void check_count(const Inquiry& inquiry);
  std::optional<std::string> check_at_rest(Machine& via);

  Cluster& cluster_;
  Random& random_ = cluster_.random;
  std::vector<Item> items_;
  uint64_t clock_ = 0;
  bool running_ = false;
  size_t in_flight_ = 0;
  size_t indexed_answers_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace gyre::sim
