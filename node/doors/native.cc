#include "node/doors/native.h"

#include <utility>

#include "wire/client_codec.h"
#include "wire/framing.h"

namespace gyre {
namespace {

Dialect::Remark last_words(std::string why) {
  Dialect::Remark remark{.hang_up = true};
  encode_reply(Reply::failure(Outcome::bad_request, std::move(why)), remark.bytes);
  return remark;
}

}  // namespace

Dialect::Parsed NativeDialect::parse(std::string_view& input) {
  if (next_frame_is_too_long(input, kMaxRequestFrameBytes))
    return last_words(fmt::format("a request has at most {} bytes", kMaxRequestFrameBytes));
  const std::optional<std::string_view> frame = take_frame(input);
  if (!frame) return NeedMore{};
  if (std::optional<Request> request = decode_request(*frame)) return std::move(*request);
  return last_words("the request is malformed, or of a kind that this version of Gyre does not know");
}

std::optional<std::string> NativeDialect::farewell(std::string_view) const { return std::string(kFarewell); }

void NativeDialect::format(Reply&& reply, std::string& out) { encode_reply(reply, out); }

std::string NativeDialect::refusal(Refusal why) const {
  std::string bytes;
  encode_reply(Reply::failure(why == Refusal::no_token ? Outcome::not_allowed : Outcome::unavailable,
                              std::string(explain(why))),
               bytes);
  return bytes;
}

}  // namespace gyre
