// A client's frame, without its length, and what a peer first does with it.

#include "tests/fuzz/frames.h"
#include "tests/fuzz/input.h"
#include "wire/client_codec.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gyre;
  const auto request = fuzz::decode_and_check(fuzz::text_of(data, size), decode_request, encode_request);
  if (!request) return -1;
  if (const auto fault = request->fault()) {
    GYRE_ASSERT(fuzz::is_plain_line(*fault));
  } else if (const Selection* selection = request->selection()) {
    for (const Where& where : selection->where) GYRE_ASSERT(!where.ranges().empty());
  }
  return 0;
}
