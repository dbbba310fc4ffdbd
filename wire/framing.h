// The native protocol's envelope. A connection opens with one line of text, which the peer answers with a
// line of its own, and then carries frames: a length (4 bytes, big-endian) and a Cap'n Proto message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace gyre {

inline constexpr std::string_view kProtocolName = "GYRE/";
inline constexpr std::string_view kClientGreeting = "GYRE/1 client\n";
// Followed by a lane, a space, the caller's address and a newline.
inline constexpr std::string_view kPeerGreeting = "GYRE/1 peer ";
// Any other answer gives the reason for a refusal. A caller need not wait for it before it sends.
inline constexpr std::string_view kWelcome = "GYRE/1 ok\n";

inline constexpr size_t kFrameHeaderBytes = 4;
// Replicas that were cut off from each other may each bring a key its fill of siblings.
inline constexpr size_t kMaxFrameBytes = 256 * kMiB;
inline constexpr size_t kMaxRequestFrameBytes = 9 * kMiB;

inline bool next_frame_is_too_long(std::string_view input, size_t limit = kMaxFrameBytes) {
  return input.size() >= kFrameHeaderBytes && load_big<uint32_t>(input.data()) > limit;
}

// Removes a frame from the front of `input`, if all of one is there, and returns it without its length.
inline std::optional<std::string_view> take_frame(std::string_view& input) {
  if (input.size() < kFrameHeaderBytes) return std::nullopt;
  const size_t length = load_big<uint32_t>(input.data());
  if (input.size() - kFrameHeaderBytes < length) return std::nullopt;
  const std::string_view frame = input.substr(kFrameHeaderBytes, length);
  input.remove_prefix(kFrameHeaderBytes + length);
  return frame;
}

}  // namespace gyre
