// A Selection, made ready to be tried on many records.
#pragma once

#include <string_view>
#include <vector>

#include "document/document.h"
#include "ring/cluster_state.h"
#include "wire/query.h"

namespace gyre {

class Sieve {
 public:
  // The selection must outlast it. Throws std::invalid_argument if the bounds do not fit the table.
  Sieve(const Table& table, const Selection& selection);

  // All that it selects lies in here.
  const KeyRange& keys() const { return keys_; }
  // Whether that is all there is to it.
  bool takes_all() const { return selection_->where.empty() && !filters_keys_; }

  bool selects(std::string_view stored_key) const;
  // Reads the value into `document`, where others may watch further fields.
  bool passes(std::string_view value);

  Document document;
  bool was_json = true;  // Of the last value, if any field is watched.

 private:
  struct Test {
    size_t field;
    TermRanges ranges;
  };

  const Selection* selection_;
  KeyRange keys_;
  bool filters_keys_;
  std::vector<Test> tests_;
};

}  // namespace gyre
