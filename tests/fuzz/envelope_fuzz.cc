// A frame between peers, without its length.

#include "tests/fuzz/frames.h"
#include "tests/fuzz/input.h"
#include "wire/peer_codec.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gyre;
  return fuzz::decode_and_check(fuzz::text_of(data, size), decode_envelope, encode_envelope) ? 0 : -1;
}
