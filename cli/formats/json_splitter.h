// Finds where JSON values start and end, by their quotes and brackets alone. Their readers check the rest.
//
// A parser needs a whole document in memory, which a file that is one huge array cannot be.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "cli/formats/input.h"

namespace gyre::cli {

// A place in what lies ahead of an Input. Moving it consumes nothing.
class JsonCursor {
 public:
  // It sees no more than `reach` bytes, as if the input ended there.
  JsonCursor(Input& input, size_t reach) : input_(input), reach_(reach) {}

  // Passes white space, and returns the byte that follows.
  std::optional<char> token();
  // Passes the next token if it is this one.
  bool accept(char wanted);
  // Passes the value that starts at the next token. Nothing if it does not end. The view is valid until the
  // cursor moves again.
  std::optional<std::string_view> value();

  size_t passed() const { return at_; }
  void go_back(size_t passed) { at_ = passed; }

 private:
  bool has_byte() { return at_ < ahead_.size() || look_further(); }
  bool look_further();
  bool pass_string();

  Input& input_;
  size_t reach_;
  std::string_view ahead_;
  size_t at_ = 0;
};

// Consumes white space, however much, and returns the byte that follows.
std::optional<char> next_token(Input& input);

}  // namespace gyre::cli
