// The native protocol's envelope. A connection opens with one line of text, which the peer answers with a
// line of its own, and then carries frames: a length (4 bytes, big-endian) and a Cap'n Proto message.
//
//     GYRE/1-3 client [TOKEN]          the caller's versions; GYRE/1 if it has only one
//     GYRE/1-3 peer LANE ADDRESS       a peer need not wait for the answer before it sends
//
//     GYRE/2 ok                        the newest version that both have
//     GYRE/4-5 refused: REASON         the answerer's versions
//     GYRE/2 denied: REASON            for want of credentials
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "base/bytes.h"
#include "base/text.h"
#include "wire/versions.h"

namespace gyre {

inline constexpr std::string_view kProtocolName = "GYRE/";

struct Greeting {
  Versions versions;
  std::string_view words;
};

inline std::string spell_versions(Versions versions) {
  return versions.oldest == versions.newest ? std::to_string(versions.newest)
                                            : fmt::format("{}-{}", versions.oldest, versions.newest);
}

inline std::string greeting_line(std::string_view words, Versions versions = {}) {
  return fmt::format("{}{} {}\n", kProtocolName, spell_versions(versions), words);
}

// Of a line without its newline.
inline std::optional<Greeting> parse_greeting(std::string_view line) {
  if (!line.starts_with(kProtocolName)) return std::nullopt;
  const char* const end = line.data() + line.size();
  Versions versions;
  auto read = std::from_chars(line.data() + kProtocolName.size(), end, versions.oldest);
  versions.newest = versions.oldest;
  const auto next_is = [&](char c) { return read.ec == std::errc() && read.ptr != end && *read.ptr == c; };
  if (next_is('-')) read = std::from_chars(read.ptr + 1, end, versions.newest);
  if (!next_is(' ') || versions.oldest > versions.newest) return std::nullopt;
  return Greeting{versions, {read.ptr + 1, end}};
}

inline std::optional<uint32_t> newest_in_common(Versions one, Versions other) {
  const uint32_t newest = std::min(one.newest, other.newest);
  return newest >= std::max(one.oldest, other.oldest) ? std::optional(newest) : std::nullopt;
}

struct Rebuff {
  std::string cause;    // Printable.
  bool denied = false;  // For want of credentials, which no other peer of the cluster would mend.
};

struct GreetingAnswer {
  bool welcome = false;
  std::optional<Rebuff> rebuff;  // With neither, more must arrive.
};

// Removes a welcome from the front of `input`, for a caller that has those versions.
inline GreetingAnswer take_answer(std::string_view& input, Versions own = {}) {
  constexpr size_t kMaxAnswerBytes = 512;
  if (!kProtocolName.starts_with(input.substr(0, kProtocolName.size())))
    return {.rebuff = Rebuff{"what listens there is not a Gyre peer"}};
  const size_t newline = input.substr(0, kMaxAnswerBytes).find('\n');
  if (newline == std::string_view::npos && input.size() < kMaxAnswerBytes) return {};
  const std::string_view line = input.substr(0, std::min(newline, kMaxAnswerBytes));
  const Greeting answer = parse_greeting(line).value_or(Greeting{});
  if (answer.words == "ok" && newline == line.size() && newest_in_common(answer.versions, own)) {
    input.remove_prefix(newline + 1);
    return {.welcome = true};
  }
  const size_t colon = line.find(": ");
  return {.rebuff = Rebuff{
              "it refused: " + printable(colon == std::string_view::npos ? line : line.substr(colon + 2)),
              answer.words.starts_with("denied")}};
}

// An empty frame, in place of a reply: the peer is stopping, and has not begun any request that it has not
// answered.
inline constexpr std::string_view kFarewell{"\0\0\0\0", 4};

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
