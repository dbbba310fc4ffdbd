#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/assert.h"
#include "wire/framing.h"

namespace gyre::fuzz {

// Decodes a frame. What is accepted must be accepted again once it is encoded, and mean the same.
template <class Message>
std::optional<Message> decode_and_check(std::string_view frame,
                                        std::optional<Message> (*decode)(std::string_view),
                                        void (*encode)(const Message&, std::string&)) {
  std::optional<Message> message = decode(frame);
  if (!message) return std::nullopt;
  std::string first;
  encode(*message, first);
  std::string_view rest = first;
  const std::optional<Message> again = decode(take_frame(rest).value());
  GYRE_ASSERT(again && rest.empty());
  std::string second;
  encode(*again, second);
  GYRE_ASSERT(first == second);
  return message;
}

}  // namespace gyre::fuzz
