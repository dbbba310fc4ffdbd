// Reads fields out of users' values, which stay the bytes that were sent.
//
// A field is a path with dots, such as `address.city`. A name may itself hold dots. An array on the way
// stands for each of its elements, and a number in the path picks one: `lines.price`, `lines.0.price`.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "document/term.h"

namespace gyre {

inline constexpr size_t kMaxJsonDepth = 128;  // What nests deeper does not count as JSON.

// Some fields of one value after another.
class Document {
 public:
  // Returns the field's number, which is the same if it is watched again.
  size_t watch(std::string_view field);
  bool watches_any() const { return !fields_.empty(); }

  // Returns false if the value is not JSON, and then every field is lacking.
  bool read(std::string_view value);
  // The scalars that the field had in the last value, in the order in which they were written.
  const std::vector<Term>& operator[](size_t field) const { return terms_[field]; }

 private:
  std::vector<std::string> fields_;
  std::vector<std::vector<Term>> terms_;
};

// The document with all but these fields left out, and those as they were written. `{}` if none is left.
std::string project(std::string_view value, std::span<const std::string> fields);

}  // namespace gyre
