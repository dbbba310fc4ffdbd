#include "wire/coding.h"

#include <kj/io.h>

#include "wire/framing.h"

namespace gyre::coding {

kj::ArrayPtr<capnp::word> scratch() {
  thread_local std::vector<uint64_t> words(64 * kKiB);
  return {reinterpret_cast<capnp::word*>(words.data()), words.size()};
}

void append_frame(capnp::MessageBuilder& message, std::string& out) {
  struct Appender : kj::OutputStream {
    explicit Appender(std::string& to) : to(to) {}
    void write(const void* bytes, size_t size) override { to.append(static_cast<const char*>(bytes), size); }
    std::string& to;
  };
  append_big(out, static_cast<uint32_t>(capnp::computeSerializedSizeInWords(message) * sizeof(capnp::word)));
  Appender appender(out);
  capnp::writeMessage(appender, message);
}

kj::ArrayPtr<const capnp::word> aligned(std::string_view frame) {
  require(!frame.empty() && frame.size() % sizeof(capnp::word) == 0);
  thread_local std::vector<uint64_t> words;
  const size_t size = frame.size() / sizeof(capnp::word);
  if (words.size() < size || words.size() > std::max(size, kMiB / sizeof(capnp::word))) {
    words = std::vector<uint64_t>(size);
  }
  std::memcpy(words.data(), frame.data(), frame.size());
  return {reinterpret_cast<const capnp::word*>(words.data()), size};
}

void put(schema::Stamp::Builder to, const Stamp& stamp) { put_stamp(to, stamp); }

Stamp take(schema::Stamp::Reader from) { return take_stamp(from); }

}  // namespace gyre::coding
