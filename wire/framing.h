// The native protocol's envelope. A connection opens with one line of text, which the peer answers with a
// line of its own, and then carries frames: a length (4 bytes, big-endian) and a Cap'n Proto message.
#pragma once

#include <cstddef>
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
inline constexpr size_t kMaxFrameBytes = 32 * kMiB;

}  // namespace gyre
