// Colours that read on dark and on light backgrounds. No peer is red, which is kept for trouble.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "cli/view/canvas.h"

namespace gyre::cli {

inline constexpr Style kPlain{};
inline constexpr Style kStrong{.bold = true};
inline constexpr Style kQuiet{.colour = 244};
inline constexpr Style kRule{.colour = 240};
inline constexpr Style kChart{.colour = 60};
inline constexpr Style kGood{.colour = 71};
inline constexpr Style kBusy{.colour = 39};
inline constexpr Style kWarning{.colour = 214};
inline constexpr Style kBad{.colour = 203, .bold = true};

// What tells one peer from another: a colour, or a letter where there is no colour.
struct Ink {
  size_t number = 0;

  Style style() const {
    constexpr auto kColours =
        std::to_array<uint8_t>({33, 43, 178, 170, 106, 208, 105, 211, 74, 137, 35, 135});
    return {.colour = kColours[number % kColours.size()]};
  }
  std::string letter() const {
    constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return {kLetters[number % kLetters.size()]};
  }
  std::string mark(bool colour) const { return colour ? "●" : letter(); }
};

}  // namespace gyre::cli
