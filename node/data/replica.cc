#include "node/data/replica.h"

#include <algorithm>
#include <utility>

#include "node/index/builder.h"

namespace gyre {
namespace {

constexpr size_t kPartsOfAComparison = 16;
constexpr size_t kBytesFound = 512 * kKiB;  // An answer ends with the record that reaches this.
constexpr size_t kBytesReadForPage = 2 * kMiB;

}  // namespace

bool Replica::serves(Ticket ticket) const { return ticket.epoch == context_.view.epoch(); }

// What a sync is shown must include all that was accepted in earlier epochs, and stay that way after a crash.
bool Replica::fenced(Ticket ticket) const { return serves(ticket) && context_.view.saved(); }

// A write that could not be stored is better refused in its first step, when it is surely not applied.
bool Replica::would_answer(const Read& read) const {
  return serves(read.ticket) && !(read.to_write && context_.store.stalled());
}

bool Replica::refuse_if(bool refusing, PeerId from, Ticket ticket) {
  if (refusing) context_.post.send(from, Refused{ticket});
  return refusing;
}

void Replica::on(PeerId from, const Read& read) {
  if (!refuse_if(!would_answer(read), from, read.ticket)) context_.post.send(from, check(read));
}

void Replica::on(PeerId from, Write write) {
  if (refuse_if(!serves(write.ticket) || context_.store.backlogged(), from, write.ticket)) return;
  for (Record& record : write.records) context_.store.write(std::move(record));
  context_.post.send_after_sync(from, Written{write.ticket});
}

void Replica::on(PeerId from, const Compare& compare) {
  std::optional<Compared> answer = fenced(compare.ticket) ? parts_of(compare) : std::nullopt;
  if (!refuse_if(!answer, from, compare.ticket)) context_.post.send(from, std::move(*answer));
}

void Replica::on(PeerId from, const Fetch& fetch) {
  const Table* table = context_.view.state().find(table_at(fetch.scope.range.begin));
  const bool refusing = !fenced(fetch.ticket) || (table != nullptr && withholds(context_, *table));
  if (!refuse_if(refusing, from, fetch.ticket)) context_.post.send(from, page(fetch));
}

// A record that bears just the claimed stamp is not read any further. The asker has an intact copy of it.
Found Replica::check(const Read& read) const {
  Found found{read.ticket, context_.store.highest()};
  std::vector<std::string_view> keys;
  keys.reserve(read.claims.size());
  for (const char* next = read.keys.data(); const Read::Claim& claim : read.claims)
    next = keys.emplace_back(next, claim.key_bytes).end();
  size_t bytes = 0;
  for (const std::optional<RecordView>& held : context_.store.peek(keys)) {
    if (bytes >= kBytesFound) break;
    const uint32_t claim = found.answered++;
    const Stamp& known = read.claims[claim].known;
    if (held ? held->bears(known) : known == Stamp()) continue;
    const Stamp stamp = held ? verified(*held).stamp() : Stamp();
    const bool adds = held && (held->kind() == RecordKind::siblings || stamp > known);
    found.differences.push_back({claim, stamp, adds ? Record(*held) : Record()});
    bytes += adds ? held->size() : 0;
  }
  return found;
}

std::optional<Compared> Replica::parts_of(const Compare& compare) const {
  Store& store = context_.store;
  const std::optional<Digest> own = store.digest(compare.scope);
  if (!own) return std::nullopt;
  Compared answer{compare.ticket};
  if (own->entries == 0 || own == compare.digest) return answer;
  for (KeyRange& range : store.split(compare.scope.range, kPartsOfAComparison)) {
    const std::optional<Digest> digest = store.digest(Scope{range, compare.scope.salts});
    if (!digest) return std::nullopt;
    if (digest->entries != 0) answer.parts.push_back({std::move(range), *digest});
  }
  return answer;
}

Fetched Replica::page(const Fetch& fetch) const {
  Fetched page{fetch.ticket};
  size_t bytes = 0;
  const auto offer = [&](RecordView record) {
    if (fetch.scope.salts.cover(record.key()) && !std::ranges::binary_search(fetch.except, record.hash()))
      bytes += page.records.emplace_back(record).bytes().size();
  };
  KeyRange rest = fetch.scope.range;
  context_.store.scan_some(rest, kBytesReadForPage, offer, [&] { return bytes >= fetch.page_bytes; });
  page.end = std::move(rest.begin);
  return page;
}

}  // namespace gyre
