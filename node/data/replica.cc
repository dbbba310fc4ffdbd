#include "node/data/replica.h"

#include <algorithm>
#include <utility>

#include "node/index/builder.h"

namespace gyre {
namespace {

constexpr size_t kPartsOfAComparison = 16;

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
  if (!refuse_if(!would_answer(read), from, read.ticket)) context_.post.send(from, find(read));
}

void Replica::on(PeerId from, Write write) {
  if (refuse_if(!serves(write.ticket) || context_.store.backlogged(), from, write.ticket)) return;
  context_.store.write(std::move(write.record));
  context_.post.send_after_sync(from, Written{write.ticket});
}

void Replica::on(PeerId from, const Compare& compare) {
  if (refuse_if(!fenced(compare.ticket), from, compare.ticket)) return;
  Store& store = context_.store;
  Compared answer{compare.ticket};
  if (const Digest own = store.digest(compare.range); own.entries != 0 && own != compare.digest) {
    for (KeyRange& range : store.split(compare.range, kPartsOfAComparison)) {
      const Digest digest = store.digest(range);
      if (digest.entries != 0) answer.parts.push_back({std::move(range), digest});
    }
  }
  context_.post.send(from, std::move(answer));
}

void Replica::on(PeerId from, const Fetch& fetch) {
  const Table* table = context_.view.state().find(table_at(fetch.range.begin));
  const bool refusing = !fenced(fetch.ticket) || (table != nullptr && withholds(context_, *table));
  if (!refuse_if(refusing, from, fetch.ticket)) context_.post.send(from, page(fetch));
}

Found Replica::find(const Read& read) const {
  if (read.to_write && context_.store.is_surely_newer(read.key, read.known)) return {read.ticket};
  const std::optional<RecordView> held = context_.store.find(read.key);
  if (!held) return {read.ticket};
  const Stamp stamp = held->stamp();
  const bool adds = held->kind() == RecordKind::siblings ? stamp != read.known : stamp > read.known;
  return {read.ticket, stamp, adds && !read.to_write ? Record(*held) : Record()};
}

Fetched Replica::page(const Fetch& fetch) const {
  Fetched page{fetch.ticket, {}, fetch.range.end};
  size_t bytes = 0;
  context_.store.scan(fetch.range, [&](RecordView record) {
    if (std::ranges::binary_search(fetch.except, record.hash())) return true;
    bytes += page.records.emplace_back(record).bytes().size();
    if (bytes < fetch.page_bytes) return true;
    page.end = position_after(record.key());
    return false;
  });
  return page;
}

}  // namespace gyre
