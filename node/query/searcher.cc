#include "node/query/searcher.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "node/index/global_entry.h"
#include "node/query/counter.h"
#include "node/query/route.h"

namespace gyre {
namespace {

constexpr size_t kMaxWaiting = 1024;
constexpr size_t kBytesEachTurn = 256 * kKiB;  // A turn ends with the question that reaches this.
constexpr size_t kBytesEachQuestion = 2 * kMiB;
constexpr size_t kLookupBytes = kKiB;  // Reading so many in a row takes as long as finding one record.
constexpr size_t kPartBytes = 64 * kKiB;

// One replica's page of a walk.
class Nomination {
 public:
  Nomination(const Store& store, Route& route, const SearchTerms& search)
      : store_(store), route_(route), search_(search) {}

  // Takes the next stored key or entry. Returns whether the page has room for more.
  bool consider(RecordView walked) {
    const std::string_view position = route_.position_of(walked.key());
    ++answer.examined;
    read += walked.size();
    if (route_.plan().access == Plan::Access::global_index) {
      // A tombstone counts too: the entry of the version that replaced it may not have come this way.
      if (answer.nominees.empty() || answer.nominees.back().position != position)
        nominate({std::string(position)}, walked.live());
      weigh(std::max(bytes_of_subject(walked), kLookupBytes));
    } else if (!route_.takes_entries()) {
      if (walked.kind() != RecordKind::proposal) judge(position, walked);
    } else if (const std::string key = route_.subject(position); const auto record = store_.find(key)) {
      read += kLookupBytes + record->size();
      judge(position, *record);
    }
    const bool has_room = read < kBytesEachQuestion && bytes_ < search_.page_bytes &&
                          (search_.limit == 0 || live_ < search_.limit);
    if (!has_room) answer.reached = just_past(position, route_.query()->direction);
    return has_room;
  }

  Nominees answer;
  size_t read = 0;

 private:
  void judge(std::string_view position, RecordView record) {
    const auto is_here = [&](const Route::Match& match) {
      return match.position == position && search_.ranks.contains(match.rank);
    };
    const bool wanted = route_.is_thorough() && !route_.plan().sorts
                            ? route_.selects(record.key())
                            : std::ranges::any_of(route_.matches(record.key(), values_of(record)), is_here);
    if (!wanted) return;
    // Many replicas may answer at once, so a large record is left to be fetched when its turn comes.
    nominate({std::string(position), 0, record.size() <= search_.page_bytes ? Record(record) : Record()},
             record.live());
    weigh(record.size());
  }

  void nominate(Nominee nominee, bool live) {
    bytes_ += sizeof nominee + nominee.position.size();
    live_ += live ? 1 : 0;
    answer.nominees.push_back(std::move(nominee));
  }

  void weigh(size_t record_bytes) {
    answer.nominees.back().bytes += static_cast<uint32_t>(record_bytes);
    bytes_ += record_bytes;
  }

  const Store& store_;
  Route& route_;
  const SearchTerms& search_;
  size_t bytes_ = 0;
  size_t live_ = 0;
};

std::vector<Part> cut_into_parts(Store& store, KeyRange rest) {
  std::vector<Part> parts;
  for (size_t bytes = 0; !rest.empty() && bytes < kBytesEachQuestion; bytes += parts.back().digest.bytes) {
    KeyRange range{rest.begin, store.reach(rest, kPartBytes)};
    rest.begin = range.end;
    const Digest digest = store.digest(range);
    parts.push_back({std::move(range), digest});
  }
  return parts;
}

// Returns what it left out. A value that has expired must be deleted before anyone is told so.
KeyRange count_part(Store& store, const Part& part, WallTime now, Counter& counter) {
  KeyRange left{part.range.end, part.range.end};
  if (counter.only_counts() && !store.summaries().anything_expires()) {
    counter.count(part.digest.values);
    return left;
  }
  store.scan(part.range, [&](RecordView record) {
    const bool counted = record.expires() > now && counter.add(record.key(), values_of(record));
    if (!counted) left.begin = record.key();
    return counted;
  });
  return left;
}

}  // namespace

void Searcher::on(PeerId from, std::variant<Search, Tally> question) {
  const Ticket ticket = std::visit([](const auto& asked) { return asked.ticket; }, question);
  if (std::ranges::any_of(waiting_,
                          [&](const Waiting& each) { return each.ticket == ticket && each.from == from; }))
    return;
  if (waiting_.size() == kMaxWaiting) return context_.post.send(from, Refused{ticket});
  waiting_.push_back({from, ticket, std::move(question)});
}

void Searcher::advance() {
  for (; !waiting_.empty() && read_in_turn_ < kBytesEachTurn; waiting_.pop_front()) {
    const auto& [from, ticket, question] = waiting_.front();
    std::optional<Message> reply;
    try {
      if (ticket.epoch == context_.view.epoch())
        reply = std::visit([this](const auto& asked) { return answer(asked); }, question);
    } catch (const std::invalid_argument&) {
      reply.reset();  // The coordinator has checked it against the same state, so no peer of this version
                      // asks that.
    }
    read_in_turn_ += kLookupBytes;
    context_.post.send(from, reply ? std::move(*reply) : Refused{ticket});
  }
}

void Searcher::end_turn() {
  read_in_turn_ = 0;
  if (!waiting_.empty()) context_.host.wake();
}

std::optional<Message> Searcher::answer(const Search& question) {
  const SearchTerms& search = *question.terms;
  const Query& query = *search.query;
  const Index* index = context_.view.state().find(query.table, query.index);
  const bool has_route = query.index == TableId::local
                             ? context_.view.state().find(query.table) != nullptr
                             : index != nullptr && (index->global || context_.store.has_built(*index));
  if (!has_route) return std::nullopt;

  Route route(context_.view.state(), search.query);
  Nomination page(context_.store, route, search);
  page.answer = {question.ticket, far_end(search.rest, query.direction)};
  bool has_room = true;
  for (const KeyRange& stretch :
       route.stretches(intersection(search.rest, route.positions()), search.ranks)) {
    if (has_room)
      context_.store.scan(
          stretch, [&](RecordView walked) { return has_room = page.consider(walked); }, query.direction);
  }
  read_in_turn_ += page.read;
  return std::move(page.answer);
}

std::optional<Message> Searcher::answer(const Tally& tally) {
  Store& store = context_.store;
  if (!context_.view.has_table_of(tally.range.begin)) return std::nullopt;
  Tallied answer{tally.ticket, tally.parts.empty() ? cut_into_parts(store, tally.range) : tally.parts};
  if (!tally.parts.empty()) {
    std::erase_if(answer.parts, [&](const Part& part) {
      const bool differs = store.digest(part.range) != part.digest;
      if (differs) answer.disputed.push_back(part.range);
      return differs;
    });
  }
  if (!tally.aggregate) return answer;

  Counter counter(context_.view.table_of(tally.range.begin), *tally.aggregate);
  for (const Part& part : answer.parts) {
    if (KeyRange left = count_part(store, part, context_.clock.now(), counter); !left.empty())
      answer.disputed.push_back(std::move(left));
    read_in_turn_ += part.digest.bytes;
  }
  answer.totals = std::make_shared<Totals>(counter.take());
  return answer;
}

}  // namespace gyre
