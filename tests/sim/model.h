// Random documents and queries, and their answers as the manual gives them, worked out the slow way. It
// shares no code with the peer.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/random.h"
#include "wire/request.h"

namespace gyre::sim {

// Null, a truth, a number in hundredths, or text. They sort in that order.
using Scalar = std::variant<std::monostate, bool, int64_t, std::string>;

// As JSON, but for a text, which is bare.
std::string spelt(const Scalar& scalar);

class Model {
 public:
  // A partition key and a sort key, which is a whole number.
  using Key = std::pair<std::string, int64_t>;

  Model(Random& random, Partitioning partitioning) : random_(random), partitioning_(partitioning) {}

  // A put or a delete, which it takes to be applied.
  Request random_write();
  Scan random_scan();
  Aggregate random_aggregate();

  // These say what is wrong with the answer, or nothing.
  std::string fault_in(const Scan& scan, const std::vector<Entry>& entries) const;
  std::string fault_in(const Aggregate& aggregate, const Totals& totals) const;

  // How many records the answers so far should have had.
  mutable size_t expected_records = 0;

 private:
  struct Row {
    std::string text;
    std::map<std::string, std::vector<Scalar>> fields;
  };

  Scalar random_scalar();
  Selection random_selection();
  std::vector<std::pair<Key, Row>> select(const Selection& selection) const;

  Random& random_;
  Partitioning partitioning_;
  std::map<Key, Row> rows_;
};

}  // namespace gyre::sim
