#include "node/query/aggregator.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/text.h"
#include "node/query/choice.h"
#include "node/query/counter.h"
#include "node/query/visits.h"

namespace gyre {
namespace {

constexpr size_t kChunksForEachPeer = 4;
constexpr size_t kMostChunksAtOnce = 64;
constexpr size_t kGroupsInPage = 16384;
constexpr size_t kBytesInPage = 8 * kMiB;
constexpr double kCostOfHit = 20;  // In records that are added up where they lie.
constexpr Duration kLongestSubtotal = 1s;
constexpr Duration kPatienceWithChunk = 500ms;

}  // namespace

void Aggregator::start(const Table& table, Request request, Instant deadline, ReplyTo reply_to) {
  const auto aggregate = std::make_shared<const Aggregate>(std::get<Aggregate>(std::move(request.action)));
  const std::string& cursor = aggregate->cursor;
  Backlog backlog;
  Choice choice;
  try {
    const KeyRange keys = Counter(table, *aggregate).keys();
    // A range may hold much of the table, and then the lookups of an index cost more than reading it all.
    Scan narrow{aggregate->selection, cursor};
    std::erase_if(narrow.selection.where,
                  [](const Where& where) { return where.test != Where::Test::equal; });
    if (!narrow.selection.key) choice = choose_index(table, narrow);
    if (choice.index == nullptr) backlog = Backlog(keys, cursor);
  } catch (const std::invalid_argument& error) {
    return reply_to(Reply::failure(Outcome::bad_request, error.what()));
  }

  const Instant pause_at = context_.now() + std::min(kLongestSubtotal, request.timeout / 3);
  Run& run = runs_.emplace_back(Run{std::move(request), aggregate, table.id, pause_at, deadline,
                                    std::move(reply_to), std::move(backlog)});
  if (choice.index != nullptr) return read_rows(run, std::nullopt);
  run.result.plan = {.access = aggregate->selection.key ? Plan::Access::key : Plan::Access::table,
                     .building = choice.building != nullptr ? choice.building->name : ""};
}

size_t Aggregator::bytes_in_flight() const {
  size_t bytes = 0;
  for (const Run& run : runs_) bytes += 256 * kKiB + run.bytes;
  return bytes;
}

void Aggregator::Run::add(const Totals& part) {
  const size_t before = result.totals.groups.size();
  result.totals.add(part);
  if (!part.groups.empty())
    bytes += part.bytes() * (result.totals.groups.size() - before) / part.groups.size();
}

bool Aggregator::may_begin(const Run& run) const {
  const size_t most =
      std::min(kChunksForEachPeer * context_.view.state().layout.ring.holders.size(), kMostChunksAtOnce);
  if (run.failure || run.backlog.empty() || run.under_way >= most) return false;
  const bool pausing = context_.now() >= run.pause_at || run.result.totals.groups.size() >= kGroupsInPage ||
                       run.bytes >= kBytesInPage;
  return !pausing || !run.begun;
}

void Aggregator::begin_task(Run& run) {
  run.begun = true;
  auto [range, by_rows] = run.backlog.take();
  if (by_rows || !context_.view.has_table_of(range.begin)) return read_rows(run, range);

  const Span span = context_.view.placement().span_at(range.begin);
  run.backlog.add({span.range.end, range.end}, false);
  range = intersection(range, span.range);
  if (run.request.trace) note_visits(run.result.plan, context_.view.state().layout, range);
  if (!span.salts.all()) return read_rows(run, range);
  Round round(context_, context_.view.placement().replicas_at(range.begin), run.request.consistency);
  Peers turns = round.ask_any();
  if (!round.enough(turns)) return read_rows(run, range);
  // The one that has had least to do comes last, and does the counting.
  std::ranges::sort(turns, {}, [&](PeerId peer) { return std::pair(run.load[peer], peer); });
  ++run.load[turns.front()];
  ++run.under_way;
  ask({&run, {.range = std::move(range)}, std::move(turns)});
}

void Aggregator::ask(Chunk chunk) {
  const uint64_t id = context_.post.next_id();
  chunk.tally.ticket = {id, context_.view.epoch()};
  if (chunk.turns.size() == 1) chunk.tally.aggregate = chunk.run->aggregate;
  chunk.asked_at = context_.now();
  context_.post.send(chunk.turns.back(), chunk.tally);
  chunks_.emplace(id, std::move(chunk));
}

void Aggregator::on(PeerId from, Tallied answer) {
  auto found = chunks_.extract(answer.ticket.id);
  if (!found) return;
  Chunk& chunk = found.mapped();
  Run& run = *chunk.run;
  if (run.request.trace) run.sources.insert(context_.name_of(from));
  if (chunk.tally.parts.empty() && !answer.parts.empty())
    run.backlog.add({answer.parts.back().range.end, chunk.tally.range.end}, false);
  for (KeyRange& range : answer.disputed) run.backlog.add(std::move(range), true);
  chunk.turns.pop_back();
  chunk.tally.parts = std::move(answer.parts);

  if (!chunk.turns.empty() && !chunk.tally.parts.empty()) return ask(std::move(chunk));

  --run.under_way;
  if (answer.totals) run.add(*answer.totals);
  for (const Part& part : chunk.tally.parts) run.result.plan.examined += part.digest.entries;
}

// With no range, through an index.
void Aggregator::read_rows(Run& run, const std::optional<KeyRange>& range) {
  Request request = run.request;
  request.action = Scan{run.aggregate->selection, range ? "" : run.aggregate->cursor};
  ++run.under_way;
  const Table* table = context_.view.state().find(run.table);
  if (table == nullptr) return take_rows(run, range, {});
  scanner_.start(
      *table, std::move(request), run.deadline,
      [this, &run, range](Reply&& reply) { take_rows(run, range, std::move(reply)); }, range);
}

void Aggregator::take_rows(Run& run, const std::optional<KeyRange>& range, Reply reply) const {
  --run.under_way;
  const Table* table = context_.view.state().find(run.table);
  if (table == nullptr || reply.outcome != Outcome::done) {
    run.failure = table == nullptr ? reply_to_write(table_was_dropped()) : std::move(reply);
    return;
  }
  for (Hop& hop : reply.path) {
    if (hop.part == Hop::Part::answered) run.sources.insert(std::move(hop.peer));
  }
  const Page& page = std::get<Page>(reply.result);
  if (!range && run.aggregate->cursor.empty() && is_much_of(*table, page))
    return run.backlog.add(Counter(*table, *run.aggregate).keys(), false);
  add_rows(run, *table, page);
  if (range) {
    run.result.plan.examined += page.plan.examined;
    if (!page.cursor.empty()) run.backlog.add({page.cursor, range->end}, true);
  } else {
    run.result.cursor = page.cursor;
    run.result.plan = page.plan;
  }
}

// The hits for a term come in the order of their stored keys, so the first page shows how dense they lie.
bool Aggregator::is_much_of(const Table& table, const Page& page) const {
  if (page.cursor.empty() || page.entries.empty()) return false;
  const Entry& last = page.entries.back();
  const double part_of_ring =
      context_.view.placement().share_before(stored_key(table.id, last.key, last.sort));
  const Ring& ring = context_.view.state().layout.ring;
  uint64_t copies = 0;  // Of all tables, so this errs towards the index.
  for (const Holder& holder : ring.holders) copies += context_.gossip.health(holder.id)->report.records;
  const double records =
      static_cast<double>(copies) / static_cast<double>(std::min<size_t>(ring.replicas, ring.holders.size()));
  return static_cast<double>(page.entries.size()) * kCostOfHit > part_of_ring * records;
}

void Aggregator::add_rows(Run& run, const Table& table, const Page& page) const {
  Counter counter(table, *run.aggregate);
  for (const Entry& entry : page.entries) {
    const std::string key = stored_key(run.table, entry.key, entry.sort);
    if (counter.add(key, values_in(entry))) continue;
    run.add(counter.take());
    if (counter.add(key, values_in(entry))) continue;
    run.failure =
        Reply::failure(Outcome::bad_request,
                       fmt::format("the record '{}' alone would make too many groups, or too large ones",
                                   printable(entry.key)));
  }
  run.add(counter.take());
}

void Aggregator::give_up_where(const std::predicate<Chunk> auto& test) {
  std::erase_if(chunks_, [&](const auto& entry) {
    const Chunk& chunk = entry.second;
    if (!test(chunk)) return false;
    --chunk.run->under_way;
    if (chunk.tally.parts.empty()) chunk.run->backlog.add(chunk.tally.range, true);
    for (const Part& part : chunk.tally.parts) chunk.run->backlog.add(part.range, true);
    return true;
  });
}

void Aggregator::on(const Refused& refused) {
  give_up_where([&](const Chunk& chunk) { return chunk.tally.ticket == refused.ticket; });
}

void Aggregator::epoch_changed() {
  give_up_where([](const Chunk&) { return true; });
}

void Aggregator::tick() {
  give_up_where([&](const Chunk& chunk) {
    return context_.now() >= std::min(chunk.asked_at + kPatienceWithChunk, chunk.run->deadline) ||
           !context_.gossip.reachable(chunk.turns.back());
  });
}

void Aggregator::advance() {
  for (auto run = runs_.begin(); run != runs_.end();) {
    while (may_begin(*run)) begin_task(*run);
    const bool done = run->under_way == 0;
    if (done) run->reply_to(take_reply(*run));
    run = done ? runs_.erase(run) : std::next(run);
  }
}

Reply Aggregator::take_reply(Run& run) const {
  if (run.failure) return std::move(*run.failure);
  if (!run.backlog.empty()) run.result.cursor = run.backlog.cursor();
  Reply reply{.result = std::move(run.result)};
  if (run.request.trace) reply.path = context_.path_through({});
  for (const Address& source : run.sources) reply.path.push_back({source, Hop::Part::answered});
  return reply;
}

}  // namespace gyre
