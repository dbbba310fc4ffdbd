#include "node/query/scanner.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "node/query/choice.h"
#include "node/query/visits.h"

namespace gyre {
namespace {

constexpr size_t kRoundBytes = 512 * kKiB;  // A round ends with the record that reaches this.
constexpr size_t kLeastBytesFromEach = 16 * kKiB;
constexpr size_t kPageBytes = 256 * kKiB;
constexpr size_t kSortedPageBytes = 16 * kMiB;  // Each such page costs a whole pass.
constexpr size_t kMaxMergedBytes = 4 * kMiB;
constexpr size_t kMaxCursorBytes = 16 * kKiB;
constexpr Duration kLongestPage = 200ms;
constexpr Duration kTimeToSearch = 80ms;

size_t bytes_of(const std::string& rank, const Entry& entry) {
  size_t bytes = sizeof entry + rank.size() + entry.key.size();
  for (const std::string_view value : values_in(entry)) bytes += value.size();
  return bytes;
}

}  // namespace

void Scanner::start(const Table& table, Request request, Instant deadline, ReplyTo reply_to,
                    const std::optional<KeyRange>& within) {
  Scan& scan = std::get<Scan>(request.action);
  Choice choice;
  std::optional<Route> route;
  try {
    if (!within) choice = choose_index(table, scan);
    route.emplace(
        context_.view.state(),
        std::make_shared<Query>(table.id, choice.index != nullptr ? choice.index->id : TableId::local,
                                std::move(scan.selection), scan.order_by,
                                scan.reverse ? Direction::backward : Direction::forward));
    if (!scan.cursor.empty() &&
        (scan.cursor.size() > kMaxCursorBytes || !route->ranks().contains(scan.cursor)))
      throw std::invalid_argument("the cursor does not come from this query");
  } catch (const std::invalid_argument& error) {
    return reply_to(Reply::failure(Outcome::bad_request, error.what()));
  }

  const Instant pause_at = context_.now() + std::min(kLongestPage, request.timeout / 2);
  Walk& walk = walks_.emplace_back(Walk{std::move(*route), std::move(scan), request.consistency,
                                        request.trace, pause_at, deadline, std::move(reply_to)});
  walk.plan = walk.route.plan();
  if (choice.building != nullptr) walk.plan.building = choice.building->name;
  walk.ranks = within.value_or(walk.route.ranks());
  if (!walk.scan.cursor.empty()) near_end(walk.ranks, walk.direction()) = walk.scan.cursor;
  const auto others_that_sort =
      std::ranges::count_if(walks_, [&](const Walk& each) { return each.plan.sorts && &each != &walk; });
  walk.most_bytes = kSortedPageBytes / (1 + static_cast<size_t>(walk.plan.sorts ? others_that_sort : 0));
  walk.rest = walk.plan.sorts ? walk.route.positions() : walk.ranks;
  open_round(walk);
  if (walk.search && !within) {
    const bool of_key = walk.route.query()->selection.key.has_value();
    context_.thermometer.count(walk.route.home(walk.search->terms->rest).begin,
                               of_key ? Thermometer::Use::read : Thermometer::Use::scan);
  }
}

size_t Scanner::bytes_in_flight() const {
  size_t bytes = 0;
  for (const Walk& walk : walks_) bytes += kPageBytes + walk.bytes;
  return bytes;
}

void Scanner::open_round(Walk& walk) {
  const Query& query = *walk.route.query();
  const Table* table = context_.view.state().find(query.table);
  const Index* index = context_.view.state().find(query.table, query.index);
  if (table == nullptr || (walk.route.takes_entries() && (index == nullptr || !index->ready))) {
    walk.failure = table == nullptr
                       ? reply_to_write(table_was_dropped())
                       : Reply::failure(Outcome::unavailable,
                                        "the query's index was dropped, or is being built anew. Try again.");
    return walk.search.reset();
  }
  const KeyRange leg = walk.route.leg(walk.rest, walk.ranks, context_.view.placement());
  if (leg.empty()) {
    walk.rest = {};
    return walk.search.reset();
  }
  if (walk.trace) note_visits(walk.plan, context_.view.state().layout, walk.route.home(leg));
  walk.round = Round(context_, context_.view.placement().replicas_in(walk.route.home(leg)), walk.consistency,
                     kTimeToSearch);
  const Peers peers = walk.scan.local ? Peers{context_.self()} : walk.round.ask_fewest();
  const size_t page_bytes =
      std::max(2 * kRoundBytes / std::max<size_t>(peers.size(), 2), kLeastBytesFromEach);
  // Most nominees may come to nothing in a sort, or where the replicas cannot try all the conditions.
  const bool wasteful =
      walk.plan.sorts || (index != nullptr && index->global && query.selection.where.size() > 1);
  const size_t wanted = walk.scan.limit == 0 ? 0
                        : wasteful           ? std::max(walk.scan.limit, 256U)
                                             : walk.scan.limit - walk.found.size();
  walk.search =
      Search{{context_.post.next_id(), context_.view.epoch()},
             std::make_shared<SearchTerms>(walk.route.query(), leg, walk.ranks, static_cast<uint32_t>(wanted),
                                           static_cast<uint32_t>(page_bytes))};
  walk.pages.clear();
  for (const PeerId peer : peers) context_.post.send(peer, *walk.search);
}

void Scanner::on(PeerId from, Nominees answer) {
  Walk* walk = find(answer.ticket);
  if (walk == nullptr || !walk->round.record_answer(from)) return;
  walk->pages.emplace_back(from, std::move(answer));
  if (walk->scan.local || walk->round.complete()) merge(*walk);
}

void Scanner::on(PeerId from, const Refused& refused) {
  if (Walk* walk = find(refused.ticket)) walk->round.refused(from);
}

void Scanner::Nominated::add(PeerId peer, const Nominee& nominee) {
  position = nominee.position;
  bytes = std::max(bytes, nominee.bytes);
  shown = shown && nominee.record;
  if (Record merged = gyre::merge(newest, nominee.record); merged.stamp() != newest.stamp()) {
    newest = std::move(merged);
    holders.clear();
  }
  if (nominee.record.stamp() == newest.stamp()) holders.push_back(peer);
}

// Sets how far this round reaches, and returns the nominees up to there, in the order of the walk.
std::vector<Scanner::Nominated> Scanner::collate(Walk& walk) const {
  walk.merged = walk.search->terms->rest;
  std::string& reached = far_end(walk.merged, walk.direction());
  for (const auto& [peer, page] : walk.pages)
    reached = walk.scan.reverse ? std::max(reached, page.reached) : std::min(reached, page.reached);

  const auto holds = [&](PeerId peer, std::string_view position) {
    const bool local_entry = walk.plan.access == Plan::Access::local_index;
    return walk.scan.local || context_.view.placement()
                                  .replicas_at(local_entry ? walk.route.subject(position) : position)
                                  .held_by(peer);
  };
  std::map<std::string_view, Nominated> by_position;
  for (const auto& [peer, page] : walk.pages) {
    for (const Nominee& nominee : page.nominees) {
      if (walk.merged.contains(nominee.position) && holds(peer, nominee.position))
        by_position[nominee.position].add(peer, nominee);
    }
  }
  std::vector<Nominated> nominated;
  nominated.reserve(by_position.size());
  for (Nominated& each : by_position | std::views::values) nominated.push_back(std::move(each));
  if (walk.scan.reverse) std::ranges::reverse(nominated);

  size_t bytes = 0;
  const auto beyond = std::ranges::find_if(nominated, [&](const Nominated& each) {
    return std::exchange(bytes, bytes + each.bytes) >= kRoundBytes;
  });
  if (beyond != nominated.end()) reached = just_short_of(beyond->position, walk.direction());
  nominated.erase(beyond, nominated.end());
  return nominated;
}

void Scanner::merge(Walk& walk) {
  for (const auto& [peer, page] : walk.pages) {
    if (!contains(walk.sources, peer)) walk.sources.push_back(peer);
    walk.plan.examined += page.examined;
  }
  std::vector<Nominated> nominated = collate(walk);
  walk.search.reset();
  near_end(walk.rest, walk.direction()) = far_end(walk.merged, walk.direction());

  // In an index, two versions of a record may have two positions.
  std::map<std::string, size_t> positions;
  if (walk.plan.access == Plan::Access::local_index) {
    for (const Nominated& each : nominated) ++positions[walk.route.subject(each.position)];
  }
  const WallTime now = context_.clock.now();
  for (Nominated& said : nominated) {
    walk.merged_bytes += said.bytes;
    const std::string key = walk.route.subject(said.position);
    const size_t count = positions.empty() ? 1 : std::exchange(positions[key], 0);
    if (count == 0) continue;
    const auto is_sure = [&] {
      return walk.round.enough_for(context_.view.placement().replicas_at(key), said.holders) &&
             said.newest.view().expires() > now;
    };
    if (walk.scan.local) {
      walk.keep(key, reply_to_get({.record = context_.store.copy_of(key)}, now));
    } else if (count == 1 && said.shown && (walk.consistency == Consistency::one || is_sure())) {
      walk.keep(key, reply_to_get({.record = std::move(said.newest)}, now));
    } else {
      reread(walk, key);
    }
  }
  walk.pages.clear();
}

void Scanner::reread(Walk& walk, const std::string& key) {
  ++walk.rereads;
  executor_.get({key, walk.consistency, walk.deadline, walk.trace}, [&walk, key](Reply&& reply) {
    --walk.rereads;
    walk.keep(key, std::move(reply));
  });
}

// A record that has moved out of this round's positions is left to the round that has them.
void Scanner::Walk::keep(std::string_view key, Reply reply) {
  for (Hop& hop : std::exchange(reply.path, {})) {
    if (hop.part == Hop::Part::answered) owners.insert(std::move(hop.peer));
  }
  if (reply.outcome != Outcome::done) {
    if (reply.outcome != Outcome::not_found) failure = std::move(reply);
    return;
  }
  Entry& entry = std::get<Entry>(reply.result);
  std::vector<Route::Match> matches = route.matches(key, values_in(entry));
  const auto own = std::ranges::min_element(matches, {}, &Route::Match::rank);
  if (own == matches.end() || !merged.contains(own->position) || !ranks.contains(own->rank)) return;

  entry.key = user_key(key);
  if (scan.keys_only) {
    entry.value = std::string();
    entry.siblings.clear();
  } else if (!scan.fields.empty()) {
    entry.value = project(entry.value, scan.fields);
    for (std::string& sibling : entry.siblings) sibling = project(sibling, scan.fields);
  }
  if (const auto [kept, is_new] = found.emplace(std::move(own->rank), std::move(entry)); is_new)
    bytes += bytes_of(kept->first, kept->second);
  trim();
}

void Scanner::Walk::trim() {
  const auto last = [this] { return scan.reverse ? found.begin() : std::prev(found.end()); };
  while ((scan.limit != 0 && found.size() > scan.limit) || (found.size() > 1 && bytes > most_bytes)) {
    const auto dropped = found.extract(last());
    bytes -= bytes_of(dropped.key(), dropped.mapped());
    far_end(ranks, direction()) = just_short_of(dropped.key(), direction());
    full = true;
  }
}

bool Scanner::has_page(const Walk& walk) const {
  if (walk.rest.empty()) return true;
  return !walk.plan.sorts &&
         (walk.full || walk.bytes >= kPageBytes || walk.merged_bytes >= kMaxMergedBytes ||
          context_.now() >= walk.pause_at || (walk.scan.limit != 0 && walk.found.size() == walk.scan.limit));
}

Reply Scanner::take_reply(Walk& walk) const {
  if (walk.failure) return std::move(*walk.failure);
  Page page{.plan = std::move(walk.plan)};
  if (walk.full) {
    page.cursor = far_end(walk.ranks, walk.direction());
  } else if (!walk.rest.empty()) {
    page.cursor = near_end(walk.rest, walk.direction());
  }
  for (Entry& entry : walk.found | std::views::values) page.entries.push_back(std::move(entry));
  if (walk.scan.reverse) std::ranges::reverse(page.entries);
  Reply reply{.result = std::move(page)};
  if (!walk.trace) return reply;
  reply.path = context_.path_through(walk.sources);
  for (const PeerId source : walk.sources) walk.owners.erase(context_.name_of(source));
  for (const Address& owner : walk.owners) reply.path.push_back({owner, Hop::Part::answered});
  return reply;
}

void Scanner::advance() {
  for (auto walk = walks_.begin(); walk != walks_.end();) {
    const bool idle = !walk->search && walk->rereads == 0;
    if (idle && !walk->failure && !has_page(*walk)) open_round(*walk);
    if (!idle || walk->search) {
      ++walk;
      continue;
    }
    walk->reply_to(take_reply(*walk));
    walk = walks_.erase(walk);
  }
}

void Scanner::epoch_changed() {
  for (Walk& walk : walks_) {
    if (walk.search) open_round(walk);
  }
}

void Scanner::tick() {
  for (Walk& walk : walks_) {
    if (!walk.search) continue;
    const bool late = context_.now() >= walk.deadline;
    if (late && walk.plan.sorts && walk.round.age() < kLongestPage && walk.plan.examined > 0) {
      walk.failure = Reply::failure(
          Outcome::unavailable, "the time ran out while sorting. Give a longer timeout, or index the field.");
    } else if (walk.scan.local && late) {
      walk.failure = Reply::failure(Outcome::unavailable,
                                    "this peer is too busy, or is still building the index. Try again.");
    } else if (!walk.scan.local && (late || walk.round.hopeless(false))) {
      walk.failure = Reply::failure(Outcome::unavailable, walk.round.shortfall());
    } else {
      for (const PeerId peer : walk.scan.local ? Peers{context_.self()} : walk.round.ask_overdue())
        context_.post.send(peer, *walk.search);
    }
    if (walk.failure) walk.search.reset();
  }
}

Scanner::Walk* Scanner::find(Ticket ticket) {
  const auto walk = std::ranges::find_if(
      walks_, [&](const Walk& each) { return each.search && each.search->ticket == ticket; });
  return walk == walks_.end() ? nullptr : &*walk;
}

}  // namespace gyre
