#include "cli/view/canvas.h"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>

#include "cli/output.h"

namespace gyre::cli {
namespace {

bool starts_code_point(char byte) { return (byte & 0xc0) != 0x80; }

std::string escape_for(Style style) {
  return fmt::format("\x1b[0{}{}{}m", style.bold ? ";1" : "", style.faint ? ";2" : "",
                     style.colour != 0 ? fmt::format(";38;5;{}", style.colour) : "");
}

}  // namespace

Canvas::Canvas(Size size) : size_(size), cells_(static_cast<size_t>(size.columns) * size.rows) {}

int Canvas::write(int x, int y, std::string_view text, Style style) {
  std::string safe = legible(text);
  std::ranges::replace_if(safe, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  for (auto glyph = safe.begin(); glyph != safe.end(); ++x) {
    const auto next = std::find_if(glyph + 1, safe.end(), starts_code_point);
    if (x >= 0 && x < size_.columns && y >= 0 && y < size_.rows) {
      cells_[y * size_.columns + x] = {{glyph, next}, style};
    }
    glyph = next;
  }
  return x;
}

int Canvas::write_before(int end, int y, std::string_view text, Style style) {
  const int start = end - columns_of(text);
  write(start, y, text, style);
  return start;
}

std::string Canvas::text(int y) const {
  std::string line;
  for (int x = 0; x < size_.columns; ++x) line += at(x, y).glyph;
  return line;
}

std::string Canvas::styled_text(int y, bool colour) const {
  std::string line;
  Style current;
  for (int x = 0; x < size_.columns; ++x) {
    Style style = at(x, y).style;
    if (!colour) style.colour = 0;
    if (style != current) line += escape_for(current = style);
    line += at(x, y).glyph;
  }
  return line + escape_for({});
}

int columns_of(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, starts_code_point));
}

std::vector<std::string> wrap(std::string_view text, int columns) {
  std::vector<std::string> lines;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    if (lines.empty() || columns_of(lines.back()) + 1 + columns_of(word) > columns) {
      lines.push_back(word);
    } else {
      lines.back() += ' ' + word;
    }
  }
  return lines;
}

std::string repeat(std::string_view glyph, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += glyph;
  return text;
}

}  // namespace gyre::cli
