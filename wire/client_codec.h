// Frames between a client and a peer. A client may send many requests at once, and replies come in the
// same order.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wire/request.h"

namespace gyre {

// These append a whole frame, with its length.
void encode_request(const Request& request, std::string& out);
void encode_reply(const Reply& reply, std::string& out);

// These take a frame without its length, and return nothing if it is malformed.
std::optional<Request> decode_request(std::string_view frame);
std::optional<Reply> decode_reply(std::string_view frame);

}  // namespace gyre
