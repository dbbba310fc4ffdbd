#include "node/data/scanner.h"

#include <algorithm>

namespace gyre {
namespace {

constexpr uint32_t kPageBytes = 256 * kKiB;
constexpr Duration kLongestPage = 200ms;

bool selects(const Scan& scan, std::string_view key) {
  return key.starts_with(scan.prefix) && key >= scan.from && (scan.to.empty() || key < scan.to);
}

KeyRange table_range() { return whole_table(TableId::standard); }

}  // namespace

void Scanner::start(Request request, Instant deadline, ReplyTo reply_to) {
  Scan& scan = std::get<Scan>(request.action);
  std::string position = scan.cursor.empty() ? table_range().begin : scan.cursor;
  const Instant pause_at = context_.now() + std::min(kLongestPage, request.timeout / 2);
  open_round(walks_.emplace_back(Walk{std::move(scan), request.consistency, request.trace, pause_at, deadline,
                                      std::move(reply_to), std::move(position)}));
}

size_t Scanner::bytes_in_flight() const { return walks_.size() * 4 * kPageBytes; }

void Scanner::open_round(Walk& walk) {
  const Span& span = context_.view.placement().span_at(walk.position);
  walk.pages.clear();
  walk.fetch = Fetch{{context_.post.next_id(), context_.view.epoch()},
                     {walk.position, walk.scan.local ? table_range().end : span.range.end},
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
      if (record.key() >= walk.position || !selects(walk.scan, user_key(record.key()))) continue;
      Newest& newest = versions[record.key()];
      if (record.stamp() > newest.record.stamp()) newest = {record};
      if (record.stamp() == newest.record.stamp()) newest.holders.push_back(peer);
    }
  }
  for (const auto& [key, newest] : versions) {
    if (walk.scan.local || walk.round.enough(newest.holders)) {
      walk.keep(std::string(key), reply_with(newest.record));
    } else {
      reread(walk, std::string(key));
    }
  }
}

void Scanner::reread(Walk& walk, const std::string& key) {
  ++walk.rereads;
  coordinator_.start(key, {.action = Get{}, .consistency = walk.consistency}, walk.deadline,
                     [&walk, key](Reply&& reply) {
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
  return walk.position == table_range().end || walk.bytes >= kPageBytes || context_.now() >= walk.pause_at ||
         (walk.scan.limit != 0 && walk.found.size() >= walk.scan.limit) || walk.scan.local;
}

// A page that would pass the size of a frame, because rereads found large values, ends early.
Reply Scanner::take_reply(Walk& walk) const {
  if (walk.failure) return std::move(*walk.failure);
  Page page{.cursor = walk.position == table_range().end ? "" : walk.position};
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
    if (context_.now() >= walk.deadline || walk.round.hopeless()) {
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
