// What the codec's source files share. Nothing outside wire/ sees Cap'n Proto.
//
// Each type has a `put`, which fills a builder, and a `take`, which reads it back or throws Malformed.
#pragma once

#include <algorithm>
#include <cstring>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "wire/capnp.h"
#include "wire/client.capnp.h"
#include "wire/request.h"

namespace gyre::coding {

inline constexpr size_t kMaxListLength = size_t{1} << 20;

struct Malformed : std::exception {};

inline void require(bool condition) {
  if (!condition) throw Malformed();
}

inline capnp::Data::Reader blob(std::string_view bytes) {
  return {reinterpret_cast<const capnp::byte*>(bytes.data()), bytes.size()};
}
inline std::string_view view(capnp::Data::Reader bytes) {
  return {reinterpret_cast<const char*>(bytes.begin()), bytes.size()};
}
inline std::string text(capnp::Data::Reader bytes) { return std::string(view(bytes)); }

inline std::optional<std::string> text_if(bool given, capnp::Data::Reader bytes) {
  return given ? std::optional(text(bytes)) : std::nullopt;
}
inline PeerId peer_id(uint64_t id) { return PeerId{id}; }

// A position in one of the users' tables.
inline std::string place(capnp::Data::Reader bytes) {
  require(bytes.size() >= sizeof(TableId) && is_shared(table_at(view(bytes))));
  return text(bytes);
}

void put_range(auto to, const KeyRange& range) {
  to.setBegin(blob(range.begin));
  to.setEnd(blob(range.end));
}
KeyRange take_any_range(auto from) { return {text(from.getBegin()), text(from.getEnd())}; }
KeyRange take_range(auto from) {
  KeyRange range{place(from.getBegin()), text(from.getEnd())};
  require(!range.empty());
  return range;
}

void put_stamp(auto to, const Stamp& stamp) {
  to.setEpoch(stamp.epoch);
  to.setTime(stamp.time);
  to.setOrigin(stamp.origin);
  to.setStep(stamp.step);
}
Stamp take_stamp(auto from) { return {from.getEpoch(), from.getTime(), from.getOrigin(), from.getStep()}; }

inline Address address(capnp::Data::Reader bytes) {
  require(is_address(view(bytes)));
  return text(bytes);
}

template <class Enum>
auto raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

template <class Enum>
Enum up_to(Enum last, uint8_t value) {
  require(value <= raw(last));
  return static_cast<Enum>(value);
}

inline int64_t micros(std::optional<Duration> duration) {
  return duration ? std::max<int64_t>(duration->count(), 0) : -1;
}
inline std::optional<Duration> duration(int64_t micros) {
  return micros < 0 ? std::nullopt : std::optional(Duration(micros));
}

inline int64_t micros(std::optional<WallTime> time) {
  return time ? static_cast<int64_t>(micros_of(*time)) : -1;
}
inline std::optional<WallTime> wall_time(int64_t micros) {
  return micros < 0 ? std::nullopt : std::optional(WallTime(Duration(micros)));
}

// Empty, or one whole term.
inline Term term(capnp::Data::Reader bytes) {
  require(term_size(view(bytes)) == bytes.size());
  return text(bytes);
}

inline unsigned count(const auto& items) { return static_cast<unsigned>(items.size()); }

bool strictly_rising(const auto& items, auto key) {
  return std::ranges::adjacent_find(items, std::greater_equal(), key) == items.end();
}

// For lists of structs.
void put_each(auto list, const auto& items, auto put_one) {
  for (unsigned index = 0; const auto& item : items) put_one(list[index++], item);
}

// For lists of numbers and bytes.
void set_each(auto list, const auto& items, auto convert) {
  for (unsigned index = 0; const auto& item : items) list.set(index++, convert(item));
}

auto take_each(auto list, auto take_one) {
  // A list of empty elements takes no room in a frame, and could claim any length.
  require(list.size() <= kMaxListLength);
  std::vector<decltype(take_one(list[0]))> items;
  items.reserve(list.size());
  for (const auto element : list) items.push_back(take_one(element));
  return items;
}

void put(schema::Stamp::Builder to, const Stamp& stamp);
void put(schema::Report::Builder to, const Report& report);
void put(schema::ClusterState::Builder to, const ClusterState& state);
void put(schema::Directory::Builder to, const Directory& directory);
void put(schema::Grant::Builder to, const Grant& grant);
void put(schema::Order::Builder to, const Action& order);
void put(schema::Request::Builder to, const Request& request);
void put(schema::Reply::Builder to, const Reply& reply);
void put(schema::Selection::Builder to, const Selection& selection);
void put(schema::Scan::Builder to, const Scan& scan);
void put(schema::Aggregate::Builder to, const Aggregate& aggregate);
void put(schema::Plan::Builder to, const Plan& plan);
void put(schema::Totals::Builder to, const Totals& totals);
void put(schema::Subtotals::Builder to, const Subtotals& subtotals);
void put(schema::Update::Builder to, const Update& update);
void put(schema::Updated::Builder to, const Updated& updated);
void put(schema::Effect::Builder to, const Effect& effect);
Selection take(schema::Selection::Reader from);
Scan take(schema::Scan::Reader from);
Aggregate take(schema::Aggregate::Reader from);
Plan take(schema::Plan::Reader from);
Totals take(schema::Totals::Reader from);
Subtotals take(schema::Subtotals::Reader from);
Update take(schema::Update::Reader from);
Updated take(schema::Updated::Reader from);
Effect take(schema::Effect::Reader from);
Stamp take(schema::Stamp::Reader from);
Report take(schema::Report::Reader from);
SharedState take(schema::ClusterState::Reader from);
// It checks what it reads against the state's tables.
Directory take(schema::Directory::Reader from, const ClusterState& state);
Grant take(schema::Grant::Reader from);
Action take(schema::Order::Reader from);
Request take(schema::Request::Reader from);
Reply take(schema::Reply::Reader from);

// Zeroed words for a builder's first segment, which it leaves zeroed again.
kj::ArrayPtr<capnp::word> scratch();
void append_frame(capnp::MessageBuilder& message, std::string& out);
// The same bytes, aligned as Cap'n Proto needs. They last until the next call.
kj::ArrayPtr<const capnp::word> aligned(std::string_view frame);

template <class Root>
void encode(std::string& out, auto fill) {
  capnp::MallocMessageBuilder message(scratch());
  fill(message.initRoot<Root>());
  append_frame(message, out);
}

template <class Root>
auto decode(std::string_view frame, auto read) -> std::optional<decltype(read(typename Root::Reader()))> {
  try {
    // Pointers may overlap, so this is what bounds the memory that a frame decodes to.
    constexpr uint64_t kTraversalsOfEachWord = 8;
    const auto words = aligned(frame);
    capnp::FlatArrayMessageReader message(words,
                                          {.traversalLimitInWords = kTraversalsOfEachWord * words.size()});
    return read(message.getRoot<Root>());
  } catch (const kj::Exception&) {
    return std::nullopt;
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

}  // namespace gyre::coding
