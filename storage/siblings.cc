#include "storage/siblings.h"

#include <algorithm>
#include <iterator>

#include <boost/algorithm/hex.hpp>
#include <xxhash.h>

#include "base/assert.h"
#include "base/bytes.h"

namespace gyre {
namespace {

std::string_view take_bytes(std::string_view& input, size_t count) {
  GYRE_ASSERT(count <= input.size());
  const std::string_view bytes = input.substr(0, count);
  input.remove_prefix(count);
  return bytes;
}

template <class T>
T take(std::string_view& input) {
  return load_big<T>(take_bytes(input, sizeof(T)).data());
}

void append_vector(std::string& out, const VersionVector& vector) {
  for (const auto& [actor, counter] : vector) {
    append_big(out, actor);
    append_big(out, counter);
  }
}

VersionVector take_vector(std::string_view& input, size_t actors) {
  VersionVector vector;
  for (; actors > 0; --actors) {
    const auto actor = take<uint64_t>(input);
    vector[actor] = take<uint64_t>(input);
  }
  return vector;
}

bool covers(const VersionVector& vector, const Dot& dot) {
  const auto found = vector.find(dot.actor);
  return found != vector.end() && found->second >= dot.counter;
}

uint64_t hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace

Siblings Siblings::of(RecordView record) {
  std::string_view input = record.value();
  const auto count = take<uint32_t>(input);
  Siblings siblings{take_vector(input, take<uint32_t>(input)), {}, record.written()};
  for (uint32_t index = 0; index < count; ++index) {
    const Dot dot{take<uint64_t>(input), take<uint64_t>(input)};
    const WallTime expires = wall_time_of(take<uint64_t>(input));
    siblings.values[dot] = {take_bytes(input, take<uint32_t>(input)), expires};
  }
  return siblings;
}

Record Siblings::to_record(std::string_view key) const {
  std::string out;
  append_big(out, static_cast<uint32_t>(values.size()));
  append_big(out, static_cast<uint32_t>(known.size()));
  append_vector(out, known);
  WallTime first_expiry = kNeverExpires;
  for (const auto& [dot, value] : values) {
    for (const uint64_t number : {dot.actor, dot.counter, micros_of(value.expires)}) append_big(out, number);
    append_big(out, static_cast<uint32_t>(value.bytes.size()));
    out += value.bytes;
    first_expiry = std::min(first_expiry, value.expires);
  }
  return {key, RecordKind::siblings, {.epoch = written, .origin = hash(out)}, out, {first_expiry}};
}

void Siblings::join(const Siblings& other) {
  std::erase_if(values, [&](const auto& own) {
    return covers(other.known, own.first) && !other.values.contains(own.first);
  });
  for (const auto& [dot, value] : other.values) {
    if (!covers(known, dot)) values.emplace(dot, value);
  }
  const auto learn = [&](uint64_t actor, uint64_t counter) {
    known[actor] = std::max(known[actor], counter);
  };
  for (const auto& [actor, counter] : other.known) learn(actor, counter);
  for (const auto& [dot, value] : values) learn(dot.actor, dot.counter);
  written = std::max(written, other.written);
}

void Siblings::drop_expired(WallTime now) {
  std::erase_if(values, [&](const auto& entry) { return entry.second.expires <= now; });
}

size_t Siblings::bytes() const {
  size_t sum = 0;
  for (const auto& [dot, value] : values) sum += value.bytes.size();
  return sum;
}

Values values_of(RecordView record) {
  Values values;
  if (record.kind() == RecordKind::value) values.push_back(record.value());
  if (record.kind() != RecordKind::siblings) return values;
  for (const auto& [dot, value] : Siblings::of(record).values) values.push_back(value.bytes);
  return values;
}

Record merge(const Record& a, const Record& b) {
  if (!b) return a;
  if (b.view().kind() != RecordKind::siblings) return a.stamp() >= b.stamp() ? a : b;
  Siblings joined = Siblings::of(a);
  joined.join(Siblings::of(b));
  return joined.to_record(b.key());
}

std::string context_text(std::string_view key, const VersionVector& known) {
  std::string bytes;
  append_vector(bytes, known);
  append_big(bytes, static_cast<uint32_t>(hash(bytes) ^ hash(key)));
  return boost::algorithm::hex_lower(bytes);
}

std::optional<VersionVector> parse_context(std::string_view key, std::string_view text) {
  if (text.size() % 2 != 0 || text.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    return std::nullopt;
  const std::string bytes = boost::algorithm::unhex(std::string(text));
  std::string_view input = bytes;
  VersionVector known = take_vector(input, bytes.size() / sizeof(Dot));
  return context_text(key, known) == text ? std::optional(std::move(known)) : std::nullopt;
}

}  // namespace gyre
