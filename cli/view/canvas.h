// A screenful of styled characters, drawn in memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gyre::cli {

struct Size {
  int columns = 80;
  int rows = 24;

  bool operator==(const Size&) const = default;
};

struct Box {
  int left = 0;
  int top = 0;
  int columns = 0;
  int rows = 0;

  int right() const { return left + columns; }
  int bottom() const { return top + rows; }
};

struct Style {
  uint8_t colour = 0;  // One of xterm's 256, or zero for the terminal's own.
  bool bold = false;
  bool faint = false;

  bool operator==(const Style&) const = default;
};

struct Cell {
  std::string glyph = " ";
  Style style;
};

class Canvas {
 public:
  explicit Canvas(Size size);

  Size size() const { return size_; }
  const Cell& at(int x, int y) const { return cells_[y * size_.columns + x]; }

  // Returns the column after the text. What falls outside is cut off, and control characters are escaped.
  int write(int x, int y, std::string_view text, Style style = {});
  // Ends just before column `end`, and returns the column in which it starts.
  int write_before(int end, int y, std::string_view text, Style style = {});

  std::string text(int y) const;
  // With escape sequences. It starts and ends in the plain style.
  std::string styled_text(int y, bool colour) const;

 private:
  Size size_;
  std::vector<Cell> cells_;
};

// One for each code point, which is right for all that the view itself draws.
int columns_of(std::string_view text);
// Breaks at spaces.
std::vector<std::string> wrap(std::string_view text, int columns);
std::string repeat(std::string_view glyph, int count);

}  // namespace gyre::cli
