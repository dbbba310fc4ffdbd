// Bytes from an HTTP client. However they are split, the door must make the same requests, and never be
// stuck.

#include <string>

#include "base/assert.h"
#include "tests/fuzz/input.h"
#include "tests/http/rig.h"
#include "wire/client_codec.h"

namespace gyre::fuzz::web {

inline Reply reply_to(const Request& request) {
  if (const auto fault = request.fault()) return Reply::failure(Outcome::bad_request, *fault);
  if (request.key() != nullptr) return {.result = Entry{.value = "1"}};
  if (std::holds_alternative<Scan>(request.action)) return {.result = Page{{Entry{.key = "k"}}}};
  if (std::holds_alternative<Aggregate>(request.action)) return {.result = Subtotals{}};
  return Reply::failure(Outcome::unavailable, "there is no cluster");
}

// All that is asked of the peer, encoded.
inline std::string requests_from(std::string_view bytes, size_t piece_bytes) {
  http::Rig rig;
  std::string requests;
  for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
    rig.send(bytes.substr(at, piece_bytes));
    while (!rig.receive().empty() || !rig.asked.empty()) {
      if (!rig.asked.empty()) encode_request(rig.answer(reply_to(rig.asked.front().request)), requests);
    }
    GYRE_ASSERT(rig.door.listening() && !rig.door.owes_replies());
  }
  return requests;
}

}  // namespace gyre::fuzz::web

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gyre::fuzz;
  const std::string_view bytes = text_of(data, size);
  const std::string whole = web::requests_from(bytes, size);
  const std::string split = web::requests_from(bytes, 1 + size % 7);
  GYRE_ASSERT(whole == split);
  return 0;
}
