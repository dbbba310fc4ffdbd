// Frames between peers, and the notes that a peer stores. The conventions are those of client_codec.h.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wire/messages.h"

namespace gyre {

void encode_envelope(const Envelope& envelope, std::string& out);
std::optional<Envelope> decode_envelope(std::string_view frame);

// These have no length in front.
std::string encode_note(const Identity& identity);
std::string encode_note(const Vote& vote);
std::string encode_note(const Proposal& proposal);
std::optional<Proposal> decode_proposal(std::string_view note);
std::optional<Identity> decode_identity(std::string_view note);
std::optional<Vote> decode_vote(std::string_view note);

// About how much a message adds to a frame, for those that can be large.
size_t weight_of(const Message& message);

}  // namespace gyre
