#include "node/data/scanner.h"

#include <algorithm>

#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr uint32_t kPageBytes = 256 * kKiB;
constexpr size_t kMaxExaminedBytes = 4 * kMiB;  // For one page.
constexpr Duration kLongestPage = 200ms;

bool selects(const Scan& scan, std::string_view key) {
  const Selection& wanted = scan.selection;
  return key.starts_with(wanted.prefix) && key >= wanted.from.value_or("") &&
         (!wanted.to || key < *wanted.to);
}

}  // namespace

void Scanner::start(const Table& table, Request request, Instant deadline, ReplyTo reply_to) {
  Scan& scan = std::get<Scan>(request.action);
  const KeyRange whole = whole_table(table.id);
  std::string position = scan.cursor.empty() ? whole.begin : scan.cursor;
  if (position < whole.begin || table_at(position) != table.id ||
      position.size() > kStoredKeyHeaderBytes + 2 * kMaxKeyBytes) {
    return reply_to(
        Reply::failure(Outcome::bad_request, "the cursor does not come from a scan of this table"));
  }
  const Instant pause_at = context_.now() + std::min(kLongestPage, request.timeout / 2);
  open_round(walks_.emplace_back(Walk{std::move(scan), request.consistency, request.trace, pause_at, deadline,
                                      std::move(reply_to), std::move(position), whole.end}));
}

size_t Scanner::bytes_in_flight() const { return walks_.size() * 4 * kPageBytes; }

void Scanner::open_round(Walk& walk) {
  if (!context_.view.has_table_of(walk.position)) {
    walk.failure = reply_to_write(table_was_dropped());
    return walk.fetch.reset();
  }
  const Span& span = context_.view.placement().span_at(walk.position);
  walk.pages.clear();
  walk.fetch = Fetch{{context_.post.next_id(), context_.view.epoch()},
                     {walk.position, walk.scan.local ? walk.end : span.range.end},
                     {},
                     kPageBytes};
  if (walk.scan.local) {
    walk.pages.emplace_back(context_.self(), replica_.page(*walk.fetch));
    return merge(walk);
  }
  walk.round = Round(context_, span, walk.consistency);
  for (const PeerId peer : walk.round.ask_fewest()) context_.post.send(peer, *walk.fetch);
}

bool Scanner::on(PeerId from, Fetched& page) {
  Walk* walk = find(page.ticket);
  if (walk == nullptr) return false;
  if (walk->round.record_answer(from)) walk->pages.emplace_back(from, std::move(page));
  if (walk->round.complete()) merge(*walk);
  return true;
}

void Scanner::on(PeerId from, const Refused& refused) {
  if (Walk* walk = find(refused.ticket)) walk->round.refused(from);
}

void Scanner::merge(Walk& walk) {
  struct Newest {
    Record record;
    Peers holders;
  };
  walk.position = walk.fetch->range.end;
  walk.fetch.reset();
  for (const auto& [peer, page] : walk.pages) walk.position = std::min(walk.position, page.end);

  std::map<std::string_view, Newest> versions;
  for (const auto& [peer, page] : walk.pages) {
    if (!contains(walk.sources, peer)) walk.sources.push_back(peer);
    for (const Record& record : page.records) {
      walk.examined_bytes += record.bytes().size();
      if (record.key() >= walk.position || record.view().kind() == RecordKind::proposal ||
          !selects(walk.scan, user_key(record.key())))
        continue;
      Newest& newest = versions[record.key()];
      if (Record merged = gyre::merge(newest.record, record); merged.stamp() != newest.record.stamp())
        newest = {std::move(merged)};
      if (record.stamp() == newest.record.stamp()) newest.holders.push_back(peer);
    }
  }
  for (const auto& [key, newest] : versions) {
    const bool loose = walk.scan.local || walk.consistency == Consistency::one;
    const WallTime now = context_.clock.now();
    if (loose || (walk.round.enough(newest.holders) && newest.record.view().expires() > now)) {
      walk.keep(std::string(key), reply_to_get({.record = newest.record}, now));
    } else {
      reread(walk, std::string(key));
    }
  }
}

void Scanner::reread(Walk& walk, const std::string& key) {
  ++walk.rereads;
  executor_.get({key, walk.consistency, walk.deadline}, [&walk, key](Reply&& reply) {
    --walk.rereads;
    walk.keep(key, std::move(reply));
  });
}

void Scanner::Walk::keep(std::string key, Reply reply) {
  if (reply.outcome == Outcome::done) {
    bytes += key.size() + reply.bytes();
    found.emplace(std::move(key), std::get<Entry>(std::move(reply.result)));
  } else if (reply.outcome != Outcome::not_found) {
    failure = std::move(reply);
  }
}

bool Scanner::has_page(const Walk& walk) const {
  return walk.position == walk.end || walk.bytes >= kPageBytes || context_.now() >= walk.pause_at ||
         (walk.scan.limit != 0 && walk.found.size() >= walk.scan.limit) ||
         walk.examined_bytes >= kMaxExaminedBytes || walk.scan.local;
}

// A page that would pass the size of a frame, because rereads found large values, ends early.
Reply Scanner::take_reply(Walk& walk) const {
  if (walk.failure) return std::move(*walk.failure);
  Page page{.cursor = walk.position == walk.end ? "" : walk.position};
  size_t bytes = 0;
  for (auto& [key, entry] : walk.found) {
    if (bytes >= kMaxValueBytes || (walk.scan.limit != 0 && page.entries.size() == walk.scan.limit)) {
      page.cursor = key;
      break;
    }
    bytes += key.size() + entry.value.size();
    entry.key = user_key(key);
    page.entries.push_back(std::move(entry));
  }
  Reply reply{.result = std::move(page)};
  if (walk.trace) reply.path = context_.path_through(walk.sources);
  return reply;
}

void Scanner::advance() {
  for (auto walk = walks_.begin(); walk != walks_.end();) {
    const bool idle = !walk->fetch && walk->rereads == 0;
    if (idle && (walk->failure || has_page(*walk))) {
      walk->reply_to(take_reply(*walk));
      walk = walks_.erase(walk);
      continue;
    }
    if (idle) open_round(*walk);
    ++walk;
  }
}

void Scanner::epoch_changed() {
  for (Walk& walk : walks_) {
    if (walk.fetch) open_round(walk);
  }
}

void Scanner::tick() {
  for (Walk& walk : walks_) {
    if (!walk.fetch) continue;
    if (context_.now() >= walk.deadline || walk.round.hopeless(false)) {
      walk.failure = Reply::failure(Outcome::unavailable, walk.round.shortfall());
      walk.fetch.reset();
    } else {
      for (const PeerId peer : walk.round.ask_overdue()) context_.post.send(peer, *walk.fetch);
    }
  }
}

Scanner::Walk* Scanner::find(Ticket ticket) {
  const auto walk = std::ranges::find_if(
      walks_, [&](const Walk& each) { return each.fetch && each.fetch->ticket == ticket; });
  return walk == walks_.end() ? nullptr : &*walk;
}

}  // namespace gyre
