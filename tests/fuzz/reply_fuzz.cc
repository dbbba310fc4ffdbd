// A peer's frame, without its length, and what a client does with it.

#include "base/overloaded.h"
#include "client/guide.h"
#include "present/entry_json.h"
#include "tests/fuzz/frames.h"
#include "tests/fuzz/input.h"
#include "wire/client_codec.h"

namespace gyre::fuzz {
namespace {

void route_by(const Status& status) {
  client::Guide guide(Routing::ring);
  guide.learn(status);
  for (const Table& table : status.state->tables) GYRE_ASSERT(guide.choose({Get{"k"}, table.name}, {}));
}

void add_up(const Subtotals& part) {
  Totals sum = part.totals;
  sum.add(part.totals);
  for (const auto& [term, group] : sum.groups) {
    spelling(term);
    for (const Measure& measure : group.measures) GYRE_ASSERT(!measure.average_json().empty());
  }
}

void use_reply(const Reply& reply) {
  std::visit(
      Overloaded{[](const Status& status) { route_by(status); }, [](const Subtotals& part) { add_up(part); },
                 [](const Page& page) {
                   for (const Entry& entry : page.entries) entry_json(entry.key, entry);
                 },
                 [](const auto&) {}},
      reply.result);
}

}  // namespace
}  // namespace gyre::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gyre;
  const auto reply = fuzz::decode_and_check(fuzz::text_of(data, size), decode_reply, encode_reply);
  if (!reply) return -1;
  fuzz::use_reply(*reply);
  return 0;
}
