#include "node/data/replica.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kPartsOfAComparison = 16;

}  // namespace

bool Replica::serves(Ticket ticket) const {
  return ticket.epoch == context_.view.epoch() && context_.view.saved();
}

bool Replica::refuses(PeerId from, Ticket ticket) {
  if (serves(ticket)) return false;
  context_.post.send(from, Refused{ticket});
  return true;
}

void Replica::on(PeerId from, const Read& read) {
  if (!refuses(from, read.ticket)) context_.post.send(from, find(read));
}

void Replica::on(PeerId from, Write write) {
  if (refuses(from, write.ticket)) return;
  if (context_.store.backlogged()) return context_.post.send(from, Refused{write.ticket});
  context_.store.write(std::move(write.record));
  context_.post.send_after_sync(from, Written{write.ticket});
}

void Replica::on(PeerId from, const Compare& compare) {
  if (refuses(from, compare.ticket)) return;
  const Store& store = context_.store;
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
  if (!refuses(from, fetch.ticket)) context_.post.send(from, page(fetch));
}

Found Replica::find(const Read& read) const {
  const std::optional<RecordView> held = context_.store.find(read.key);
  if (!held) return {read.ticket};
  const Stamp stamp = held->stamp();
  return {read.ticket, stamp, stamp > read.known ? Record(*held) : Record()};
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
